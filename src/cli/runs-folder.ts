import path from 'node:path';
import { findRun } from '../bundle/reader.js';
import { loadConfig } from '../config/load.js';
import type { CommonFlags } from './output.js';

export interface RunsFlags extends CommonFlags {
  runs?: string;
}

export async function runsFolder({ config, runs }: RunsFlags): Promise<string> {
  return runs === undefined ? (await loadConfig(config)).config.runs : path.resolve(runs);
}

/** `name` is an id, a folder or `latest`. */
export async function locateRun(name: string, flags: RunsFlags): Promise<string> {
  return findRun(await runsFolder(flags), name);
}
