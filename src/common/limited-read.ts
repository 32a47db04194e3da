// The one place that reads a whole file that someone else may have made, and the limits for that.
import { closeSync, constants, fstatSync, openSync, readSync } from 'node:fs';
import { InputError } from './errors.js';
import { MiB, formatSize } from './units.js';

/** In bytes. */
export const LIMITS = {
  /** A config, a task.yaml, a prompt, a fixture or a key. */
  userText: MiB,
  solution: 64 * MiB,
  /** A file of a data set that is imported. */
  imported: 256 * MiB,
  /** In a bundle: a record of one trial, of an export or of an import. */
  record: MiB,
  /** What grows with the number of trials or tests: run.json, details.json, a list of sums, a test report. */
  document: 32 * MiB,
  /** A log or a patch. */
  log: 256 * MiB,
} as const;

export class OverLimitError extends InputError {}

export const tooLarge = (file: string, bytes: number, limit: number, cure?: string): OverLimitError =>
  new OverLimitError(`${file} is ${formatSize(bytes)}.`, cure ?? `Keep it under ${formatSize(limit)}.`);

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

/** Refuses a larger file before it reads any of it. */
export function readLimited(file: string, limit: number, cure?: string): Buffer {
  return read(file, (size) => {
    if (size > limit) throw tooLarge(file, size, limit, cure);
    return size;
  });
}

export const readStart = (file: string, bytes: number): Buffer => read(file, (size) => Math.min(size, bytes));
