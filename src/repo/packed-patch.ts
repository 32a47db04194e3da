// A patch between two states of a repo that lie years apart would be larger than the repo.
import { appendFile } from 'node:fs/promises';
import path from 'node:path';
import { withTempDir } from '../common/temp-dir.js';
import { diff } from './changes.js';
import type { GitStore } from './git-store.js';

const LARGEST_READABLE = 64 * 1024;
/** The second hunk only undoes the first, and holds all of a file that is removed. */
const WITH_REVERSE = /^(GIT binary patch\n(?:.+\n)+\n)(?:.+\n)+\n/gm;

/** A small patch is text. A large one is in git's compressed form for binary files, which `git apply` reads as well. */
export async function packedPatch(store: GitStore, from: string, to: string): Promise<Buffer> {
  const { patch } = await diff(store, from, to);
  if (patch.length <= LARGEST_READABLE) return patch;
  return withTempDir(async (dir) => {
    const own = store.branchOff(dir);
    await appendFile(path.join(dir, 'info/attributes'), '* -diff\n');
    const packed = await diff(own, from, to);
    return Buffer.from(packed.patch.toString('latin1').replace(WITH_REVERSE, '$1'), 'latin1');
  });
}
