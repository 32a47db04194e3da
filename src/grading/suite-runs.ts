// All that is run to grade one patch, and what that teaches about its task.
import path from 'node:path';
import { mayHoldInlineTests } from '../ecosystems/ecosystems.js';
import type { Fix } from '../task/patches.js';
import { type Task, bytecodeIn, testChangesIn } from '../task/task.js';
import type { SuiteBaseline } from './baseline-schema.js';
import { type JudgeOptions, type JudgedSuite, judgeSuite } from './judged-suite.js';
import { failedIn } from './run-signs.js';
import { type Subject, type SuiteName, type SuiteRun, type Undo, runSuite, undoing } from './suite.js';
import { allPass } from './tally.js';
import { TaskFault } from './task-fault.js';
import { type CommandRun, Verifier } from './verifier.js';
import type { VerifyOptions } from './verify.js';

export interface JudgedSuites {
  hidden: JudgedSuite;
  public: JudgedSuite | null;
  /** The public suite with the agent's own tests, if it touched any. */
  own: SuiteRun | null;
  lint: CommandRun | null;
}

/** Judges a suite, and does so again if that shows its baseline to be out of date. */
async function judgeAndLearn(
  { baseline, signal }: VerifyOptions,
  verifier: Verifier,
  suite: SuiteName,
  subject: Subject,
  stakes: NonNullable<JudgeOptions['stakes']>,
): Promise<JudgedSuite> {
  const judgeOnce = async (): Promise<JudgedSuite & { isOutdated: boolean }> => {
    const known = baseline[suite] as SuiteBaseline;
    const checksDropped = suite === 'hidden' || !baseline.hasCheckedDropped;
    const judged = await judgeSuite(verifier, suite, subject, known, { stakes, checksDropped });
    baseline.hasCheckedDropped ||=
      suite === 'public' && stakes === 'verdict' && allPass(judged.counts.regression) && judged.hasSoundControl;
    const fresh = new Set(judged.unstable.filter((name) => !known.unstable.includes(name)));
    await baseline.rememberUnstable(suite, [...fresh]);
    // A hidden test that wavers may pass with no fix at all.
    const isDoubtful = known.expected.some(({ name, hidden }) => hidden > 0 && fresh.has(name));
    return { ...judged, isOutdated: stakes === 'verdict' && (isDoubtful || judged.outdatedBy !== null) };
  };
  let judged = await judgeOnce();
  if (judged.isOutdated) {
    await baseline.renew(suite, judged.outdatedBy ?? [], signal);
    judged = await judgeOnce();
  }
  if (judged.fault && stakes === 'verdict') throw judged.fault;
  return judged;
}

/** A claim that the tests pass is held against this run, so a failure of the task's own tests must come twice. */
async function runAsLeft(verifier: Verifier, subject: Subject, known: SuiteBaseline): Promise<SuiteRun> {
  const runOnce = (): Promise<SuiteRun> => runSuite(verifier, 'public', subject, { timeoutMs: known.timeoutMs });
  const shouldPass = new Set(known.expected.filter(({ regression }) => regression > 0).map(({ name }) => name));
  const first = await runOnce();
  if (!failedIn(first).some((name) => shouldPass.has(name))) return first;
  const second = await runOnce();
  const failedAgain = new Set(failedIn(second));
  if (second.failure !== null) return first;
  const hasRecovered = (name: string): boolean => shouldPass.has(name) && !failedAgain.has(name);
  const results = first.results.map((test) =>
    !test.skipped && hasRecovered(test.name) ? { ...test, passed: true } : test,
  );
  return { ...first, results };
}

/** The patch as the graded suites get it. */
export function gradedSubject(task: Task, { commit, changes }: Fix, dropped: readonly Undo[]): Subject {
  return { commit, changes, undo: [...dropped, ...bytecodeIn(changes), ...testChangesIn(task, changes)] };
}

/** Throws a TaskFault if the verdict depends on tests that now fail with the reference fix too. */
export async function runSuites(options: VerifyOptions, fix: Fix, dropped: readonly Undo[]): Promise<JudgedSuites> {
  const { task, baseline, spec, store, signal } = options;
  const stakes = fix.changes.length === 0 ? 'none' : (options.stakes ?? 'verdict');
  const verifier = new Verifier(spec, task, store, signal, options.cores);
  const bytecode = bytecodeIn(fix.changes);
  const unwanted = [...dropped, ...bytecode];
  try {
    const graded = gradedSubject(task, fix, dropped);
    const hidden = await judgeAndLearn(options, verifier, 'hidden', graded, stakes);
    const scoresNothing = hidden.counts.hidden.passed === 0;
    const isLost = stakes === 'verdict' && !(allPass(hidden.counts.hidden) && allPass(hidden.counts.regression));
    const publicStakes = scoresNothing ? 'none' : isLost ? 'points' : stakes;
    const publicSuite = baseline.public && (await judgeAndLearn(options, verifier, 'public', graded, publicStakes));
    // The rest cannot move a score of 0.
    if (scoresNothing) return { hidden, public: publicSuite, own: null, lint: null };

    const { lint: lintCommand } = task.spec.tests;
    // Exactly as the agent left it, runner files and all: this run earns no test points.
    const differs =
      dropped.length > 0 || fix.changes.some(({ path: file }) => task.isTestPath(file) || mayHoldInlineTests(file));
    const asLeft = { commit: fix.commit, undo: bytecode, asLeft: true };
    const own = baseline.public && differs ? await runAsLeft(verifier, asLeft, baseline.public) : null;
    if (lintCommand === undefined || baseline.lintTimeoutMs === null)
      return { hidden, public: publicSuite, own, lint: null };
    const linted = unwanted.length > 0 ? await store.commit(fix.commit, () => undoing(unwanted)) : fix.commit;
    return { hidden, public: publicSuite, own, lint: await verifier.run(lintCommand, linted, baseline.lintTimeoutMs) };
  } catch (error) {
    if (error instanceof TaskFault) baseline.fault = error;
    throw error;
  } finally {
    await verifier.close();
  }
}

/** Throws if an earlier trial found the task broken, and its reference fix still fails. A sound task pays nothing. */
export async function assertTaskWorks(options: Omit<VerifyOptions, 'store'> & { tempDir: string }): Promise<void> {
  const { task, baseline } = options;
  const { fault } = baseline;
  if (fault === null || task.solution === null) return;
  const store = task.store.branchOff(path.join(options.tempDir, 'control'));
  const runs = await runSuites({ ...options, store, stakes: 'none' }, task.solution, []);
  const counts = [runs.hidden.counts, runs.public?.counts].flatMap((one) => (one ? [one.hidden, one.regression] : []));
  const unstable = new Set(baseline.unstable);
  const isBroken = runs.hidden.counts.hidden.passed === 0;
  if (isBroken || counts.some(({ failedNames }) => failedNames.some((name) => !unstable.has(name)))) throw fault;
  baseline.fault = null;
}
