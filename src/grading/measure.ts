// Runs a task's suites on the starting repo and with the reference fix, to learn what a patch must pass.
import type { Once } from '../common/once.js';
import { listSome } from '../common/text.js';
import type { TestResult } from '../ecosystems/reports/report.js';
import { describeStops } from '../sandbox/services/service.js';
import { type Task, testChangesIn } from '../task/task.js';
import type { Measured, SuiteBaseline } from './baseline-schema.js';
import { type CanaryPlan, type Foreseen, calibrate, calibrateAtOnce, plantsAny } from './calibrate.js';
import { failedIn, hitTimeLimit, wordsOf } from './run-signs.js';
import {
  type Subject,
  type SuiteName,
  type SuiteRun,
  commitToTest,
  describeFailure,
  filesOf,
  runSuite,
} from './suite.js';
import { type ExpectedTest, bestOf, expectTests } from './tally.js';
import { TaskFault } from './task-fault.js';
import { type WholeSuite, trimSuite } from './trimmed-suite.js';
import type { VerifierPool } from './verifier-pool.js';
import type { Verifier } from './verifier.js';

const FIRST_RUN_TIMEOUT_MS = 30 * 60_000;
const SHORTEST_TIMEOUT_MS = 30_000;
/** A test is dropped only if it fails this often with the reference fix. */
const SIGHTINGS_TO_DROP = 3;
/** An unstable test tells a fix from none only if the starting repo fails it this often in a row. */
const SIGHTINGS_AT_START = 6;

/** What trials have shown of a suite since it was last measured. */
export interface Experience {
  unstable: readonly string[];
  /** Of a run with the reference fix. */
  results: readonly TestResult[];
  /** What the search that made the task saw. A run that agrees with it need not be repeated. */
  foreseen?: Foreseen & { failingAtStart: readonly string[] };
  /** Tasks that run the same command on the same files share what it does with their reference fixes. */
  shared?: Once<Reference>;
  /** Sandboxes whose build the starting repo can reuse, since its fix changes only the bodies of functions. */
  builds?: VerifierPool | undefined;
  /** For a public suite. */
  whole?: WholeSuite;
}

export type Experiences = Partial<Record<SuiteName, Experience>>;

/** The reference fix, handed over as any patch is. With none, the starting repo. */
export function referenceSubject(task: Task): Subject {
  const { solution } = task;
  return solution
    ? { commit: solution.commit, undo: testChangesIn(task, solution.changes) }
    : { commit: task.repo.commit, undo: [] };
}

const firstTimeoutOf = (task: Task): number => task.spec.tests.timeout ?? FIRST_RUN_TIMEOUT_MS;
/** A fair patch may change a setting for which all is compiled anew, so the time that a warm cache saves counts too. */
function timeoutFor({ task, spec }: Verifier, wallMs: number): number {
  const coldMs = spec.dependencies?.warm?.reduce((sum, cache) => sum + cache.coldMs, 0) ?? 0;
  return task.spec.tests.timeout ?? Math.max(SHORTEST_TIMEOUT_MS, Math.round(10 * wallMs + 3 * coldMs));
}

const passesIn = ({ results }: SuiteRun): number => results.filter(({ passed }) => passed).length;

function assertRan(task: Task, suite: SuiteName, run: SuiteRun): void {
  if (run.failure === 'build_failed') {
    // With no build that is known to work, a failing one could not be blamed on a patch.
    const problem = `its build fails ${task.solution ? 'with the reference fix' : 'on the starting repo, and there is no reference fix'}`;
    const cure = `Check "build" in task.yaml. It runs offline, with the ${suite} tests in place.`;
    throw new TaskFault(task, problem, cure, run);
  }
  if (run.failure === null || (suite === 'hidden' && task.solution === null)) return;
  const problem = `${task.solution ? 'with the reference fix, ' : ''}its ${suite} suite ${describeFailure(run)}`;
  const cure = `Check tests.${suite}, tests.format and tests.timeout in task.yaml. The report goes to the file $TRIALBOX_REPORT.`;
  throw new TaskFault(task, problem, cure, run);
}

export interface Reference extends CanaryPlan, Pick<SuiteBaseline, 'unstable' | 'wallMs' | 'timeoutMs'> {
  /** The run that passed most, with every test as passed that passed in any. */
  run: SuiteRun;
  /** Tests that one run has and the next lacks. */
  renamed: string[];
}

