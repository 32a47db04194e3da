// Runs a suite on a patch, and counts against the patch only the failures that it causes.
import { listSome } from '../common/text.js';
import type { TestResult } from '../ecosystems/reports/report.js';
import { describeStops } from '../sandbox/services/service.js';
import type { SuiteBaseline } from './baseline-schema.js';
import { runChecked } from './checked-run.js';
import { countRun } from './count-run.js';
import { referenceSubject } from './measure.js';
import { type CountedRun, type Reruns, failsAsAtStart, rerun } from './reruns.js';
import { failedIn, wasDisturbed } from './run-signs.js';
import { type Subject, type SuiteName, type SuiteRun, describeFailure } from './suite.js';
import type { Suspect } from './suspects.js';
import { type Counts, withoutFailures } from './tally.js';
import { TaskFault } from './task-fault.js';
import type { Verifier } from './verifier.js';

export interface JudgedSuite {
  /** The one that the counts come from. */
  run: SuiteRun;
  counts: Counts;
  /** Tests that failed with the patch, and not because of it. */
  setAside: Suspect[];
  /** Tests that both passed and failed with the reference fix just now, for a reason that will stay. */
  unstable: string[];
  /** The reference fix was run just now, and the host was not why anything failed. */
  hasSoundControl: boolean;
  /** Set if the reference fix no longer does what the baseline says: these are its results. */
  outdatedBy: TestResult[] | null;
  /** Set if the reference fix fails now where the verdict depends on it. */
  fault: TaskFault | null;
}

export interface JudgeOptions {
  /** What a failure can change: the verdict, the points of a trial that is lost anyway, or nothing. */
  stakes?: 'verdict' | 'points' | 'none';
  /** Before a patch gets by a test that was dropped, see that the reference fix still fails it. */
  checksDropped?: boolean;
}

const asSeen = ({ run, counts }: CountedRun): JudgedSuite => ({
  run,
  counts,
  setAside: [],
  unstable: [],
  hasSoundControl: false,
  outdatedBy: null,
  fault: null,
});

/** Names that the baseline does not expect to pass. */
function passesMore({ results }: SuiteRun, { expected, unstable }: SuiteBaseline): string[] {
  const known = new Set([
    ...unstable,
    ...expected.flatMap((test) => (test.hidden + test.regression > 0 ? test.name : [])),
  ]);
  return results.filter(({ name, passed }) => passed && !known.has(name)).map(({ name }) => name);
}

/** Of the runs that show a failure that the patch causes, the one with the fewest failures. */
function clearestOf({ patch, suspects }: Reruns, first: CountedRun): CountedRun {
  const blamed = suspects.filter(({ cause }) => cause === 'patch');
  const showing = patch.filter(({ failures }) => blamed.length === 0 || blamed.some(({ name }) => failures.has(name)));
  const hiddenIn = ({ counts }: CountedRun): number => counts.hidden.failedNames.length;
  return showing.toSorted((a, b) => hiddenIn(a) - hiddenIn(b) || a.failures.size - b.failures.size)[0] ?? first;
}

/** A regression test that no longer works is set aside, unless the host is the likely reason. */
function faultIn(verifier: Verifier, suite: SuiteName, { patch, reference, suspects }: Reruns): TaskFault | null {
  const broken = new Set(suspects.filter(({ cause }) => cause === 'broken').map(({ name }) => name));
  const control = reference.findLast(({ failures }) => failures.size > 0)?.run;
  if (control === undefined || broken.size === 0 || suspects.some(({ cause }) => cause === 'patch')) return null;
  const isHidden = patch.some(({ counts }) => counts.hidden.failedNames.some((name) => broken.has(name)));
  if (!isHidden && control.failure === null && !wasDisturbed(control)) return null;
  const what = control.failure === null ? `now fails ${listSome([...broken])}` : describeFailure(control);
  const stops = describeStops(control.services);
  const problem = `with the reference fix, its ${suite} suite ${what}${stops === null ? '' : `, and ${stops}`}`;
  const cure = 'If this host was busy, try again. Otherwise run "trialbox task check" on it.';
  return new TaskFault(verifier.task, problem, cure, control);
}

/** Time limits, crashes and stopped services come and go with the host, so they leave no mark on a test. */
const isSound = ({ run }: CountedRun): boolean => run.failure === null && !wasDisturbed(run);

function unstableIn({ reference }: Reruns): string[] {
  const runs = reference.filter(isSound);
  const failed = new Set(runs.flatMap(({ failures }) => [...failures]));
  return [...failed].filter((name) => runs.some(({ failures }) => !failures.has(name)));
}

export async function judgeSuite(
  verifier: Verifier,
  suite: SuiteName,
  subject: Subject,
  baseline: SuiteBaseline,
  { stakes = 'verdict', checksDropped = true }: JudgeOptions = {},
): Promise<JudgedSuite> {
  const { task } = verifier;
  const first = countRun(task, suite, await runChecked(verifier, suite, subject, baseline), baseline);
  const runAfresh = async (what: Subject, known: SuiteBaseline): Promise<CountedRun> => {
    // In a new sandbox: code that could spoil the next run would get its own failure excused.
    await verifier.close();
    return countRun(task, suite, await runChecked(verifier, suite, what, baseline), known);
  };
  // With no reference fix, the start is the control for the tests that it passes.
  const runReference = async (): Promise<CountedRun> => {
    const control = await runAfresh(referenceSubject(task), { ...baseline, unchecked: null });
    // A control with no result counts as failing all that the patch failed, unless the start never gave a result.
    const isVoid = control.run.failure !== null && baseline.unchecked?.length !== 0;
    return isVoid ? { ...control, failures: new Set([...control.failures, ...first.failures]) } : control;
  };
  if (stakes === 'none' || failsAsAtStart(first, baseline)) return asSeen(first);
  const reruns: Reruns =
    first.failures.size === 0
      ? { patch: [first], reference: [], suspects: [] }
      : await rerun(first, {
          baseline,
          decides: stakes === 'verdict',
          runPatch: () => runAfresh(subject, baseline),
          runReference,
        });
  const { reference, suspects } = reruns;
  const { run, counts } = clearestOf(reruns, first);
  const setAside = suspects.filter(({ cause }) => cause !== 'patch');

  const isPassing = setAside.length === suspects.length && stakes === 'verdict' && baseline.unchecked === null;
  const dropped = new Set(baseline.expected.filter(({ excused }) => excused > 0).map(({ name }) => name));
  const failsDropped = failedIn(run).some((name) => dropped.has(name));
  if (isPassing && failsDropped && checksDropped && reference.length === 0) reference.push(await runReference());
  const isRenamed = suspects.some(({ cause }) => cause === 'broken');
  const outdating = reference.find(
    (control) => isPassing && passesMore(control.run, baseline).some((name) => isRenamed || dropped.has(name)),
  );
  return {
    run,
    counts: withoutFailures(counts, new Set(setAside.map(({ name }) => name))),
    setAside,
    unstable: unstableIn(reruns),
    hasSoundControl: reference.some(isSound),
    outdatedBy: outdating?.run.results ?? null,
    fault: faultIn(verifier, suite, reruns),
  };
}
