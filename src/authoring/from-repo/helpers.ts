// What a prompt's examples use, and the agent's copy lacks: a commit's new fixtures, or those that went with their file.
import path from 'node:path';
import { wordsOf } from '../../ecosystems/source-text.js';
import { type TextFile, squash } from '../check/source-text.js';
import { outlineOf } from '../syntax/outline.js';
import { type Span, commentRemoval, dedented, encloses, lineAt, textAt, without } from '../syntax/splices.js';
import { Dropped, TOO_MUCH_TO_SHOW } from './dropped.js';
import type { Example } from './examples.js';

const MOST_LINES = 150;

/** The declarations of `file` that `code` needs, directly or through each other, and that `known` does not hold. */
async function declarationsFor(
  code: string,
  own: readonly Example[],
  file: TextFile,
  known: string,
): Promise<string[]> {
  const outline = await outlineOf(file.path, file.text);
  if (outline === null) return [];
  const holdsExample = ({ start, end }: Span): boolean =>
    own.some(({ line }) => lineAt(file.text, start) <= line && line <= lineAt(file.text, end));
  const missing = outline.helpers
    .filter(({ scope }) => scope === null || holdsExample(scope))
    .filter((helper) => !known.includes(squash(textAt(file.text, helper))));
  const words = new Set(wordsOf(code));
  const needed = new Set<(typeof missing)[number]>();
  for (let next; (next = missing.find((helper) => words.has(helper.name) && !needed.has(helper))); needed.add(next))
    for (const word of wordsOf(textAt(file.text, next))) words.add(word);
  return missing
    .filter((helper) => needed.has(helper))
    .map((helper) => {
      const bare = without(
        file.text,
        outline.comments.filter((comment) => encloses(helper, comment)),
        commentRemoval,
      );
      return dedented(bare, { start: helper.start, end: helper.end - (file.text.length - bare.length) });
    })
    .filter((text) => !squash(code).includes(squash(text)));
}

/** `hidden` are the files that the examples' tests run with, and `start` those of the same paths that the agent gets. */
export async function helpersOf(
  examples: readonly Example[],
  hidden: readonly TextFile[],
  start: readonly TextFile[],
): Promise<TextFile[]> {
  const all = examples.map(({ code }) => code).join('\n');
  const helpers: TextFile[] = [];
  for (const file of hidden) {
    const old = start.find((one) => one.path === file.path);
    const own = examples.filter(({ test }) => test.file === file.path);
    const isNamed =
      all.includes(path.posix.basename(file.path)) || wordsOf(all).includes(path.posix.parse(file.path).name);
    const parts =
      own.length === 0 && old === undefined && isNamed
        ? [file.text.trimEnd()]
        : await declarationsFor(all, own, file, squash(old?.text ?? ''));
    if (parts.length > 0) helpers.push({ path: file.path, text: parts.join('\n\n') });
  }
  const text = helpers.map((helper) => helper.text).join('\n');
  if (text.split('\n').length > MOST_LINES || text.length > 100 * MOST_LINES)
    throw new Dropped(TOO_MUCH_TO_SHOW, 'their helpers are too long');
  return helpers;
}