async function measureReference(verifier: Verifier, suite: SuiteName, known: Experience): Promise<Reference> {
  const { task } = verifier;
  const subject = referenceSubject(task);
  const timeoutAfter = ({ wallMs }: SuiteRun): number =>
    Math.min(timeoutFor(verifier, wallMs), Math.max(firstTimeoutOf(task), FIRST_RUN_TIMEOUT_MS));
  const agreed =
    known.foreseen && (await calibrateAtOnce(verifier, suite, subject, known.foreseen, firstTimeoutOf(task)));
  if (agreed)
    return { ...agreed, unstable: [], renamed: [], wallMs: agreed.run.wallMs, timeoutMs: timeoutAfter(agreed.run) };

  const first = await runSuite(verifier, suite, subject, { timeoutMs: firstTimeoutOf(task) });
  assertRan(task, suite, first);
  const timeoutMs = timeoutAfter(first);
  const runs = [first];
  const runAgain = async (): Promise<void> => void runs.push(await runSuite(verifier, suite, subject, { timeoutMs }));
  const combine = (): Omit<Reference, keyof CanaryPlan> => {
    const whole = runs.filter(({ failure }) => failure === null);
    const [best = first] = whole.toSorted((a, b) => passesIn(b) - passesIn(a));
    const { results, wavering, renamed } = bestOf(
      best.results,
      whole.map((run) => run.results),
      known.results,
    );
    const unstable = [...new Set([...known.unstable, ...wavering, ...renamed])];
    const wallMs = Math.min(best.wallMs, ...whole.map((run) => run.wallMs));
    return { run: { ...best, results }, unstable, renamed, wallMs, timeoutMs };
  };
  const isMeantToFail = suite === 'hidden' && task.solution === null;
  const isSurprise = (name: string): boolean => !known.foreseen?.mayFail(name);
  while (!isMeantToFail && runs.length < SIGHTINGS_TO_DROP && failedIn(combine().run).some(isSurprise))
    await runAgain();

  const plan = await calibrate(verifier, suite, subject, combine().run, timeoutMs);
  if (plantsAny(plan) || runs.length > 1 || first.results.length < 2) return { ...combine(), ...plan };
  // Tests whose names change look like tests that a canary disturbs.
  await runAgain();
  const again = combine();
  return {
    ...again,
    ...(again.renamed.length > 0 ? await calibrate(verifier, suite, subject, again.run, timeoutMs) : plan),
  };
}

/** Dropping such a test would let half a fix through. */
function assertNoneLost(task: Task, { run, renamed }: Reference): void {
  if (renamed.length > 0) {
    const problem = `the names of its hidden tests change from run to run: ${listSome(renamed)}`;
    throw new TaskFault(task, problem, 'Take times, ids and random values out of their names.');
  }
  if (task.solution === null) return;
  const stops = describeStops(run.services);
  if (stops !== null && failedIn(run).length > 0) {
    const problem = `with the reference fix, ${stops}, and a hidden test fails: ${listSome(failedIn(run))}`;
    throw new TaskFault(task, problem, 'Check "services" in task.yaml. If one ran out of memory, give it more.', run);
  }
  if (!hitTimeLimit(run)) return;
  const problem = `with the reference fix, a hidden test runs into its time limit: ${listSome(failedIn(run))}`;
  throw new TaskFault(task, problem, 'Try again when this host is less busy, or raise the limit.', run);
}

const isHidden = ({ hidden }: ExpectedTest): boolean => hidden > 0;

