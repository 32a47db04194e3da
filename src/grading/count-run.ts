// One run of a suite, counted against its baseline.
import type { Task } from '../task/task.js';
import type { SuiteBaseline } from './baseline-schema.js';
import type { CountedRun } from './reruns.js';
import { hasUnhandledError } from './run-signs.js';
import { type SuiteName, type SuiteRun, filesOf } from './suite.js';
import { type Counts, addCounts, allPass, countTests, expectWholeSuite, failuresAround } from './tally.js';

/** What fails outside every test counts against a patch, if the reference fix makes the suite pass whole. */
function countWithFailuresAround(run: SuiteRun, { expected, exitsZero }: SuiteBaseline): Counts {
  const counts = countTests(expected, run.results);
  const isExplained = !allPass(counts.hidden) || !allPass(counts.regression);
  if (!exitsZero || isExplained) return counts;
  const unhandled = hasUnhandledError(run);
  const failedNames = [...failuresAround(expected, run.results), ...(unhandled ? ['an unhandled error'] : [])];
  return { ...counts, regression: addCounts(counts.regression, { passed: 0, total: failedNames.length, failedNames }) };
}

function countWholeSuite(task: Task, suite: SuiteName, run: SuiteRun, before: SuiteRun['results']): Counts {
  // node:test reports a file that exits before its tests as one passed test.
  const files = filesOf(task, suite).map((file) => file.path);
  const wasFileTest = (name: string): boolean => before.some((test) => test.name === name);
  const results = run.results.map((test) =>
    files.some((file) => test.name.endsWith(file)) && !wasFileTest(test.name) ? { ...test, passed: false } : test,
  );
  return countTests(expectWholeSuite(before, results), results);
}

export function countRun(task: Task, suite: SuiteName, run: SuiteRun, baseline: SuiteBaseline): CountedRun {
  const { unchecked } = baseline;
  const counts = unchecked ? countWholeSuite(task, suite, run, unchecked) : countWithFailuresAround(run, baseline);
  return { run, counts, failures: new Set([...counts.hidden.failedNames, ...counts.regression.failedNames]) };
}
