import { findRun } from '../../bundle/reader.js';
import { runsFolder } from '../../config/load.js';
import type { CommonFlags } from './output.js';

export interface RunsFlags extends CommonFlags {
  runs?: string;
}

/** `name` is an id, a folder or `latest`. */
export async function locateRun(name: string, flags: RunsFlags): Promise<string> {
  return findRun(await runsFolder(flags), name);
}
