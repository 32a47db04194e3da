import { clip } from '../common/text.js';
import type { SnapshotCaps } from '../guest/protocol.js';
import type { Entry, GitStore } from './git-store.js';
import type { IncomingFiles } from './incoming-files.js';

/** The archive is not one that a repo can be made of. */
export class ArchiveError extends Error {}

export interface FileImportOptions {
  parent?: string;
  /** Asked after the last file. */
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

/** Commits untrusted files, without writing any to the host's file system. */
export function importFiles(store: GitStore, files: IncomingFiles, options: FileImportOptions = {}): Promise<string> {
  const { parent = null, deleted = () => [], caps = { files: Infinity, bytes: Infinity } } = options;
  const put: Entry[] = [];
  const tooMany = (): ArchiveError => new ArchiveError(`more than ${caps.files} files changed (caps.files)`);

  async function* blobs(): AsyncGenerator<Buffer | string> {
    let bytes = 0;
    for await (const { path, mode, size, content } of files) {
      bytes += size;
      if (bytes > caps.bytes) throw new ArchiveError('the changed files are too large for caps.patch');
      const mark = `:${put.length + 2}`;
      put.push({ path: checkedPath(path), mode, blob: mark });
      if (put.length > caps.files) throw tooMany();
      yield `blob\nmark ${mark}\ndata ${size}\n`;
      if (Buffer.isBuffer(content)) yield content;
      else yield* content;
      yield '\n';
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
