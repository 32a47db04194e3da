// Reads an archive that anyone may have made.
import { createReadStream, createWriteStream, statSync } from 'node:fs';
import path from 'node:path';
import { pipeline } from 'node:stream/promises';
import { createGunzip } from 'node:zlib';
import { type Header, extract } from 'tar-stream';
import { InputError, codeOf, messageOf } from '../../common/errors.js';
import { clip } from '../../common/text.js';
import { GiB, MiB, formatSize } from '../../common/units.js';
import { RUN_FILES } from '../layout.js';
import { makePrivateDir } from '../writer.js';

const MOST_ENTRIES = 500_000;
const LONGEST_PATH = 2048;
const LONGEST_NAME = 255;
const DEEPEST_PATH = 64;
const EXPORT_AGAIN = 'Ask for a new one from "trialbox bundle export".';
const IF_TRUSTED = 'If you trust it, say how large it may be with --max-size.';

interface Entry {
  /** Relative, and never leading upwards. */
  name: string;
  isFolder: boolean;
  mode: number;
  body: AsyncIterable<Buffer>;
}

export interface ArchiveFile {
  file: string;
  /** Unpacked, with the headers. */
  mostBytes: number;
  mostEntries: number;
}

const within = (least: number, value: number, most: number): number =>
  Math.min(most, Math.max(least, Math.round(value)));

/**
 * Logs pack to about a tenth, and a decompression bomb to a thousandth. Each file of a real bundle adds a sum to the
 * archive, which does not shrink, so the packed size also limits the number of entries.
 */
const defaultLimits = (packedBytes: number): Omit<ArchiveFile, 'file'> => ({
  mostBytes: within(256 * MiB, 100 * packedBytes, 8 * GiB),
  mostEntries: within(20_000, packedBytes / 20, MOST_ENTRIES),
});

export function openArchive(file: string, maxSize?: number): ArchiveFile {
  const stats = statSync(file, { throwIfNoEntry: false });
  if (stats?.isFile())
    return {
      file,
      ...(maxSize === undefined ? defaultLimits(stats.size) : { mostBytes: maxSize, mostEntries: MOST_ENTRIES }),
    };
  throw new InputError(
    `${file} is ${stats ? 'not a file' : 'missing'}.`,
    'Name a .tar.gz from "trialbox bundle export".',
  );
}

/** Why no bundle has this entry, or null if one may. */
function faultOf(name: string, { type }: Header): string | null {
  const parts = name.split('/');
  if (type === 'symlink' || type === 'link') return 'is a link';
  if (type !== 'file' && type !== 'directory') return 'is a device or another special file';
  if (name.startsWith('/') || parts.includes('..')) return 'leads out of the folder';
  if (name.includes('\0') || parts.some((part) => part === '' || part === '.')) return 'is not a plain path';
  const isLong = Buffer.byteLength(name) > LONGEST_PATH || parts.some((part) => Buffer.byteLength(part) > LONGEST_NAME);
  return isLong || parts.length > DEEPEST_PATH ? 'is too long or too deep' : null;
}

/** Every path so far, with the folders above it, and whether it is a folder. */
class Paths extends Map<string, boolean> {
  /** False if something else is in its place. */
  claim(name: string, isFolder: boolean): boolean {
    if (name === '.') return true;
    if (this.has(name)) return isFolder && this.get(name) === true;
    this.set(name, isFolder);
    return this.claim(path.dirname(name), true);
  }
}

/** Throws at the first entry that is unsafe or passes a limit, before it reads that entry's body. */
async function* entriesOf({ file, mostBytes, mostEntries }: ArchiveFile): AsyncGenerator<Entry> {
  const refuse = (why: string, cure: string = EXPORT_AGAIN): InputError =>
    new InputError(`${file} is refused: ${why}.`, cure);
  const tooLarge = (): InputError => refuse(`it unpacks to more than ${formatSize(mostBytes)}`, IF_TRUSTED);
  // Headers and padding count too, though they are in no file.
  async function* limited(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
    let bytes = 0;
    for await (const chunk of chunks) {
      if ((bytes += chunk.length) > mostBytes) throw tooLarge();
      yield chunk;
    }
  }

  const tar = extract();
  const sink = tar as unknown as NodeJS.WritableStream;
  // Its error comes out of the loop below.
  pipeline(createReadStream(file), createGunzip({ chunkSize: MiB }), limited, sink).catch(() => undefined);
  const paths = new Paths();
  let [declared, count] = [0, 0];
  try {
    for await (const entry of tar) {
      const { header } = entry;
      const isFolder = header.type === 'directory';
      if (Math.max(++count, paths.size) > mostEntries)
        throw refuse(`it has more than ${mostEntries} entries`, mostEntries < MOST_ENTRIES ? IF_TRUSTED : EXPORT_AGAIN);
      if (isFolder && /^\.\/?$/.test(header.name)) {
        entry.resume();
        continue;
      }
      const name = header.name.replace(/^\.\//, '').replace(/(?<=.)\/$/, '');
      const fault = faultOf(name, header) ?? (paths.claim(name, isFolder) ? null : 'occurs twice');
      if (fault !== null) throw refuse(`${JSON.stringify(clip(header.name, 200))} ${fault}`);
      if ((declared += header.size ?? 0) > mostBytes) throw tooLarge();
      yield { name, isFolder, mode: header.mode ?? 0, body: entry as AsyncIterable<Buffer> };
      entry.resume();
    }
  } catch (error) {
    if (error instanceof InputError) throw error;
    if (codeOf(error) === 'EACCES') throw new InputError(`${file} cannot be read.`, 'Check its permissions.');
    throw refuse(`it is not a whole .tar.gz (${messageOf(error)})`);
  } finally {
    tar.destroy();
  }
}

/** Checks the whole archive and writes nothing. Returns the folder in it that is the run, or '' for its top. */
export async function inspectArchive(archive: ArchiveFile): Promise<string> {
  const tops = new Set<string>();
  const runs = new Set<string>();
  for await (const { name, isFolder } of entriesOf(archive)) {
    tops.add(name.split('/', 1).join());
    if (!isFolder && path.basename(name) === RUN_FILES.run) runs.add(path.dirname(name));
  }
  const [top = ''] = tops;
  if (runs.has('.')) return '';
  if (tops.size === 1 && runs.has(top)) return top;
  throw new InputError(`${archive.file} does not hold exactly one run, with its ${RUN_FILES.run}.`, EXPORT_AGAIN);
}

/** `dir` must be new and private. Files come out readable by their owner only. */
export async function unpackArchive(archive: ArchiveFile, dir: string): Promise<void> {
  for await (const { name, isFolder, mode, body } of entriesOf(archive)) {
    const file = path.join(dir, name);
    makePrivateDir(isFolder ? file : path.dirname(file));
    if (!isFolder) await pipeline(body, createWriteStream(file, { flags: 'wx', mode: mode & 0o100 ? 0o700 : 0o600 }));
  }
}
