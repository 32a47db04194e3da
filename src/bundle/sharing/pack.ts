import { createReadStream, createWriteStream, statSync } from 'node:fs';
import path from 'node:path';
import { pipeline } from 'node:stream/promises';
import { createGzip } from 'node:zlib';
import { pack } from 'tar-stream';
import { readTree } from '../integrity/tree.js';

/** Writes the files and folders of `dir` to a new .tar.gz, under the folder `top`. It names no user or group. */
export async function packFolder(dir: string, top: string, archive: string): Promise<void> {
  const { files, folders } = readTree(dir);
  const tar = pack();
  const fill = async (): Promise<void> => {
    for (const name of ['', ...[...folders].sort()])
      tar.entry({ name: path.join(top, name), type: 'directory', mode: 0o700 });
    for (const name of [...files].sort()) {
      const { size, mode, mtime } = statSync(path.join(dir, name));
      // Whether a hidden test is executable is part of its task's digest.
      const header = { name: path.join(top, name), size, mtime, mode: mode & 0o100 ? 0o700 : 0o600 };
      if (size === 0) tar.entry(header, '');
      else
        await pipeline(createReadStream(path.join(dir, name)), tar.entry(header) as unknown as NodeJS.WritableStream);
    }
    tar.finalize();
  };
  const file = createWriteStream(archive, { flags: 'wx', mode: 0o600, flush: true });
  await Promise.all([
    pipeline(tar as unknown as NodeJS.ReadableStream, createGzip(), file),
    fill().catch((error: Error) => tar.destroy(error)),
  ]);
}
