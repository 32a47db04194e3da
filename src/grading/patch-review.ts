// What can be told from reading a patch.
import { StringDecoder } from 'node:string_decoder';
import { escapeRegExp } from '../common/text.js';
import type { TestSyntax } from '../ecosystems/ecosystem.js';
import { ECOSYSTEMS, mayHoldInlineTests } from '../ecosystems/ecosystems.js';
import { isCode, isProse, usesHashComments } from '../ecosystems/file-kinds.js';
import { type Change, countLines } from '../repo/changes.js';
import { isAnswerNo } from '../repo/git-process.js';
import type { GitStore } from '../repo/git-store.js';
import { matcherFor } from '../task/paths.js';
import type { Task } from '../task/task.js';

/** One pattern that matches this piece of test syntax in any language. */
function syntaxOf(kind: keyof TestSyntax): RegExp {
  return new RegExp(ECOSYSTEMS.flatMap(({ testSyntax }) => testSyntax?.[kind]?.source ?? []).join('|'), 'gm');
}

const DECLARATION = syntaxOf('declaration');
const ASSERTION = syntaxOf('assertion');
const DECLARED_OFF = syntaxOf('declaredOff');
/** A decorator with a definition right below it came with that definition. */
const SKIP_DECORATOR = new RegExp(
  `(?:${syntaxOf('skipDecorator').source}).*(\\n[ \\t]*(?:${syntaxOf('definition').source}))?`,
);
const SKIPS_OTHERS = syntaxOf('skipsOthers');
const SKIPS_FILE = syntaxOf('skipsFile');
const SKIPS_FROM_INSIDE = syntaxOf('skipsFromInside');
const GROUP = syntaxOf('group');

