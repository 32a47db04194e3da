// The files and links of an archive or a folder, one at a time, since a repo may be larger than memory.
import { createReadStream, lstatSync, readFileSync, readlinkSync, statSync } from 'node:fs';
import { Readable } from 'node:stream';
import { type Header, extract } from 'tar-stream';
import { InputError } from '../common/errors.js';
import { KiB, MiB } from '../common/units.js';
import { namesInFolder } from './file-names.js';
import { LINK_MODE } from './git-store.js';

export interface IncomingFile {
  path: string;
  /** As git has it. */
  mode: string;
  size: number;
  /** Of a link, its target. A stream can be read only until the next file is asked for. */
  content: Buffer | AsyncIterable<Buffer>;
}
export type IncomingFiles = AsyncIterable<IncomingFile> | Iterable<IncomingFile>;

export interface ArchiveEntry {
  header: Header;
  content: AsyncIterable<Buffer>;
}

const LARGEST_READ_WHOLE = MiB;
const CHUNK_BYTES = 256 * KiB;

const gitMode = (mode: number): string => (mode & 0o100 ? '100755' : '100644');
const whole = (path: string, mode: string, content: Buffer): IncomingFile => ({
  path,
  mode,
  content,
  size: content.length,
});

/** The file is opened only when it is read, so one that is never read leaves nothing open. */
export async function* chunksOf(file: string, mostBytes: number = Infinity): AsyncGenerator<Buffer> {
  yield* createReadStream(file, { end: mostBytes - 1, highWaterMark: CHUNK_BYTES }) as AsyncIterable<Buffer>;
}

/** An entry can be read only until the next one is asked for. */
export async function* entriesOf(archive: AsyncIterable<unknown>): AsyncGenerator<ArchiveEntry> {
  const entries = extract();
  const source = Readable.from(archive).on('error', (error) => entries.destroy(error));
  source.pipe(entries as unknown as NodeJS.WritableStream);
  try {
    for await (const entry of entries) {
      yield { header: entry.header, content: entry as AsyncIterable<Buffer> };
      entry.resume();
    }
  } finally {
    source.destroy();
  }
}

export async function* filesOfArchive(archive: AsyncIterable<unknown>): AsyncGenerator<IncomingFile> {
  for await (const { header, content } of entriesOf(archive)) {
    const { name: path, type, mode = 0, size = 0, linkname } = header;
    if (type === 'symlink') yield whole(path, LINK_MODE, Buffer.from(linkname ?? ''));
    if (type === 'file') yield { path, mode: gitMode(mode), size, content };
  }
}

/** Leaves out `.git`, and what git cannot hold. It reads synchronously, which is several times faster for small files. */
export function* filesOfFolder(
  root: string,
  options: { followLinks?: boolean; without?: ReadonlySet<string> } = {},
  inner: string = '',
): Generator<IncomingFile> {
  for (const name of namesInFolder(`${root}/${inner}`)) {
    if (name === '.git' || options.without?.has(inner + name)) continue;
    const [path, place] = [inner + name, `${root}/${inner}${name}`];
    const stats = options.followLinks ? statSync(place, { throwIfNoEntry: false }) : lstatSync(place);
    if (stats === undefined) throw new InputError(`${place} is a link that leads nowhere.`, 'Mend it, or remove it.');
    if (stats.isDirectory()) yield* filesOfFolder(root, options, `${path}/`);
    if (stats.isSymbolicLink()) yield whole(path, LINK_MODE, Buffer.from(readlinkSync(place)));
    if (!stats.isFile()) continue;
    const [mode, { size }] = [gitMode(stats.mode), stats];
    if (size <= LARGEST_READ_WHOLE) yield whole(path, mode, readFileSync(place));
    else yield { path, mode, size, content: chunksOf(place, size) };
  }
}
