import { Readable } from 'node:stream';
import { extract } from 'tar-stream';
import { clip } from '../common/text.js';
import type { SnapshotCaps } from '../guest/protocol.js';
import type { Entry, GitStore } from './git-store.js';

/** The archive is not one that a repo can be made of. */
export class ArchiveError extends Error {}

export interface ImportOptions {
  parent?: string;
  /** Asked once the archive has ended. */
  deleted?: () => readonly string[];
  caps?: SnapshotCaps;
}

function checkedPath(name: string): string {
  const file = name.replace(/^\.\//, '');
  const isSafe =
    file.length <= 4096 && !file.includes('\0') && file.split('/').every((part) => !/^(|\.|\.\.|\.git)$/i.test(part));
  if (!isSafe) throw new ArchiveError(`the path ${JSON.stringify(clip(name, 200))} cannot be part of a repo`);
  return file;
}

/** Commits the files and links of an untrusted tar archive, without unpacking it anywhere. */
export function importArchive(
  store: GitStore,
  archive: AsyncIterable<unknown>,
  options: ImportOptions = {},
): Promise<string> {
  const { parent = null, deleted = () => [], caps = { files: Infinity, bytes: Infinity } } = options;
  const put: Entry[] = [];
  const tooMany = (): ArchiveError => new ArchiveError(`more than ${caps.files} files changed (caps.files)`);

  async function* blobs(): AsyncGenerator<Buffer | string> {
    const entries = extract();
    const source = Readable.from(archive).on('error', (error) => entries.destroy(error));
    source.pipe(entries as unknown as NodeJS.WritableStream);
    let bytes = 0;
    try {
      for await (const entry of entries) {
        const { name, type, mode = 0, size = 0, linkname } = entry.header;
        if (type === 'symlink')
          put.push({ path: checkedPath(name), mode: '120000', blob: Buffer.from(linkname ?? '') });
        if ((bytes += size + (linkname?.length ?? 0)) > caps.bytes)
          throw new ArchiveError('the changed files are too large for caps.patch');
        if (type === 'file') {
          const mark = `:${put.length + 2}`;
          put.push({ path: checkedPath(name), mode: mode & 0o100 ? '100755' : '100644', blob: mark });
          yield `blob\nmark ${mark}\ndata ${size}\n`;
          yield* entry as AsyncIterable<Buffer>;
          yield '\n';
        } else entry.resume();
        if (put.length > caps.files) throw tooMany();
      }
    } finally {
      source.destroy();
    }
  }

  return store.commit(
    parent,
    () => {
      const remove = deleted().map(checkedPath);
      if (put.length + remove.length > caps.files) throw tooMany();
      return { remove, put };
    },
    blobs(),
  );
}
