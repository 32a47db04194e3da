import { buffer } from 'node:stream/consumers';
import { type GitStore, LINK_MODE } from './git-store.js';
import { filesOfArchive } from './incoming-files.js';

/** A commit's files, one at a time. The content of a link is its target. */
export async function* filesOfCommit(
  store: GitStore,
  commit: string,
  largestBytes: number = Infinity,
): AsyncGenerator<{ path: string; mode: string; content: Buffer | string }> {
  for await (const { path, mode, size, content } of filesOfArchive(store.archive(commit))) {
    if (mode !== LINK_MODE && size > largestBytes) continue;
    const bytes = Buffer.isBuffer(content) ? content : await buffer(content);
    yield { path, mode, content: mode === LINK_MODE ? bytes.toString() : bytes };
  }
}
