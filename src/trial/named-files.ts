import path from 'node:path';
import { FOLDER_MODULE } from '../ecosystems/source-names.js';
import type { Change } from '../repo/changes.js';

const WORD = /[\p{L}\p{N}]+/gu;

/** How long a chain of files is followed, of which each names the next. */
export const LONGEST_CHAIN = 4;

/**
 * Those of `candidates` that the added lines of `changes` name, with or without their extension. Code that needs a
 * file names it or its folder, in any language. Other text does too, so this only says what is worth a try.
 */
export function namedIn<T extends { path: string }>(changes: readonly Change[], candidates: readonly T[]): T[] {
  const namesOf = ({ path: file }: T): string[][] =>
    [file, file.replace(FOLDER_MODULE, '')].map((name) => path.posix.parse(name).name.toLowerCase().match(WORD) ?? []);
  const unseen = new Set(candidates.flatMap(namesOf).flat());
  for (const { added } of unseen.size > 0 ? changes : []) {
    for (const [word] of added.matchAll(WORD)) unseen.delete(word.toLowerCase());
  }
  return candidates.filter((file) => namesOf(file).some((words) => words.every((word) => !unseen.has(word))));
}
