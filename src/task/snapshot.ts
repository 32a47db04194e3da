// One copy of a repo that many tasks start from. It holds their answers, so it lies among the hidden tests.
import { randomUUID } from 'node:crypto';
import { createWriteStream, existsSync } from 'node:fs';
import { mkdir, rename, rm } from 'node:fs/promises';
import path from 'node:path';
import { pipeline } from 'node:stream/promises';
import { createGzip } from 'node:zlib';
import type { GitStore } from '../repo/git-store.js';

/** In a task's hidden folder: the patch that makes its starting repo of the snapshot. */
export const START_PATCH = 'start.patch';

/** Its path from the folder of all hidden tests. No task's name starts with a dot. */
export const snapshotPath = (id: string): string => path.join('.snapshots', `${id}.tar.gz`);

/** Stores the files of `commit`, unless they are there already. Returns the value for `snapshot.id` in task.yaml. */
export async function saveSnapshot(hiddenTests: string, store: GitStore, commit: string): Promise<string> {
  const id = (await store.run(['rev-parse', `${commit}^{tree}`])).toString().trim();
  const file = path.join(hiddenTests, snapshotPath(id));
  if (existsSync(file)) return id;
  const draft = `${file}.${randomUUID()}`;
  await mkdir(path.dirname(file), { recursive: true });
  try {
    await pipeline(store.archive(commit), createGzip(), createWriteStream(draft));
    await rename(draft, file);
  } finally {
    await rm(draft, { force: true });
  }
  return id;
}
