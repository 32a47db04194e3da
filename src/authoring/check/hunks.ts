// Whether the tests need every part of the reference fix.
import { plural } from '../../common/text.js';
import { isLockFile, isProse } from '../../ecosystems/file-kinds.js';
import { readSource } from '../../ecosystems/source-text.js';
import { type SuiteName, runSuite } from '../../grading/suite.js';
import { allPass, countTests } from '../../grading/tally.js';
import { Verifier } from '../../grading/verifier.js';
import type { VerifyOptions } from '../../grading/verify.js';
import type { Change } from '../../repo/changes.js';
import { type TreeEdit, type GitStore, LINK_MODE } from '../../repo/git-store.js';
import type { Fix } from '../../task/patches.js';
import { testChangesIn } from '../../task/task.js';
import { evenSample } from '../even-sample.js';
import { type CheckResult, findingOf, skipped } from './finding.js';
import { squash } from './source-text.js';

/** Telling a comment from code takes a pass over the whole file, for each hunk. */
const MOST_HUNKS_READ = 100;

export interface Hunk {
  /** The file, and the first line that changes in it. */
  place: string;
  /** Takes this hunk alone out of the fixed repo. */
  undo: () => TreeEdit;
}

/** The hunks of one file's change, as `git diff` cuts them, but for those that change only comments or layout. */
export async function hunksOf(store: GitStore, { path: file, before, after }: Change): Promise<Hunk[]> {
  const whole = [{ place: file, undo: (): TreeEdit => (before ? { put: [before] } : { remove: [file] }) }];
  if (before === null || after === null || before.mode === LINK_MODE || after.mode === LINK_MODE) return whole;
  const diff = (await store.run(['diff', '--no-ext-diff', '--no-textconv', before.blob, after.blob])).toString(
    'latin1',
  );
  const headers = [...diff.matchAll(/(?<=\n)@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/g)];
  if (headers.length === 0) return whole;

  // Latin-1 keeps every byte as it is.
  const linesOf = async (blob: string): Promise<string[]> =>
    (await store.read(blob)).toString('latin1').match(/[^\n]*\n|[^\n]+/g) ?? [];
  const old = await linesOf(before.blob);
  const fixed = await linesOf(after.blob);
  const meaning = (lines: readonly string[]): string => {
    const { bare } = readSource({ path: file, text: lines.join('') });
    return /\.(pyi?|ya?ml)$/.test(file) ? bare.replace(/\s+$/gm, '') : squash(bare);
  };
  const fixedMeaning = meaning(fixed);
  return headers.flatMap(([, oldStart, oldCount = '1', newStart, newCount = '1']) => {
    const from = Math.max(0, Number(oldStart) - 1);
    const to = Math.max(0, Number(newStart) - 1);
    const original = old.slice(from, from + Number(oldCount));
    const without = (): string[] => [...fixed.slice(0, to), ...original, ...fixed.slice(to + Number(newCount))];
    if (headers.length <= MOST_HUNKS_READ && meaning(without()) === fixedMeaning) return [];
    const firstChange = original.findIndex((line, at) => line !== fixed[to + at]);
    const line = from + 1 + (firstChange === -1 ? original.length : firstChange);
    const undo = (): TreeEdit => ({ put: [{ ...after, blob: Buffer.from(without().join(''), 'latin1') }] });
    return { place: `${file}:${line}`, undo };
  });
}

/** Runs the suites on the reference fix less one hunk, for up to `most` hunks. */
export async function checkHunks(options: VerifyOptions, fix: Fix, most: number): Promise<CheckResult> {
  const { task, baseline, spec, store, signal } = options;
  if (most === 0) return skipped('hunks', 'not asked for');
  const outsideTests = fix.changes.filter(({ path: file }) => !task.isTestPath(file));
  const hunks: Hunk[] = [];
  for (const change of outsideTests)
    if (!isProse(change.path) && !isLockFile(change.path)) hunks.push(...(await hunksOf(store, change)));
  // A fix without its only hunk is the empty patch, which has its own check.
  if (hunks.length <= 1) return findingOf('hunks', 'the fix has no second hunk of code');

  const tried = evenSample(hunks, most);
  const spare: string[] = [];
  const verifier = new Verifier(spec, task, store, signal);
  try {
    for (const { place, undo } of tried) {
      const subject = { commit: await store.commit(fix.commit, undo), undo: testChangesIn(task, fix.changes) };
      const passes = async (suite: SuiteName): Promise<boolean> => {
        const known = baseline[suite];
        if (known === null) return true;
        const { results } = await runSuite(verifier, suite, subject, { timeoutMs: known.timeoutMs });
        const { hidden, regression } = countTests(known.expected, results);
        return allPass(hidden) && allPass(regression);
      };
      if ((await passes('hidden')) && (await passes('public'))) spare.push(place);
    }
  } finally {
    await verifier.close();
  }
  const count = tried.length < hunks.length ? `${tried.length} tried of ${hunks.length}` : plural(hunks.length, 'hunk');
  return findingOf('hunks', `the tests fail with any one hunk of the fix removed (${count})`, {
    warnings: spare.map((place) => `the hidden tests still pass without the hunk at ${place}`),
  });
}
