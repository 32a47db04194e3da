import path from 'node:path';
import type { Change } from './changes.js';

const WORD = /[\p{L}\p{N}]+/gu;

/**
 * Those of `candidates` that the added lines of `changes` name, with or without their extension. Code that needs a
 * file names it or its folder, in any language. Other text does too, so this only says what is worth a try.
 */
export function namedIn<T extends { path: string }>(changes: readonly Change[], candidates: readonly T[]): T[] {
  const wordsOf = (file: T): string[] => path.posix.parse(file.path).name.toLowerCase().match(WORD) ?? [];
  const unseen = new Set(candidates.flatMap(wordsOf));
  for (const { added } of unseen.size > 0 ? changes : []) {
    for (const [word] of added.matchAll(WORD)) unseen.delete(word.toLowerCase());
  }
  return candidates.filter((file) => wordsOf(file).every((word) => !unseen.has(word)));
}
