// Files enter and leave a sandbox as tar archives.
import { type Hash, createHash } from 'node:crypto';
import fs from 'node:fs';
import type { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { type FileFingerprint, digestOfBytes, fileShape } from './files.js';
import { type ContentSink, type TarEntry, readTar } from './read-tar.js';

const LARGEST_READ_WHOLE = 256 * 1024;

function createFile(
  place: string,
  { mode, size }: TarEntry,
  onWritten: (content: FileFingerprint) => void,
): ContentSink {
  const fd = fs.openSync(place, 'wx', (mode & 0o755) | 0o444);
  let digest: Hash | undefined;
  return (piece, isLast) => {
    for (let at = 0; at < piece.length;) at += fs.writeSync(fd, piece, at, piece.length - at);
    if (digest !== undefined || !isLast) digest = (digest ?? createHash('sha256')).update(piece);
    if (!isLast) return;
    fs.closeSync(fd);
    onWritten({ shape: fileShape(mode, size), digest: digest?.digest('base64') ?? digestOfBytes(piece) });
  };
}

/** Unpacks an archive of the host's, and notes each file's content in `written`, which saves reading it back. */
export function unpack(
  archive: AsyncIterable<Buffer>,
  root: string,
  written: Map<string, FileFingerprint>,
): Promise<void> {
  return readTar(archive, (entry) => {
    const place = `${root}/${entry.path}`;
    if (entry.type === 'file') return createFile(place, entry, (content) => written.set(entry.path, content));
    if (entry.type === 'link') fs.symlinkSync(entry.target, place);
    else fs.mkdirSync(place, { recursive: true });
    return undefined;
  });
}

/** An archive of these paths under `root`, with all that is in those that are folders. Sockets and FIFOs are left out. */
export async function pack(root: string, paths: readonly string[]): Promise<Readable> {
  // Loaded late, since a verifier never needs it.
  const archive = (await import('tar-stream')).pack();
  const add = async (name: string): Promise<void> => {
    const place = `${root}/${name}`;
    const stats = fs.lstatSync(place);
    const header = { name, mode: stats.mode, mtime: stats.mtime };
    if (stats.isSymbolicLink()) archive.entry({ ...header, type: 'symlink', linkname: fs.readlinkSync(place) });
    else if (stats.isDirectory()) {
      archive.entry({ ...header, type: 'directory' });
      for (const inner of fs.readdirSync(place).sort()) await add(`${name}/${inner}`);
    } else if (stats.isFile() && stats.size > LARGEST_READ_WHOLE) {
      const entry = archive.entry({ ...header, size: stats.size });
      await pipeline(fs.createReadStream(place), entry as unknown as NodeJS.WritableStream);
    } else if (stats.isFile()) {
      const content = fs.readFileSync(place);
      await new Promise<void>((resolve) => archive.entry(header, content, () => resolve()));
    }
  };
  const addAll = async (): Promise<void> => {
    for (const name of paths) await add(name);
    archive.finalize();
  };
  addAll().catch((error: Error) => archive.destroy(error));
  return archive as unknown as Readable;
}
