// The public baseline of a task whose hidden tests were taken out of a suite that has been measured whole.
import type { SuiteBaseline } from './baseline-schema.js';
import { failedIn, hasUnhandledError } from './run-signs.js';
import { type Subject, runSuite } from './suite.js';
import { type ExpectedTest, expectTests } from './tally.js';
import type { VerifierPool } from './verifier-pool.js';
import type { Verifier } from './verifier.js';

export interface WholeSuite {
  baseline: SuiteBaseline;
  /** Runs what is left of the hidden suite's files. Null if nothing is. */
  command: string | null;
  builds: VerifierPool | undefined;
}

const passesOf = (tests: readonly ExpectedTest[]): Map<string, number> =>
  new Map(tests.map(({ name, hidden, regression }) => [name, hidden + regression]));

/**
 * With the reference fix, the task differs from the whole only in its hidden files. So only those are run again, and
 * the tests that they have lost are struck off. Null if anything else has changed in them.
 */
export async function trimSuite(
  verifier: Verifier,
  reference: Subject,
  { baseline, command, builds }: WholeSuite,
  hidden: SuiteBaseline,
): Promise<SuiteBaseline | null> {
  if (baseline.separateCanaries.length > 0) return null;
  const canaries = baseline.inlineCanaries.filter(({ file }) => hidden.inlineCanaries.some((one) => one.file === file));
  // Should the reused build not fit, tests fail, and the suite is measured whole.
  const options = { timeoutMs: baseline.timeoutMs, canaries, builds };
  const run = command === null ? null : await runSuite(verifier, 'public', reference, { ...options, command });
  const [before, after] = [passesOf(hidden.expected), passesOf(expectTests(null, run?.results ?? []))];
  const isAsBefore =
    run === null ||
    (run.failure === null &&
      !hasUnhandledError(run) &&
      run.canaries.every(({ verdict }) => verdict === 'failed') &&
      failedIn(run).every((name) => before.get(name) === 0) &&
      [...after].every(([name, passes]) => passes <= (before.get(name) ?? 0)));
  if (!isAsBefore) return null;
  const expected = baseline.expected.flatMap((test) => {
    const regression = Math.max(0, test.regression - (before.get(test.name) ?? 0) + (after.get(test.name) ?? 0));
    return regression + test.excused > 0 ? { ...test, regression } : [];
  });
  return { ...baseline, expected };
}
