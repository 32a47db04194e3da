// The one place that reads a whole file that someone else may have made, and the limits for that.
import { closeSync, constants, fstatSync, openSync, readSync } from 'node:fs';
import { InputError } from './errors.js';
import { MiB, formatSize } from './units.js';

/** In bytes. */
export const LIMITS = {
  /** A config, a task.yaml, a prompt, a fixture or a key. */
  userText: MiB,
  solution: 64 * MiB,
  /** A JSON file of a data set that is imported. */
  imported: 256 * MiB,
  /** In a bundle: the record of one trial. */
  record: MiB,
  /** What grows with the number of trials or tests: run.json, details.json, a list of sums, a test report. */
  document: 32 * MiB,
  /** A log or a patch. */
  log: 256 * MiB,
} as const;

export class OverLimitError extends InputError {}

const assertWithin = (file: string, bytes: number, limit: number): void => {
  if (bytes > limit)
    throw new OverLimitError(`${file} is ${formatSize(bytes)}.`, `Keep it under ${formatSize(limit)}.`);
};

/** `lengthFor` takes the file's size. A pipe or a device would never end, so only a plain file is read. */
function read(file: string, lengthFor: (size: number) => number): Buffer {
  const fd = openSync(file, constants.O_RDONLY | constants.O_NONBLOCK);
  try {
    const stats = fstatSync(fd);
    if (!stats.isFile()) throw new InputError(`${file} is not a file.`, 'Put a plain file in its place.');
    const bytes = Buffer.allocUnsafe(lengthFor(stats.size));
    let length = 0;
    for (let got = 1; got > 0 && length < bytes.length; length += got)
      got = readSync(fd, bytes, length, bytes.length - length, length);
    return bytes.subarray(0, length);
  } finally {
    closeSync(fd);
  }
}

/** Refuses a larger file before it reads any of it. A function in place of the limit throws for a size that is too large. */
export function readLimited(file: string, limit: number | ((size: number) => void)): Buffer {
  return read(file, (size) => {
    if (typeof limit === 'number') assertWithin(file, size, limit);
    else limit(size);
    return size;
  });
}

/** The same for what has no size beforehand, such as a pipe or an entry of an archive. */
export async function collectLimited(name: string, chunks: AsyncIterable<unknown>, limit: number): Promise<Buffer> {
  const kept: Uint8Array[] = [];
  let bytes = 0;
  for await (const chunk of chunks as AsyncIterable<Uint8Array>) {
    kept.push(chunk);
    if ((bytes += chunk.length) > limit) throw new OverLimitError(`${name} is over its limit of ${formatSize(limit)}.`);
  }
  return Buffer.concat(kept);
}

export const readStart = (file: string, bytes: number): Buffer => read(file, (size) => Math.min(size, bytes));

/** For a file that can be made again, or is only compared. One that is missing, unreadable or too large reads as empty. */
export function textOrNothing(file: string, limit: number): string {
  try {
    return readLimited(file, limit).toString();
  } catch {
    return '';
  }
}