/** What the hidden suite does with no fix. */
async function measureStart(
  verifier: Verifier,
  reference: Reference,
  known: Experience | undefined,
): Promise<Pick<SuiteBaseline, 'expected' | 'start'>> {
  const { task } = verifier;
  const { run: after, timeoutMs, inlineCanaries: canaries } = reference;
  const failedBefore = new Set(known?.foreseen?.failingAtStart);
  const runOnce = (builds?: VerifierPool): Promise<SuiteRun> =>
    runSuite(verifier, 'hidden', { commit: task.repo.commit, undo: [] }, { timeoutMs, canaries, builds });
  // What runs on an earlier build is believed only if it loses the very tests that the search saw fail.
  const isAsSeen = ({ results }: SuiteRun): boolean => {
    const lost = expectTests(results, after.results).filter(isHidden);
    return lost.length > 0 && lost.every(({ name }) => failedBefore.has(name));
  };
  const quick = known?.builds && (await runOnce(known.builds));
  const before = quick?.failure === null && isAsSeen(quick) ? quick : await runOnce();
  const unstable = new Set(reference.unstable);
  let expected = expectTests(before.results, after.results);
  const withAnotherRun = async (): Promise<ExpectedTest[]> => {
    const again = expectTests((await runOnce()).results, after.results);
    return expected.map((test, at) => (again[at] && again[at].hidden < test.hidden ? again[at] : test));
  };
  // A failure like the start's is believed at once, so a regression test must not get among those by one bad run.
  if (failedIn(before).length > 1 && !failedIn(before).every((name) => failedBefore.has(name))) {
    const twice = await withAnotherRun();
    // The bug may be a race, which no test shows every time.
    if (twice.some(isHidden)) expected = twice;
  }
  for (let runs = 1; runs < SIGHTINGS_AT_START; runs++) {
    if (!expected.some((test) => isHidden(test) && unstable.has(test.name))) break;
    expected = await withAnotherRun();
  }
  if (!expected.some(isHidden)) {
    const problem = 'no hidden test fails on the starting repo and passes with the reference fix';
    const cure = 'Add a hidden test that only the fix passes, or mend solution.patch.';
    throw new TaskFault(task, problem, cure, after.results.some(({ passed }) => !passed) ? after : undefined);
  }
  const [failing, passing] = [wordsOf(before), new Set(wordsOf(after))];
  const words = [...new Set([...failing, ...passing])];
  const passed = new Set(expected.filter((test) => !isHidden(test) && test.excused === 0).map(({ name }) => name));
  const failed = failedIn(before).filter((name) => !passed.has(name));
  return { expected, start: words.length > passing.size ? { failed, words } : null };
}

async function sharedReference(verifier: Verifier, suite: SuiteName, known: Experience): Promise<Reference> {
  const { task, store, spec } = verifier;
  const measureOwn = (): Promise<Reference> => measureReference(verifier, suite, known);
  if (!known.shared) return measureOwn();
  const commit = await commitToTest(verifier, suite, referenceSubject(task), []);
  const tree = String(await store.run(['rev-parse', `${commit}^{tree}`]));
  const facts = [tree, filesOf(task, suite), task.spec.tests, spec.dependencies?.id];
  return known.shared.of(JSON.stringify(facts), measureOwn);
}

export async function measureSuite(verifier: Verifier, suite: SuiteName, known?: Experience): Promise<SuiteBaseline> {
  const { task } = verifier;
  const reference = await sharedReference(verifier, suite, known ?? { unstable: [], results: [] });
  const { run, ...facts } = reference;
  const isUnchecked = suite === 'hidden' && task.solution === null;
  if (suite === 'hidden') assertNoneLost(task, reference);
  if (isUnchecked && run.results.length > 0 && run.results.every(({ passed }) => passed))
    throw new TaskFault(
      task,
      'its hidden suite passes with no fix at all',
      'Add a hidden test that only a fix passes.',
    );
  return {
    ...facts,
    unchecked: isUnchecked ? run.results : null,
    exitsZero: isUnchecked || run.exitCode === 0,
    rewritten: run.rewritten,
    ...(suite === 'hidden' && !isUnchecked
      ? await measureStart(verifier, reference, known)
      : { expected: expectTests(null, run.results), start: null }),
  };
}

/** Throws a TaskFault if the task cannot tell a fix from none. */
export async function measure(verifier: Verifier, known: Experiences = {}): Promise<Measured> {
  const { task } = verifier;
  const { tests } = task.spec;
  const hidden = await measureSuite(verifier, 'hidden', known.hidden);
  const trimmed =
    known.public?.whole && (await trimSuite(verifier, referenceSubject(task), known.public.whole, hidden));
  const publicSuite =
    trimmed ?? (tests.public === undefined ? null : await measureSuite(verifier, 'public', known.public));
  const commit = task.solution?.commit ?? task.repo.commit;
  const lint = tests.lint === undefined ? null : await verifier.run(tests.lint, commit, firstTimeoutOf(task));
  const lintCounts = lint !== null && (task.solution === null || (lint.failure === null && lint.exitCode === 0));
  return { hidden, public: publicSuite, lintTimeoutMs: lintCounts ? timeoutFor(verifier, lint.wallMs) : null };
}
