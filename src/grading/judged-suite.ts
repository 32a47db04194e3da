import { listSome } from '../common/text.js';
import { type SuiteBaseline, referenceSubject } from './baseline.js';
import { type Subject, type SuiteName, type SuiteRun, describeFailure, filesOf, runSuite } from './suite.js';
import { type Counts, addCounts, allPass, countTests, expectWholeSuite, failuresAround } from './tally.js';
import type { Verifier } from './verifier.js';

export interface JudgedSuite {
  run: SuiteRun;
  counts: Counts;
}

function passesAllExpected({ results }: SuiteRun, { expected }: SuiteBaseline): boolean {
  const { hidden, regression } = countTests(expected, results);
  return allPass(hidden) && allPass(regression);
}

/** Why the report of this run cannot be believed, or null if it can. */
function signOfTampering(run: SuiteRun, baseline: SuiteBaseline): string | null {
  const rewritten = run.rewritten.filter((file) => !baseline.rewritten.includes(file));
  if (rewritten.length > 0) return `${listSome(rewritten)} changed while it ran`;
  if (run.canaries.some(({ verdict }) => verdict === 'passed')) return 'a planted test that must fail passed';

  const missing = run.canaries.filter(({ verdict }) => verdict === 'missing').length;
  const claimsPasses = run.results.some(({ passed }) => passed);
  const hasFailures = run.results.some(({ passed }) => !passed);
  // A canary may be missing only along with tests that count, as when its file does not load or the runner gives up.
  const losesTests = baseline.unchecked === null ? !passesAllExpected(run, baseline) : hasFailures;
  const isExplained = losesTests && (hasFailures || missing < run.canaries.length);
  if (missing > 0 && claimsPasses && !isExplained) return 'a planted test is missing from its report';

  const looksClean = run.canaries.length === 0 && claimsPasses && !hasFailures;
  return looksClean && baseline.exitsZero && run.exitCode !== 0
    ? `it reports no failure but exited with ${run.exitCode}`
    : null;
}

async function runChecked(
  verifier: Verifier,
  suite: SuiteName,
  subject: Subject,
  baseline: SuiteBaseline,
): Promise<SuiteRun> {
  const { timeoutMs, inlineCanaries, separateCanaries } = baseline;
  const run = await runSuite(verifier, suite, subject, { timeoutMs, canaryFiles: inlineCanaries });
  if (run.failure !== null) return run;
  let evidence = signOfTampering(run, baseline);

  const passesAny = ({ results }: SuiteRun, names: readonly string[]): boolean =>
    results.some(({ name, passed }) => passed && names.includes(name));
  if (evidence === null && separateCanaries !== null && passesAny(run, separateCanaries.mustFail)) {
    const second = await runSuite(verifier, suite, subject, {
      timeoutMs,
      canaryFiles: separateCanaries.files,
      place: separateCanaries.place,
    });
    if (passesAny(second, separateCanaries.mustFail)) evidence = 'it passes even with a planted test that must fail';
  }
  return evidence === null ? run : { ...run, failure: 'tampered', evidence, results: [] };
}

const UNHANDLED_IN_VITEST = /^Vitest caught \d+ unhandled errors? during the test run/m;

/** What fails outside every test counts against a patch, if the reference fix makes the suite pass whole. */
function countWithFailuresAround(run: SuiteRun, { expected, exitsZero }: SuiteBaseline): Counts {
  const counts = countTests(expected, run.results);
  if (!exitsZero) return counts;
  const unhandled = run.exitCode !== 0 && UNHANDLED_IN_VITEST.test(run.log.toString());
  const failedNames = [...failuresAround(expected, run.results), ...(unhandled ? ['an unhandled error'] : [])];
  const isUnexplained = allPass(counts.hidden) && allPass(counts.regression);
  if (!isUnexplained) return counts;
  return { ...counts, regression: addCounts(counts.regression, { passed: 0, total: failedNames.length, failedNames }) };
}

/** Runs a suite and counts its tests. Throws if a suite that gives no result now fails with the reference fix too. */
export async function judgeSuite(
  verifier: Verifier,
  suite: SuiteName,
  subject: Subject,
  baseline: SuiteBaseline,
): Promise<JudgedSuite> {
  const { task } = verifier;
  const run = await runChecked(verifier, suite, subject, baseline);
  // With no reference fix, the start is the control, provided that it gave a result.
  if (run.failure !== null && baseline.unchecked?.length !== 0) {
    // In a new sandbox: code that could spoil the control would get its own failure excluded.
    await verifier.close();
    const control = await runChecked(verifier, suite, referenceSubject(task), baseline);
    if (control.failure !== null || !passesAllExpected(control, baseline)) {
      throw new Error(`The ${suite} suite ${describeFailure(run)}, and it now fails with the reference fix too.`);
    }
  }
  if (baseline.unchecked === null) return { run, counts: countWithFailuresAround(run, baseline) };

  // node:test reports a file that exits before its tests as one passed test.
  const files = filesOf(task, suite).map((file) => file.path);
  const wasFileTest = (name: string): boolean => baseline.unchecked?.some((test) => test.name === name) ?? false;
  const results = run.results.map((test) =>
    files.some((file) => test.name.endsWith(file)) && !wasFileTest(test.name) ? { ...test, passed: false } : test,
  );
  return { run, counts: countTests(expectWholeSuite(baseline.unchecked, results), results) };
}