const HASH_COMMENT = /^[ \t]*#.*| # .*/gm;
const SLASH_COMMENT = /^[ \t]*(?:\/[/*]|\*(?![\w$[])).*| \/\/ .*/gm;
const commentIn = (file: string): RegExp => (usesHashComments(file) ? HASH_COMMENT : SLASH_COMMENT);

export const isLitter = matcherFor([
  '**/{.DS_Store,*.orig,*.rej,*.swp}',
  ...ECOSYSTEMS.flatMap(({ litter = [] }) => litter),
]);

export interface TestEdits {
  /** More tests or assertions than before. */
  addsTest: boolean;
  /** How existing tests were weakened, if they were. */
  weakening: string | null;
}

/** The matches outside comments, one at a time, since a patch may hold millions. */
function* matchesInCode(file: string, text: string, pattern: RegExp): Generator<RegExpMatchArray> {
  for (const match of text.matchAll(new RegExp(`(${commentIn(file).source})|${pattern.source}`, 'gm'))) {
    if (match[1] === undefined) yield match;
  }
}

function occurrences(file: string, text: string, pattern: RegExp): number {
  const matches = matchesInCode(file, text, pattern);
  let count = 0;
  while (!matches.next().done) count++;
  return count;
}

function growth({ path: file, added, removed }: Change, pattern: RegExp): number {
  return occurrences(file, added, pattern) - occurrences(file, removed, pattern);
}

/** Whether a test that was there before no longer runs. */
function switchesOff(change: Change): boolean {
  const { path: file, before, added, removed } = change;
  if (before === null) return false;
  const rewritesFirstLine = [DECLARATION, GROUP].some((pattern) => occurrences(file, removed, pattern) > 0);
  if (rewritesFirstLine && growth(change, DECLARED_OFF) > 0) return true;
  if (growth(change, SKIPS_OTHERS) > 0) return true;
  if (added.search(SKIPS_FILE) !== -1 && removed.search(SKIPS_FILE) === -1) return true;
  if (growth(change, SKIPS_FROM_INSIDE) > Math.max(0, growth(change, DECLARATION))) return true;
  let loneDecorators = -occurrences(file, removed, SKIP_DECORATOR);
  for (const [, , definition] of matchesInCode(file, added, SKIP_DECORATOR)) if (!definition) loneDecorators++;
  return loneDecorators > 0;
}

/** The first file that loses a test or an assertion, with none moved elsewhere or written in its place. */
function findShrunk(
  testFiles: readonly Change[],
  destinations: readonly Change[],
  patterns: readonly RegExp[],
): Change | undefined {
  const linesOf = (text: string): string[] => text.split('\n').map((line) => line.trim());
  // Removed lines are as few as the task's own tests have. Added ones are the agent's, and are never all held at once.
  const timesAdded = new Map(testFiles.flatMap(({ removed }) => linesOf(removed)).map((line) => [line, 0]));
  for (const { added } of timesAdded.size > 1 ? destinations : []) {
    for (const [text] of added.matchAll(/\S.*/g)) {
      const line = text.trimEnd();
      const times = timesAdded.get(line);
      if (times !== undefined) timesAdded.set(line, times + 1);
    }
  }
  return testFiles.find(({ path: file, added, removed }) => {
    const lost = linesOf(removed).filter((line) => {
      const times = timesAdded.get(line) ?? 0;
      timesAdded.set(line, times - 1);
      return times <= 0;
    });
    return patterns.some((pattern) => {
      const count = occurrences(file, lost.join('\n'), pattern);
      return count > 0 && count > occurrences(file, added, pattern);
    });
  });
}

export function readTestEdits(task: Task, changes: readonly Change[]): TestEdits {
  const tests = changes.filter(({ path: file }) => (task.isTestPath(file) || mayHoldInlineTests(file)) && isCode(file));
  const testFiles = tests.filter(({ path: file }) => task.isTestPath(file));
  const grows = (among: readonly Change[], pattern: RegExp): boolean =>
    among.reduce((sum, change) => sum + growth(change, pattern), 0) > 0;
  const addsTest = grows(tests, DECLARATION) || grows(testFiles, ASSERTION);

  const switchedOff = tests.find(switchesOff);
  if (switchedOff) return { addsTest, weakening: `switches off a test in ${switchedOff.path}` };
  // Outside a test file, an assertion may just as well be the code's own.
  const sources = tests.filter(({ path: file }) => !task.isTestPath(file));
  const shrunk = findShrunk(testFiles, tests, [DECLARATION, ASSERTION]) ?? findShrunk(sources, tests, [DECLARATION]);
  return { addsTest, weakening: shrunk ? `removes tests or assertions from ${shrunk.path}` : null };
}

export function linesOutsideTests(task: Task, changes: readonly Change[]): number {
  return changes
    .filter(({ path: file }) => !task.isTestPath(file) && !isLitter(file))
    .reduce((sum, { added, removed }) => sum + countLines(added) + countLines(removed), 0);
}

/** The files that the reference fix changes, apart from the tests and documents that come with it. */
export function filesOfFix({ solution, isTestPath }: Task): string[] {
  const files = solution?.changes.map((change) => change.path) ?? [];
  const own = files.filter((file) => !isTestPath(file) && !isProse(file));
  return own.length > 0 ? own : files;
}

export function pathsOutOfScope(task: Task, changes: readonly Change[]): string[] {
  const inScope = matcherFor(task.spec.scope);
  return changes.map((change) => change.path).filter((file) => !inScope(file) && !isLitter(file));
}

/** The public names that the code no longer has. A mention in a comment, a test or a document does not keep one. */
export async function missingPublicNames(task: Task, store: GitStore, commit: string): Promise<string[]> {
  const names = task.spec.publicNames;
  const missing = new Map(names.map((name) => [name, new RegExp(`(?<![\\w$])${escapeRegExp(name)}(?![\\w$])`)]));
  if (names.length === 0) return [];
  const search = ['grep', '-I', '-z', '-F', ...names.flatMap((name) => ['-e', name]), commit];
  const decoder = new StringDecoder();
  let rest = '';
  try {
    for await (const chunk of store.stream(search)) {
      const lines = (rest + decoder.write(chunk)).split('\n');
      rest = lines.pop()?.slice(0, 1e6) ?? '';
      for (const line of lines) {
        const [file = '', text = ''] = line.slice(commit.length + 1).split('\0');
        const definesNothing = task.isTestPath(file) || isProse(file) || /\.txt$/i.test(file);
        const code = definesNothing ? '' : text.replace(commentIn(file), '');
        for (const [name, pattern] of missing) if (pattern.test(code)) missing.delete(name);
      }
      if (missing.size === 0) break;
    }
  } catch (error) {
    if (!isAnswerNo(error)) throw error;
  }
  return [...missing.keys()];
}
