// Failing tests, as a prompt shows them.
import path from 'node:path';
import { clip, escapeRegExp } from '../../common/text.js';
import { visible } from '../../common/visible.js';
import type { TextFile } from '../check/source-text.js';
import type { Outline, TestCode } from '../syntax/outline.js';
import { extentOf } from '../syntax/rewrite.js';
import {
  type Span,
  commentRemoval,
  dedented,
  encloses,
  lineAt,
  lineStart,
  textAt,
  without,
} from '../syntax/splices.js';
import { Dropped, TOO_MUCH_TO_SHOW } from './dropped.js';
import type { Case } from './edit-runs.js';
import type { Demand } from './strength.js';
import { failingLine } from './test-names.js';

const LONGEST_EXAMPLE = 150;
const MOST_EXAMPLES = 10;
const MOST_LINES = 300;
const MOST_OBSERVED_LINES = 16;
/** Of a test that is too long to show, these lead up to the line that fails. */
const LEADING_LINES = 30;

/** An agent cannot look one up, and a model may know the fix by it. */
const ISSUE_NUMBER = /\(?(\b(issues?|bug|gh|pr) ?#?|#)\d{2,}\b\)?/gi;

export interface Example {
  test: TestCode;
  /** Where the test starts in its file. Unlike an offset, it holds whatever the file's line endings are. */
  line: number;
  code: string;
  /** Only a part of the test's code. */
  isCut: boolean;
  /** The cases whose failures are shown. */
  observed: Case[];
  /** How many failing cases the example gives away. */
  shown: number;
}

const linesIn = (text: string): number => text.split('\n').length;

/** `test_empty_cart` and `TestEmptyCart` become "empty cart". */
export function titleOf({ titles, file }: TestCode): string {
  const plain = (title: string): string =>
    /^test[\w]*$/i.test(title) || /^[a-z\d]+(_[a-z\d]+)+$/.test(title)
      ? title
          .replace(/^test_*/i, '')
          .replace(/(?<=[a-z\d])(?=[A-Z])|_+/g, ' ')
          .toLowerCase()
      : title;
  return (
    titles
      .filter((title) => !/^tests$|[a-z]Test(s|Case)?$/.test(title))
      .map((title) => plain(title).replace(ISSUE_NUMBER, '').trim())
      .filter(Boolean)
      .join(': ') || path.posix.basename(file).split('.', 1).join('')
  );
}

/** With no comments, which tell of the bugs that a test guards against, and of how those were mended. */
function codeOf({ text, comments }: Outline, { name }: TestCode, span: Span): string {
  const start = lineStart(text, span.start);
  const shifted = (one: Span): Span => ({ start: one.start - start, end: one.end - start });
  const part = text.slice(start, span.start).replace(/\S/g, ' ') + textAt(text, span);
  const bare = without(part, comments.filter((comment) => encloses(span, comment)).map(shifted), commentRemoval);
  const code = dedented(bare, { start: Math.max(0, bare.search(/\S/)), end: bare.length }).replace(/[ \t]+$/gm, '');
  if (name === null) return code.trim();
  // Under its own name, a copy of the example would clash with the hidden test.
  const own = textAt(text, name);
  const stem = /^test_?/i.exec(own)?.[0] ?? '';
  const place = new RegExp(`(?<!\\w)${escapeRegExp(own)}(?=["'\`]?\\s*[(,])`);
  return code.replace(place, stem + (/^test$/i.test(stem) ? 'Example' : 'example')).trim();
}

const withMessages = (cases: readonly Case[]): Case[] => cases.filter(({ failure }) => failure?.observed);

export const relatedCases = (cases: readonly Case[]): Case[] => cases.filter(({ isUnrelated }) => !isUnrelated);

/** The part of a case's name that is not its test's title, such as its parameters. */
function labelOf({ name }: Case, { titles }: TestCode): string {
  const lastTitle = titles.at(-1) ?? '';
  const end = name.lastIndexOf(lastTitle);
  // A helper may put a group of its own around the test, whose title then holds the input.
  const outer = titles.at(-2);
  const between =
    outer === undefined ? '' : name.slice(name.lastIndexOf(outer, end - outer.length) + outer.length, end);
  return [between, name.slice(end + lastTitle.length)]
    .map((part) => part.replace(/^( > |\/|::| )|( > )$/g, ''))
    .filter(Boolean)
    .join(' ');
}

/** A runner may change the punctuation in a label, and number one that repeats. */
const bareWords = (text: string): string => ` ${text.replace(/#\d+|[^\p{L}\p{N}]/gu, ' ')} `.replace(/ +/g, ' ');

/** All that a test is made of, with its table of cases. */
export function wholeExample(
  outline: Outline,
  test: TestCode,
  cases: readonly Case[],
  failures: number,
): Example | null {
  const code = codeOf(outline, test, test.name ? test.span : extentOf(outline, test, [test]));
  const shown = relatedCases(cases).length;
  if (linesIn(code) > LONGEST_EXAMPLE || (cases.length > 0 && shown === 0)) return null;
  const line = lineAt(outline.text, test.own.start);
  return { test, line, code, isCut: false, observed: withMessages(cases).slice(0, failures), shown };
}

/** A test's own code, and up to `most` of its failures. Its other cases stay unseen, unless that code lists them. */
export function briefExample(outline: Outline, test: TestCode, cases: readonly Case[], most: number): Example | null {
  const observed = withMessages(cases).slice(0, most);
  if (observed[0] === undefined) return null;
  const line = lineAt(outline.text, test.own.start);
  const code = codeOf(outline, test, test.own);
  if (linesIn(code) <= LONGEST_EXAMPLE) {
    const words = bareWords(code);
    const isShown = (one: Case): boolean => observed.includes(one) || words.includes(bareWords(labelOf(one, test)));
    return { test, line, code, isCut: false, observed, shown: relatedCases(cases).filter(isShown).length };
  }

  const failing = failingLine(outline, test, observed[0].failure);
  if (failing === undefined) return null;
  const offsetOf = (number: number): number => outline.text.split('\n', number - 1).join('\n').length + 1;
  const part = { start: offsetOf(Math.max(line + 1, failing - LEADING_LINES)), end: offsetOf(failing + 2) - 1 };
  const ending = codeOf(outline, { ...test, name: null }, part);
  return { test, line, code: `...\n${ending}\n...`, isCut: true, observed: observed.slice(0, 1), shown: 1 };
}

const isWithinBudget = (examples: readonly Example[]): boolean =>
  examples.length <= MOST_EXAMPLES && linesIn(examples.map(({ code }) => code).join('\n')) <= MOST_LINES;

/** The fewest short examples that meet every demand which a revealing test makes, and then those of `wanted` that fit. */
export function chooseExamples(
  revealing: readonly TestCode[],
  offered: readonly Example[],
  demands: readonly Demand[],
  wanted: (example: Example) => boolean = () => false,
): Example[] {
  const chosen: Example[] = [];
  const sorted = offered.toSorted((a, b) => Number(wanted(b)) - Number(wanted(a)) || a.code.length - b.code.length);
  let open = [new Set(revealing), ...demands].filter((demand: Demand) => revealing.some((test) => demand.has(test)));
  while (open.length > 0) {
    const met = (example: Example): number => open.filter((demand) => demand.has(example.test)).length;
    const [best] = sorted.toSorted((a, b) => met(b) - met(a));
    if (!best || met(best) === 0 || !isWithinBudget([...chosen, best])) throw new Dropped(TOO_MUCH_TO_SHOW);
    chosen.push(best);
    open = open.filter((demand) => !demand.has(best.test));
  }
  for (const example of sorted.filter(wanted))
    if (!chosen.includes(example) && isWithinBudget([...chosen, example])) chosen.push(example);
  return chosen;
}

function fenced(text: string, language: string = ''): string {
  const fence = '`'.repeat(Math.max(2, ...(text.match(/`+/g) ?? []).map(({ length }) => length)) + 1);
  return `${fence}${language}\n${text}\n${fence}`;
}

function describeCase(one: Case, test: TestCode): string {
  const label = labelOf(one, test);
  // A failure may quote binary data.
  const lines = visible(one.failure?.observed ?? '')
    .replace(/ at 0x[\da-f]+/g, '')
    .replace(/\n{2,}/g, '\n')
    .split('\n');
  const kept = lines.slice(0, MOST_OBSERVED_LINES).map((line) => clip(line.trimEnd(), 400));
  const text = [...kept, ...(lines.length > kept.length ? ['…'] : [])].join('\n');
  return `${label === '' ? 'Today it fails:' : `Today the case ${clip(visible(label), 200)} fails:`}\n\n${fenced(text)}`;
}

export const describeHelper = ({ path: file, text }: TextFile): string =>
  `## The examples use this, of \`${file}\`\n\n${fenced(text, path.posix.extname(file).slice(1))}`;

export const describeExample = ({ test, code, observed }: Example, title: string): string =>
  [
    `## Example: ${title}`,
    `Written in the manner of \`${test.file}\`:`,
    fenced(code, path.posix.extname(test.file).slice(1)),
    ...observed.map((one) => describeCase(one, test)),
  ].join('\n\n');
