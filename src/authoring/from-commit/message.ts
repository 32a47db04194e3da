// A commit's message as a draft prompt.
import path from 'node:path';
import { clip, listSome } from '../../common/text.js';
import { isProse } from '../../ecosystems/file-kinds.js';
import type { Change } from '../../repo/changes.js';
import { answerInPrompt, tellingLines } from '../check/answer-leaks.js';
import type { TextFile } from '../check/source-text.js';
import { readSource, wordsOf } from '../../ecosystems/source-text.js';

const LONGEST_MESSAGE = 20_000;
const FEWEST_WORDS = 8;

/** Lines that name people, or things that an agent cannot look up. */
const NOISE = [
  /^\s*([\w-]+-(by|to|id|on|with)|cc|author|reviewers?|thanks|pr-url|refs?|link|differential revision|git-svn-id): .*/i,
  /^\s*[\w -]{1,30}: .*<\S+@\S+>\s*$/,
  /^\s*(close[sd]?|fix(e[sd])?|resolve[sd]?|see|refs?):?(\s+(and\s+)?([\w./-]*#\d+|https?:\S+)[,.]?)+\s*$/i,
  /^\s*(\(cherry picked from commit \w+\)|This reverts commit \w+\.?|-{5,})\s*$/,
];
const MERGE_SUBJECT = /^Merged? (pull request|branch|remote-tracking branch|tag|PR|in) .*/;

export function draftPrompt(message: string): string {
  return clip(message, LONGEST_MESSAGE)
    .replace(/\r\n?/g, '\n')
    .replace(MERGE_SUBJECT, '')
    .split('\n')
    .filter((line) => !NOISE.some((pattern) => pattern.test(line.slice(0, 500))))
    .map((line) => line.replace(/ \((#|!|GH-)\d+\)| <[^\s<>@]+@[^\s<>]+>| ?\[(skip ci|ci skip)\]/g, '').trimEnd())
    .join('\n')
    .replace(/\n{3,}/g, '\n\n')
    .trim();
}

/** Wording that tells how, and not what. */
const HOW =
  /\bby (?:not )?(?!default)\w{2,}ing\b[^.\n]{0,40}|\b(?:use|uses|using|call|calls|calling)\b[^.\n]{1,60} (?:instead of|rather than) \S+|\b(?:replace|change|switch|swap)[sd]? [^.\n]{1,60} (?:with|to) \S+|\bthe (?:fix|solution) is[^.\n]{0,40}/i;
const LOOKS_LIKE_CODE = /[a-z][A-Z]|[^\W_]_\w/;

/** Verbs that start any subject, whatever its fix calls. */
const STOCK_VERBS = /^(add|fix|allow|support|make|get|set|handle|test|update|remove|show|parse|format|match)$/;
const VAGUE = /^(fix\w*|issues?|bugs?|problems?|errors?|the|an?|in|with|for|of|some|minor|\w+:)$/;

/** Returns a test of whether a verb is the name of a call that the fix adds. */
export function verbsOfFix(code: readonly Change[]): (verb: string) => boolean {
  const calledIn = (side: 'added' | 'removed'): string[] =>
    code.flatMap(
      (change) =>
        readSource({ path: change.path, text: change[side] })
          .code.toLowerCase()
          .match(/\w+(?=\()/g) ?? [],
    );
  const [added, removed] = [calledIn('added'), calledIn('removed')];
  return (verb) =>
    !STOCK_VERBS.test(verb) &&
    added.filter((name) => name === verb).length > removed.filter((name) => name === verb).length;
}

/** An order to do what the fix's new code does, such as "Close the file" where the fix calls `close`. */
function orderIn(prompt: string, code: readonly Change[]): string | undefined {
  const isOfFix = verbsOfFix(code);
  const orders = [...prompt.matchAll(/(?:^|[.:] +)(?:[-*] )?(?:always |also )?([a-z]{3,}) [^.\n]{1,60}/gim)];
  return orders.find(([, verb = '']) => isOfFix(verb.toLowerCase()))?.[0].replace(/^\W+/, '');
}

/** A short message, or a vague subject on which the rest says nothing more. */
export function saysTooLittle(prompt: string): boolean {
  const [subject = '', ...rest] = prompt.toLowerCase().split('\n');
  const topics = subject.split(/\s+/).filter((word) => !VAGUE.test(word));
  const others = rest.filter((line) => !line.includes(subject));
  const isListOfOthers = others.every((line) => /^([-*] |$)/.test(line) && !topics.some((word) => line.includes(word)));
  return prompt.split(/\s+/).length < FEWEST_WORDS || (topics.length <= 2 && isListOfOthers);
}

/** How a text may give the answer away. */
export function signsOfAnswer(prompt: string, changes: readonly Change[], hiddenFiles: readonly TextFile[]): string[] {
  const code = changes.filter(({ path: file }) => !isProse(file));
  const wordsIn = (side: 'added' | 'removed'): string[] =>
    code.flatMap((change) => wordsOf(readSource({ path: change.path, text: change[side] }).code));
  const added = new Set(wordsIn('added'));
  // What the tests call, or the code already had, is the subject of the task.
  const known = new Set([...wordsIn('removed'), ...hiddenFiles.flatMap(({ text }) => wordsOf(text))]);
  const marked = new Set((prompt.match(/`[^`\n]+`|[\w.]+\(/g) ?? []).flatMap(wordsOf));
  const means = [...new Set(wordsOf(prompt))].filter(
    (word) => added.has(word) && !known.has(word) && (marked.has(word) || LOOKS_LIKE_CODE.test(word)),
  );
  const files = code
    .filter(({ before }) => before !== null)
    .map((change) => path.posix.basename(change.path))
    .filter((name) => name.includes('.') && prompt.includes(name));
  const { problems, warnings } = answerInPrompt(prompt, tellingLines(code));
  const how = HOW.exec(prompt)?.[0] ?? orderIn(prompt, code);
  return [
    ...[...problems, ...warnings].map((remark) => remark.replace('the prompt', 'it')),
    ...(how === undefined ? [] : [`it says how ("${clip(how.trim(), 80)}")`]),
    ...(means.length > 0 ? [`it names what the fix uses (${listSome(means)})`] : []),
    ...(files.length > 0 ? [`it names the file to change (${listSome([...new Set(files)])})`] : []),
  ];
}

/** How the draft may give the answer away, or else say too little. */
export function reviewPrompt(prompt: string, changes: readonly Change[], hiddenFiles: readonly TextFile[]): string[] {
  const signs = signsOfAnswer(prompt, changes, hiddenFiles);
  if (signs.length > 0) return [`the message may give the answer away: ${signs.join('; ')}`];
  return saysTooLittle(prompt) ? ['the message says too little for a prompt: describe what is wanted'] : [];
}
