// A repo's files as text to search.
import { decoderFor } from '../../common/decoder.js';
import { MiB } from '../../common/units.js';
import { filesOfCommit } from '../../repo/commit-files.js';
import type { GitStore, StoredEntry } from '../../repo/git-store.js';

const LARGEST_TEXT = 4 * MiB;

export interface TextFile {
  path: string;
  text: string;
}

/** Null for a binary file. */
function textOf(bytes: Buffer): string | null {
  const text = decoderFor(bytes).decode(bytes);
  return text.includes('\0') ? null : text.replaceAll('\r\n', '\n').normalize();
}

export async function readTexts(store: GitStore, entries: readonly StoredEntry[]): Promise<TextFile[]> {
  const files: TextFile[] = [];
  if (entries.length === 0) return files;
  for await (const file of textsOfCommit(store, await store.commit(null, () => ({ put: entries })))) files.push(file);
  return files;
}

export async function* textsOfCommit(store: GitStore, commit: string): AsyncGenerator<TextFile> {
  for await (const { path: file, content } of filesOfCommit(store, commit, LARGEST_TEXT)) {
    const text = Buffer.isBuffer(content) ? textOf(content) : null;
    if (text !== null) yield { path: file, text };
  }
}

/** Removes all white space, so that a copy is found whatever its layout. */
export const squash = (text: string): string => text.replace(/\s+/g, '');
