// Files that the agent may have replaced with links or FIFOs, or made unreadable.
import { createHash, hash } from 'node:crypto';
import fs from 'node:fs';
import type { Readable } from 'node:stream';

const PLAIN_READ = fs.constants.O_RDONLY | fs.constants.O_NOFOLLOW | fs.constants.O_NONBLOCK;
const PIECE_BYTES = 256 * 1024;
const piece = Buffer.allocUnsafeSlow(PIECE_BYTES);

/** What git would store of a file. Two that differ in `shape` need not be read. */
export interface FileFingerprint {
  shape: string;
  digest: string;
}

export const fileShape = (mode: number, size: number): string => `${mode & 0o100}:${size}`;
export const shapeOf = (stats: fs.Stats): string =>
  stats.isSymbolicLink() ? 'link' : fileShape(stats.mode, stats.size);

export const digestOfBytes = (bytes: Buffer | string): string => hash('sha256', bytes, 'base64');

export function digestOf(file: string, stats: fs.Stats): string {
  if (stats.isSymbolicLink()) return digestOfBytes(fs.readlinkSync(file));
  const fd = fs.openSync(file, PLAIN_READ);
  try {
    let length = fs.readSync(fd, piece, 0, PIECE_BYTES, null);
    if (length === stats.size && length < PIECE_BYTES) return digestOfBytes(piece.subarray(0, length));
    const digest = createHash('sha256');
    for (; length > 0; length = fs.readSync(fd, piece)) digest.update(piece.subarray(0, length));
    return digest.digest('base64');
  } finally {
    fs.closeSync(fd);
  }
}

/** The owner can always get access back, so `chmod 000` hides nothing. */
export function regainAccess(place: string, stats: fs.Stats, bits: number): void {
  if (!stats.isSymbolicLink() && (stats.mode & bits) !== bits) fs.chmodSync(place, stats.mode | bits);
}

/** Null for a missing file, a link, a FIFO, or a file over the limit. */
export function openPlainFile(file: string, limitBytes: number): Readable | null {
  const stats = fs.lstatSync(file, { throwIfNoEntry: false });
  if (!stats?.isFile() || stats.size > limitBytes) return null;
  return fs.createReadStream(file, { fd: fs.openSync(file, PLAIN_READ) });
}

/** Null as for `openPlainFile`. */
export function readPlainFile(file: string, limitBytes: number): Buffer | null {
  const stats = fs.lstatSync(file, { throwIfNoEntry: false });
  if (!stats?.isFile() || stats.size > limitBytes) return null;
  regainAccess(file, stats, 0o400);
  const fd = fs.openSync(file, PLAIN_READ);
  try {
    return fs.readFileSync(fd);
  } finally {
    fs.closeSync(fd);
  }
}

/** Leaves the `spared` paths, such as mounts. Returns whether there were none, so that the folder is now empty. */
export function emptyFolder(dir: string, spared: ReadonlySet<string>): boolean {
  regainAccess(dir, fs.lstatSync(dir), 0o700);
  let isEmpty = true;
  for (const entry of fs.readdirSync(dir, { withFileTypes: true })) {
    const place = `${dir}/${entry.name}`;
    if (spared.has(place)) isEmpty = false;
    else if (!entry.isDirectory()) fs.unlinkSync(place);
    else if (emptyFolder(place, spared)) fs.rmdirSync(place);
    else isEmpty = false;
  }
  return isEmpty;
}
