// One run of a suite with its canaries, and whether its report can be believed.
import { listSome } from '../common/text.js';
import type { SuiteBaseline } from './baseline-schema.js';
import { type Subject, type SuiteName, type SuiteRun, runSuite } from './suite.js';
import { allPass, countTests } from './tally.js';
import type { Verifier } from './verifier.js';

export function passesAllExpected({ results }: SuiteRun, { expected }: SuiteBaseline): boolean {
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

export async function runChecked(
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
