// trialbox holds the names of files as text. Bytes that are not UTF-8 become U+FFFD there, which must lose no file.
import { isUtf8 } from 'node:buffer';
import { readdirSync } from 'node:fs';
import path from 'node:path';
import { InputError } from '../common/errors.js';
import type { StoredEntry } from './git-store.js';

const spelt = (name: Buffer): string =>
  name.toString('latin1').replace(/[^ -~]/g, (byte) => `\\x${byte.charCodeAt(0).toString(16).padStart(2, '0')}`);

/** Throws for a name that is not UTF-8, since the file could not be opened by its text. */
export function namesInFolder(dir: string): string[] {
  const names = readdirSync(dir);
  const isInDoubt = names.some((name) => name.includes('\ufffd'));
  const odd = isInDoubt ? readdirSync(dir, 'buffer').find((name) => !isUtf8(name)) : undefined;
  if (odd === undefined) return names;
  throw new InputError(`The name of ${path.join(dir, spelt(odd))} is not UTF-8.`, 'Rename it, or remove it.');
}

/** Says which files of one commit have the same name as text, so that only one of them would be kept. Null if none do. */
export function nameClashAmong(entries: readonly StoredEntry[]): string | null {
  const seen = new Set<string>();
  for (const { path: file } of entries) {
    if (seen.has(file)) return `several names that are not UTF-8 all read as ${file}`;
    seen.add(file);
  }
  return null;
}
