import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { extract } from 'tar-stream';
import type { GitStore } from './git-store.js';

/** A commit's files, one at a time, since a repo may be larger than memory. The content of a link is its target. */
export async function* filesOfCommit(
  store: GitStore,
  commit: string,
  largestBytes: number = Infinity,
): AsyncGenerator<{ path: string; mode: string; content: Buffer | string }> {
  const entries = extract();
  const source = Readable.from(store.archive(commit)).on('error', (error) => entries.destroy(error));
  source.pipe(entries as unknown as NodeJS.WritableStream);
  try {
    for await (const entry of entries) {
      const { name, type, mode = 0, size = 0, linkname } = entry.header;
      if (type === 'symlink') yield { path: name, mode: '120000', content: linkname ?? '' };
      if (type === 'file' && size <= largestBytes)
        yield {
          path: name,
          mode: mode & 0o100 ? '100755' : '100644',
          content: await buffer(entry as AsyncIterable<Buffer>),
        };
      else entry.resume();
    }
  } finally {
    source.destroy();
  }
}
