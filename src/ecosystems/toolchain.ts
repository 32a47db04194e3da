// A compiler or build tool that the default sandbox lacks: where a host keeps it, and which image has it.
import { existsSync, readdirSync, realpathSync } from 'node:fs';
import path from 'node:path';
import { execa } from 'execa';
import { findProgram } from '../common/find-program.js';

/** In place of a version. */
export const ANY = 'any';

export interface Toolchain {
  /** Its key under `toolchains` in task.yaml. */
  name: string;
  /** The name of another that it runs on. */
  runsOn?: string;
  /** A task whose commands match gets it without asking. */
  usedBy: RegExp;
  /** The folders where this host may have it, the user's own choice first. */
  candidates(): Promise<(string | undefined)[]> | (string | undefined)[];
  /** Undefined if the folder does not hold it. */
  versionIn(folder: string): Promise<string | undefined> | string | undefined;
  /** What a sandbox gets of that folder, less `without`. Nothing else is read, so credentials beside it stay out. */
  parts: string[];
  without?: string[];
  /** Its official image, the tag for any version, and its folder there. */
  image: { name: string; anyTag: string; folder: string };
  /** The variable that names its folder. */
  homeVariable?: string;
  /** Tells it a sandbox's limits, where it would size itself for the whole host. */
  variablesWithin?(limits: { memory: number; cpus: number }): Record<string, string>;
}

/** The paths of what is in a folder, if there is one. */
export const entriesIn = (folder: string): string[] =>
  existsSync(`${folder}/`) ? readdirSync(folder).map((name) => path.join(folder, name)) : [];

/** The folder whose `bin` holds the program on PATH, past any links. */
export function folderOfProgram(name: string): string | undefined {
  const program = findProgram(name, process.env);
  return program && path.resolve(realpathSync(program), '../..');
}

/** What a program of this host prints. It runs outside any project, whose files could choose another program. */
export async function answerOf(program: string, ...args: string[]): Promise<string | undefined> {
  const { stdout, failed } = await execa(program, args, { cwd: '/', reject: false, stdin: 'ignore' });
  return failed ? undefined : stdout;
}
