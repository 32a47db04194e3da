// Whether the agent can read the reference fix somewhere.
import path from 'node:path';
import { isCode, isProse } from '../../ecosystems/file-kinds.js';
import { IMPORT } from '../../ecosystems/source-names.js';
import { KEYWORDS, readSource, wordsOf } from '../../ecosystems/source-text.js';
import type { Change } from '../../repo/changes.js';
import { evenSample } from '../even-sample.js';
import type { Remarks } from './finding.js';
import { type TextFile, squash } from './source-text.js';

const MOST_LINES = 150;
const SHORTEST_LINE = 8;
/** With this share of the fix's lines, a text holds the fix. */
const WHOLE = 0.8;
/** A line that this many files have is how the project always puts it. */
const IDIOM_FILES = 4;
/** Fewer lines than this may well be the same in other code by chance. */
const BEYOND_CHANCE = 5;
/** A short fix often follows the pattern of a file beside it, with a line or two of its own. */
const BEYOND_A_PATTERN = 20;

/** The lines of code that are the fix's own work, squashed: not moved, and more than syntax. */
export function tellingLines(changes: readonly Change[]): string[] {
  const linesOf = (file: string, text: string): string[] =>
    readSource({ path: file, text: text.normalize() }).bare.split('\n');
  const plain = (line: string): string => squash(line).replace(/[;,]$/, '');
  const code = changes.filter(({ path: file }) => !isProse(file));
  const removed = squash(code.flatMap((change) => linesOf(change.path, change.removed)).join(''));
  const added = code.flatMap((change) => linesOf(change.path, change.added)).filter((line) => !IMPORT.test(line));
  const lines = added
    .filter((line) => wordsOf(line).some((word) => !KEYWORDS.has(word)))
    .map(plain)
    .filter((line) => line.length >= SHORTEST_LINE && !/^(['"`])[^'"`]*\1$/.test(line));
  return evenSample([...new Set(lines)], MOST_LINES).filter((line) => !removed.includes(line));
}

function describeShare(held: number, all: number): string {
  if (held < all) return `${held} of the fix's ${all} new lines`;
  return all === 1 ? "the fix's one new line" : `all ${all} new lines of the fix`;
}

/** Whether a squashed text holds a patch that makes one of these changes, however small. */
function holdsPatch(squashed: string, changes: readonly Change[]): boolean {
  const signed = (sign: string, lines: string): string[] =>
    lines
      .split('\n', MOST_LINES)
      .filter((line) => line.trim() !== '')
      .map((line) => sign + squash(line.normalize()));
  return changes.some(({ path: file, added, removed }) => {
    if (!squashed.includes('@@-') || !squashed.includes(squash(path.posix.basename(file)))) return false;
    const lines = [...signed('+', added), ...signed('-', removed)];
    return lines.length > 0 && lines.every((line) => squashed.includes(line));
  });
}

/** What a prompt gives away of a fix. */
export function answerInPrompt(prompt: string, lines: readonly string[]): Required<Remarks> {
  const text = squash(prompt.normalize());
  const held = lines.filter((line) => text.includes(line)).length;
  const remark = [`the prompt holds ${describeShare(held, lines.length)}`];
  if (held > 0 && held >= WHOLE * lines.length) return { problems: remark, warnings: [] };
  return { problems: [], warnings: held > 0 && held >= Math.min(BEYOND_CHANCE, lines.length / 2) ? remark : [] };
}

/** Is shown each file of the starting repo, and then says which of them give the fix away. */
export class AnswerSearch {
  private readonly lines: string[];
  private readonly holders: { file: string; held: string[]; isInProse: boolean }[] = [];
  private readonly copies: string[] = [];
  private readonly fixed: Map<string, string>;

  /** `fixedFiles` are those of `changes`, as the fix leaves them. */
  constructor(
    private readonly changes: readonly Change[],
    fixedFiles: readonly TextFile[],
  ) {
    this.lines = tellingLines(changes);
    const telling = fixedFiles.filter((file) => tellingLines(changes.filter((one) => one.path === file.path)).length);
    this.fixed = new Map(telling.map((file) => [squash(file.text), file.path]));
  }

  see(file: TextFile, squashed: string): void {
    const change = this.changes.find((one) => one.path === file.path);
    if (change === undefined && holdsPatch(squashed, this.changes)) {
      this.copies.push(`${file.path} holds the fix as a patch`);
      return;
    }
    const original = change === undefined ? this.fixed.get(squashed) : undefined;
    // A new file may rightly be the twin of another, as each package's settings are.
    const isTwin = this.changes.some((one) => one.path === original && one.before === null && !isCode(one.path));
    if (original !== undefined && !isTwin) {
      this.copies.push(`${file.path} is ${original} as the fix leaves it`);
      return;
    }

    let held = this.lines.filter((line) => squashed.includes(line));
    if (held.length === 0) return;
    const isLikeFix = this.changes.some((one) => path.posix.extname(one.path) === path.posix.extname(file.path));
    let isInProse = !isLikeFix && !isCode(file.path);
    if (!isInProse) {
      const comments = squash(readSource(file).comments.replace(/^\s*(\/\/|#|\*)/gm, ''));
      const inComments = held.filter((line) => comments.includes(line));
      // The code of a file that the fix changes is what the agent is meant to read.
      isInProse = change !== undefined || inComments.length === held.length;
      if (isInProse) held = inComments;
    }
    this.holders.push({ file: file.path, held, isInProse });
  }

  remarks(prompt: string): Required<Remarks> {
    const isIdiom = (line: string): boolean =>
      this.holders.filter(({ held, isInProse }) => !isInProse && held.includes(line)).length >= IDIOM_FILES;
    const lines = this.lines.filter((line) => !isIdiom(line));
    const inPrompt = holdsPatch(squash(prompt), this.changes)
      ? { problems: ['the prompt holds the fix as a patch'], warnings: [] }
      : answerInPrompt(prompt, lines);
    const problems = [...inPrompt.problems, ...this.copies];
    const warnings = [...inPrompt.warnings];
    for (const { file, held: all, isInProse } of this.holders) {
      const held = all.filter((line) => lines.includes(line));
      if (held.length === 0 || held.length < lines.length / 2) continue;
      const isCopied = held.length >= (held.length === lines.length ? BEYOND_CHANCE : BEYOND_A_PATTERN);
      const isPlain = isInProse ? held.join('').length > SHORTEST_LINE : isCopied;
      const remarks = isPlain && held.length >= WHOLE * lines.length ? problems : warnings;
      remarks.push(`${file} holds ${describeShare(held.length, lines.length)}`);
    }
    return { problems, warnings };
  }
}
