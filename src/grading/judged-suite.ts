import { type SuiteBaseline, referenceSubject } from './baseline.js';
import { passesAllExpected, runChecked } from './checked-run.js';
import { type Subject, type SuiteName, type SuiteRun, describeFailure, filesOf } from './suite.js';
import { type Counts, addCounts, allPass, countTests, expectWholeSuite, failuresAround } from './tally.js';
import type { Verifier } from './verifier.js';

export interface JudgedSuite {
  run: SuiteRun;
  counts: Counts;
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
