import { mkdir, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { newResourceName } from './ownership.js';

/** A private folder that is reaped if this process dies. */
export async function makeTempDir(): Promise<string> {
  const dir = path.join(tmpdir(), newResourceName());
  // Whoever empties TMPDIR may remove the folder itself.
  await mkdir(dir, { mode: 0o700, recursive: true });
  return dir;
}

/** Runs `work` with a new private folder, and removes the folder afterwards. */
export async function withTempDir<T>(work: (dir: string) => Promise<T>): Promise<T> {
  const dir = await makeTempDir();
  try {
    return await work(dir);
  } finally {
    await rm(dir, { recursive: true, force: true });
  }
}
