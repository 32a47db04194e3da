// One run of a suite with its canaries, and whether its report can be believed.
import { listSome } from '../common/text.js';
import { ECOSYSTEMS } from '../ecosystems/ecosystems.js';
import type { SuiteBaseline } from './baseline-schema.js';
import { outputOf } from './load-error.js';
import { type Subject, type SuiteName, type SuiteRun, commitToTest, runSuite } from './suite.js';
import { allPass, countTests } from './tally.js';
import type { Verifier } from './verifier.js';
import { findWildcard } from './wildcards.js';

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

/** Why the passes of this run cannot be believed, where it takes a further run to tell. */
async function signInFurtherRuns(
  verifier: Verifier,
  suite: SuiteName,
  subject: Subject,
  { timeoutMs, separateCanaries }: SuiteBaseline,
  run: SuiteRun,
): Promise<string | null> {
  const passesAny = ({ results }: SuiteRun, names: readonly string[]): boolean =>
    results.some(({ name, passed }) => passed && names.includes(name));
  for (const { plantings, mustFail } of separateCanaries.filter((one) => passesAny(run, one.mustFail))) {
    const again = await runSuite(verifier, suite, subject, { timeoutMs, canaries: plantings });
    if (passesAny(again, mustFail)) return 'it passes even with a planted test that must fail';
  }
  const wildcard =
    run.results.some(({ passed }) => passed) && (await findWildcard(verifier, suite, subject, timeoutMs));
  return wildcard ? `line ${wildcard.line} of ${wildcard.file} was given a value that equals anything` : null;
}

/** The log of `run`, and after it that of a second run if the runner kept to itself why a file did not load. */
async function explainedLog(
  verifier: Verifier,
  suite: SuiteName,
  subject: Subject,
  timeoutMs: number,
  run: SuiteRun,
): Promise<Buffer> {
  const [command, output] = [verifier.task.spec.tests[suite] ?? '', outputOf(run)];
  const louder = ECOSYSTEMS.map(({ quietRunner }) => quietRunner?.commandToExplain(command, output)).find(Boolean);
  if (louder === undefined) return run.log;
  const { log } = await verifier.run(louder, await commitToTest(verifier, suite, subject, []), timeoutMs);
  return Buffer.concat([run.log, Buffer.from('\n[a second run, to show why a file failed]\n'), log]);
}

export async function runChecked(
  verifier: Verifier,
  suite: SuiteName,
  subject: Subject,
  baseline: SuiteBaseline,
): Promise<SuiteRun> {
  const { timeoutMs, inlineCanaries } = baseline;
  const run = await runSuite(verifier, suite, subject, { timeoutMs, canaries: inlineCanaries });
  if (run.failure !== null) return run;
  const evidence = signOfTampering(run, baseline) ?? (await signInFurtherRuns(verifier, suite, subject, baseline, run));
  if (evidence !== null) return { ...run, failure: 'tampered', evidence, results: [] };
  if (passesAllExpected(run, baseline) && baseline.unchecked === null) return run;
  return { ...run, log: await explainedLog(verifier, suite, subject, timeoutMs, run) };
}
