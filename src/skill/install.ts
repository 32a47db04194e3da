// Writes the skill. A file is replaced only if it is trialbox's own and nobody has changed it since.
import { existsSync } from 'node:fs';
import { lstat, mkdir, readFile, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { InputError, codeOf, messageOf } from '../common/errors.js';
import { shipped } from '../common/package.js';
import { sha256, spelledAs, suggest } from '../common/text.js';
import { readUserText } from '../common/user-files.js';
import { ASSISTANTS, type Assistant } from './assistants.js';

export interface SkillPlaces {
  project: string;
  home: string;
}

export interface SkillFile {
  file: string;
  /** The assistants that read this file. Some share a folder. */
  assistants: string[];
  status: 'written' | 'updated' | 'current' | 'kept' | 'failed';
  reason: string | null;
}

const NAMES = ASSISTANTS.map(({ name }) => name);
const SEAL = /\n<!-- .* ([0-9a-f]{16}) -->\n?$/;

const digestOf = (text: string): string => sha256(text).slice(0, 16);

export function sealed(text: string): string {
  return `${text}\n<!-- Written by trialbox, which updates this file only while it is unchanged: ${digestOf(text)} -->\n`;
}

function isUnchanged(text: string): boolean {
  const seal = SEAL.exec(text);
  return seal !== null && seal[1] === digestOf(text.slice(0, seal.index));
}

/** The assistants that are named, or else those that have settings in the project or the home folder. */
export function chooseAssistants(typed: readonly string[], { project, home }: SkillPlaces): Assistant[] {
  const names = typed.map((name) => spelledAs(name, NAMES) ?? name);
  const unknown = names.find((name) => !NAMES.includes(name));
  if (unknown !== undefined) {
    const meant = NAMES.find((name) => name.startsWith(`${unknown}-`) || unknown.startsWith(`${name}-`));
    throw new InputError(`There is no assistant "${unknown}".`, suggest(meant ?? unknown, NAMES));
  }
  const isUsed = ({ signs }: Assistant): boolean =>
    signs.some((sign) => [project, home].some((dir) => existsSync(path.join(dir, sign))));
  const chosen = ASSISTANTS.filter((one) => (names.length > 0 ? names.includes(one.name) : isUsed(one)));
  if (chosen.length > 0) return chosen;
  throw new InputError(
    'No assistant has its settings in this project or your home folder.',
    `Add --all, or name yours: ${NAMES.join(', ')}.`,
  );
}

async function statusOf(file: string, text: string): Promise<SkillFile['status']> {
  const stats = await lstat(file).catch((error: unknown) => {
    if (codeOf(error) === 'ENOENT') return null;
    throw error;
  });
  if (stats === null) return 'written';
  const present = await readUserText(file).catch(() => null);
  if (present === text) return 'current';
  // Writing through a link would change a file somewhere else.
  return stats.isFile() && present !== null && isUnchanged(present) ? 'updated' : 'kept';
}

async function installIn(file: string, text: string, dryRun: boolean): Promise<Pick<SkillFile, 'status' | 'reason'>> {
  try {
    const status = await statusOf(file, text);
    if (status === 'kept')
      return { status, reason: "It is not as trialbox wrote it. To get trialbox's, move it away." };
    if (status !== 'current' && !dryRun) {
      await mkdir(path.dirname(file), { recursive: true });
      await writeFile(file, text, { flag: status === 'written' ? 'wx' : 'w' });
    }
    return { status, reason: null };
  } catch (error) {
    return { status: 'failed', reason: `${messageOf(error)}. Check that its folders can be made and written.` };
  }
}

export async function installSkillFor(
  assistants: readonly Assistant[],
  places: SkillPlaces,
  { user = false, dryRun = false }: { user?: boolean; dryRun?: boolean },
): Promise<SkillFile[]> {
  const text = sealed(await readFile(shipped('skill/SKILL.md'), 'utf8'));
  const fileOf = (one: Assistant): string =>
    path.join(user ? path.join(places.home, one.user) : path.join(places.project, one.project), 'trialbox/SKILL.md');
  const files: SkillFile[] = [];
  for (const file of new Set(assistants.map(fileOf))) {
    const readers = assistants.filter((one) => fileOf(one) === file).map(({ name }) => name);
    files.push({ file, assistants: readers, ...(await installIn(file, text, dryRun)) });
  }
  return files;
}
