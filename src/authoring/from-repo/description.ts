// What a project itself said of a change, less all that tells how it was made.
import { findSecrets } from '../../common/secrets.js';
import { clip } from '../../common/text.js';
import type { Change } from '../../repo/changes.js';
import type { TextFile } from '../check/source-text.js';
import { draftPrompt, signsOfAnswer, verbsOfFix } from '../from-commit/message.js';
import type { TestCode } from '../syntax/outline.js';
import { titleOf } from './examples.js';

const LONGEST_DESCRIPTION = 3000;

export const isChangelog = (file: string): boolean =>
  /(^|\/)((change(s|log)|history|news)(\.\w+)?|(\.changeset|changelog\.d|newsfragments)\/[^/]+)$/i.test(file);

/** A heading in Markdown or reStructuredText, a rule, or a label on a line of its own, such as "Bug fixes:". */
const HEADING = /^(?:#.*|(?:.*\r?\n)?([^\w\s`])\1{2,}|\**\w+(?: \w+){0,2}(?::\**|\*\*:?)|Unreleased)[ \t]*$/gm;
const REFERENCE = String.raw`[:{](?:issue|pr|ghuser|user)[:}]\x60[^\x60]*\x60|\[#?\w+\]\([^)]*\)|#\d+`;
const REFERENCES = new RegExp(String.raw` ?(?:\((?:(?:${REFERENCE})[\s,;]*)+\)|${REFERENCE})`, 'g');

/** An agent cannot look up an issue's number or follow a link. */
const withoutReferences = (text: string): string => text.replace(REFERENCES, '');

/** The first sentence of each entry, since the rest tends to give the cause. */
function entryIn(changes: readonly Change[]): string {
  const added = changes.filter(({ path }) => isChangelog(path)).map((change) => change.added);
  return withoutReferences(added.join('\n').replace(HEADING, ''))
    .replace(/[:{]\w+[:}](?=`)/g, '')
    .replace(/`~/g, '`')
    .split(/^\s*[-*] +/m)
    .map((entry) =>
      entry
        .replace(/\s+/g, ' ')
        .replace(/ (?=[.,](?: |$))/g, '')
        .replace(/(?<=[.!?])(?<!\b\w\.\w\.) [^a-z].*/, '')
        .trim(),
    )
    .filter(Boolean)
    .join(' ');
}

/** Whether a changelog's line is about this commit. Many are written at a release, from subjects and pull requests. */
export function entryTestFor(
  { sha, message }: { sha: string; message: string },
  changes: readonly Pick<Change, 'path' | 'added'>[],
): (line: string) => boolean {
  const plain = (line: string): string => line.replace(/[\W_]+/g, '').toLowerCase();
  const isSentence = (line: string): boolean => /\w \w+ \w/.test(line);
  const added = changes.filter(({ path }) => isChangelog(path)).flatMap((change) => change.added.split('\n'));
  const entries = new Set(added.filter(isSentence).map(plain));
  const [subject = ''] = message.split('\n', 1);
  const numbers: string[] = subject.match(/#\d+/g) ?? [];
  const title = subject.replace(/^\S+: |#\d+/g, '');
  return (line) =>
    entries.has(plain(line)) ||
    line.includes(sha.slice(0, 7)) ||
    (isSentence(title) && plain(line).includes(plain(title))) ||
    (line.match(/#\d+/g) ?? []).some((number) => numbers.includes(number));
}

/** The sentences of `text` that give nothing of the fix away. Code blocks count as one sentence each. */
export function withoutTheAnswer(text: string, changes: readonly Change[], hiddenFiles: readonly TextFile[]): string {
  const sentences =
    clip(text, LONGEST_DESCRIPTION).match(/\s*(?:```[^]*?```|[^]+?(?:[.!?](?=\s)|(?=\n\n|```)|$))/g) ?? [];
  return sentences
    .filter(
      (sentence) => signsOfAnswer(sentence.trim(), changes, hiddenFiles).length + findSecrets(sentence).length === 0,
    )
    .join('')
    .trim();
}

/** The changelog's entries, or else the commit's subject. The rest of a message is for those who read the fix. */
export function descriptionOf(message: string, changes: readonly Change[], hiddenFiles: readonly TextFile[]): string {
  const subject = withoutReferences(draftPrompt(message))
    .split('\n', 1)
    .join('')
    .replace(/^\w+(?:\((.*?)\))?!?: /, (_, scope?: string) => (scope ? `${scope}: ` : ''));
  return withoutTheAnswer(entryIn(changes), changes, hiddenFiles) || withoutTheAnswer(subject, changes, hiddenFiles);
}

/** A test that is named for what the fix does, as "closes the file" is, goes by the name of its file. */
export function titlesWithoutTheAnswer(code: readonly Change[]): (test: TestCode) => string {
  const isOfFix = verbsOfFix(code);
  return (test) => {
    const verbs = titleOf(test).match(/\b[a-z]{3,}(?=s )/g) ?? [];
    return titleOf(verbs.some(isOfFix) ? { ...test, titles: [] } : test);
  };
}
