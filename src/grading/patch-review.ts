// What can be told from reading a patch.
import { escapeRegExp } from '../common/text.js';
import { type Change, countLines } from '../repo/changes.js';
import { GitError, type GitStore } from '../repo/git-store.js';
import { type Task, matcherFor } from '../task/task.js';

const DECLARATION =
  /(?<![\w.])(?:test|it)(?:\.each\b|\s*\(\s*['"`])|\bdef test|\bfunc Test[A-Z_]|#\[(?:\w+::)?test\]|@Test\b/g;
const ASSERTION =
  /\bassert(?:\.\w+|[A-Z_]\w*)?!?\s*\(|^[ \t]*assert\s|\bexpect\s*\(|\bt\.(?:Error|Fatal)f?\(|\bpytest\.raises\(/gm;
const SWITCHED_OFF =
  /\b(?:test|it|describe|suite|t)\.(?:skip|only|todo)\b|\bx(?:it|test|describe)\(|\{\s*(?:skip|todo):\s*(?!false)|@(?:unittest\.)?(?:skip|expectedFailure)|\bmark\.(?:skip|xfail)|\bskipTest\(|\bt\.Skip|#\[ignore|@Disabled/g;
const COMMENT_LINE = /^[ \t]*(?:\/\/|\/?\*|#(?!\[)).*/gm;

export const isLitter = matcherFor([
  '**/{__pycache__,.pytest_cache,.mypy_cache,.DS_Store}',
  '**/*.{pyc,pyo,orig,rej,swp}',
]);
const isProse = (file: string): boolean => /\.(md|rst|txt|adoc)$/i.test(file);

export interface TestEdits {
  /** More tests or assertions than before. */
  addsTest: boolean;
  /** How existing tests were weakened, if they were. */
  weakening: string | null;
}

function occurrences(text: string, pattern: RegExp): number {
  let count = 0;
  for (const matches = text.replace(COMMENT_LINE, '').matchAll(pattern); !matches.next().done;) count++;
  return count;
}

export function readTestEdits(task: Task, changes: readonly Change[]): TestEdits {
  // Rust keeps its tests beside the code.
  const tests = changes.filter(
    ({ path: file }) => (task.isTestPath(file) || file.endsWith('.rs')) && !isProse(file) && !isLitter(file),
  );
  const growth = (pattern: RegExp, among: readonly Change[] = tests): number =>
    among.reduce((sum, { added, removed }) => sum + occurrences(added, pattern) - occurrences(removed, pattern), 0);
  const testFiles = tests.filter(({ path: file }) => task.isTestPath(file));
  const [declarations, assertions] = [growth(DECLARATION), growth(ASSERTION, testFiles)];

  // A test counts as removed unless its first line is added somewhere too, or a renamed one takes its place.
  const addedLines = new Set(
    tests.flatMap(({ added }) => (added.length < 1e6 ? added.split('\n') : [])).map((line) => line.trim()),
  );
  const shrunk = testFiles.find(({ added, removed }) => {
    const lost = removed
      .split('\n')
      .filter((line) => !addedLines.has(line.trim()))
      .join('\n');
    return [DECLARATION, ASSERTION].some((pattern) => occurrences(lost, pattern) > occurrences(added, pattern));
  });
  const switchedOff = testFiles.find((change) => change.before !== null && growth(SWITCHED_OFF, [change]) > 0);
  return {
    addsTest: declarations > 0 || assertions > 0,
    weakening: switchedOff
      ? `switches off a test in ${switchedOff.path}`
      : shrunk
        ? `removes tests or assertions from ${shrunk.path}`
        : null,
  };
}

export function linesOutsideTests(task: Task, changes: readonly Change[]): number {
  return changes
    .filter(({ path: file }) => !task.isTestPath(file) && !isLitter(file))
    .reduce((sum, { added, removed }) => sum + countLines(added) + countLines(removed), 0);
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
  let rest = '';
  try {
    for await (const chunk of store.stream(search)) {
      const lines = (rest + chunk.toString()).split('\n');
      rest = lines.pop()?.slice(0, 1e6) ?? '';
      for (const line of lines) {
        const [file = '', text = ''] = line.slice(commit.length + 1).split('\0');
        const code =
          task.isTestPath(file) || isProse(file) ? '' : text.replace(COMMENT_LINE, '').replace(/\s(\/\/|#)\s.*/, '');
        for (const [name, pattern] of missing) if (pattern.test(code)) missing.delete(name);
      }
      if (missing.size === 0) break;
    }
  } catch (error) {
    // That is how git grep says "no match".
    if (!(error instanceof GitError && error.exitCode === 1)) throw error;
  }
  return [...missing.keys()];
}
