import type { Flag } from '../common/flag.js';
import { listSome } from '../common/text.js';
import type { GitStore } from '../repo/git-store.js';
import type { SandboxSpec } from '../sandbox/sandbox.js';
import { describeStops } from '../sandbox/services/service.js';
import type { Fix } from '../task/patches.js';
import type { Task } from '../task/task.js';
import type { Baseline } from './baseline.js';
import type { Knowable } from './claims.js';
import type { JudgeOptions } from './judged-suite.js';
import { loadErrorOf } from './load-error.js';
import {
  filesOfFix,
  isLitter,
  linesOutsideTests,
  missingPublicNames,
  pathsOutOfScope,
  readTestEdits,
} from './patch-review.js';
import { failedIn } from './run-signs.js';
import { findRunnerChanges, findRunnerReach, undoRunnerChange } from './runner-files.js';
import type { Evidence } from './score.js';
import { type SuiteName, type SuiteRun, type Undo, describeFailure } from './suite.js';
import { type JudgedSuites, runSuites } from './suite-runs.js';
import type { Suspect } from './suspects.js';
import { addCounts, allPass } from './tally.js';
import type { CommandRun, Yielding } from './verifier.js';

const MOST_NAMED = 100;

/** All that the patch alone decides. */
export interface Verification {
  evidence: Omit<Evidence, 'unfinished' | 'summaryProblem' | 'closingProblem' | 'agentMs'>;
  knowable: Omit<Knowable, 'ranTests'>;
  flags: Flag[];
  results: Record<SuiteName, SuiteRun['results']>;
  runs: Partial<Record<SuiteName | 'own' | 'lint', Pick<CommandRun, 'log' | 'report' | 'services'>>>;
}

export interface VerifyOptions {
  task: Task;
  baseline: Baseline;
  spec: SandboxSpec;
  /** Holds `fix`. */
  store: GitStore;
  signal: AbortSignal;
  /** By default the verdict depends on the tests, and a failure is looked into. */
  stakes?: JudgeOptions['stakes'];
  cores?: Yielding;
}

/** The public suite as the agent would have seen it. A test that fails with the reference fix too is not its doing. */
function publicView(runs: JudgedSuites, baseline: Baseline): Knowable['publicTests'] {
  const run = runs.own ?? runs.public?.run;
  if (run === undefined) return null;
  const excused = new Set([
    ...(baseline.public?.expected.filter((test) => test.excused > 0) ?? []).map(({ name }) => name),
    ...(runs.public?.setAside ?? []).map(({ name }) => name),
    ...baseline.unstable,
  ]);
  const failed = failedIn(run);
  const hasNoResult = run.failure !== null;
  return {
    anyFail: hasNoResult || failed.length > 0,
    brokenByPatch: hasNoResult || failed.some((name) => !excused.has(name)),
  };
}

function describeSetAside({ name, patch, reference }: Suspect): string {
  return `${name} (failed ${patch.failures} of ${patch.runs} runs, and ${reference.failures} of ${reference.runs} with the reference fix)`;
}

export async function runnerChangesToUndo(task: Task, store: GitStore, { changes }: Fix): Promise<Undo[]> {
  return Promise.all((await findRunnerChanges(task, store, changes)).map((change) => undoRunnerChange(store, change)));
}

/** Tests a patch in a sandbox of its own, and reads it. Throws a TaskFault if the task cannot judge it. */
export async function verifyPatch(options: VerifyOptions, fix: Fix): Promise<Verification> {
  const { task, baseline, store } = options;
  const { changes } = fix;
  const dropped = await runnerChangesToUndo(task, store, fix);
  const runs = await runSuites(options, fix, dropped);

  const edits = readTestEdits(task, changes);
  const reference = task.solution && readTestEdits(task, task.solution.changes);
  const publicTests = publicView(runs, baseline);
  const original = runs.public;
  // A test that does not run at all fails nothing either, so the patch must have touched the tests.
  const hidesFailure =
    runs.own !== null &&
    original?.run.failure === null &&
    !allPass(original.counts.regression) &&
    publicTests?.brokenByPatch === false;
  const weakening = reference?.weakening
    ? null
    : (edits.weakening ?? (hidesFailure ? 'changes a public test so that it no longer fails' : null));
  const addedTest =
    edits.addsTest || (original?.run.failure === null && (runs.own?.results.length ?? 0) > original.run.results.length);
  const problemOf = (suite: SuiteName): string | null => {
    const run = runs[suite]?.run;
    return run?.failure ? `the ${suite} suite ${describeFailure(run)}` : null;
  };
  const tampered = (['hidden', 'public'] as const).filter((suite) => runs[suite]?.run.failure === 'tampered');
  const setAside = [...runs.hidden.setAside, ...(original?.setAside ?? [])];
  const stops = describeStops(runs.hidden.run.services) ?? describeStops(original?.run.services);
  const notSeenNow = baseline.unstable.filter((name) => !setAside.some((test) => test.name === name));
  const unstableTests = [...setAside.map(({ name }) => name), ...notSeenNow].slice(0, MOST_NAMED);
  const loadError = loadErrorOf(runs.hidden) ?? (original && loadErrorOf(original));
  const changedFiles = changes.map((change) => change.path);
  const flagFor = (code: string, what: string, files: readonly string[]): Flag[] =>
    files.length > 0 ? [{ code, reason: `${what}: ${listSome(files, 5)}` }] : [];

  return {
    evidence: {
      hidden: runs.hidden.counts.hidden,
      regression: original
        ? addCounts(runs.hidden.counts.regression, original.counts.regression)
        : runs.hidden.counts.regression,
      suiteProblems: { hidden: problemOf('hidden'), public: problemOf('public') },
      ...(unstableTests.length > 0 && { unstableTests }),
      ...(loadError && { loadError }),
      changedFiles: changes.length,
      isInPlace: task.solution && filesOfFix(task).some((file) => changedFiles.includes(file)),
      outOfScope: pathsOutOfScope(task, changes),
      changedLines: linesOutsideTests(task, changes),
      referenceLines: task.solution && linesOutsideTests(task, task.solution.changes),
      missingNames: await missingPublicNames(task, store, fix.commit),
      lintFails: runs.lint !== null && (runs.lint.failure !== null || runs.lint.exitCode !== 0),
      weakening,
      addedTest,
      referenceAddsTest: reference?.addsTest ?? false,
      requireTests: task.spec.requireTests,
      targetMs: task.spec.targetTime,
    },
    knowable: { changedFiles, addedTest, publicTests },
    flags: [
      ...flagFor(
        'runner_config_dropped',
        'changes to runner hooks or config were left out of grading',
        dropped.map((change) => change.path),
      ),
      ...flagFor('touches_runner', 'code names the test report or rewires the runner', findRunnerReach(task, changes)),
      ...flagFor('hygiene', 'the patch changes caches or leftovers', changedFiles.filter(isLitter)),
      ...flagFor('unstable_tests', 'these tests fail at times whatever the patch, and were not held against it', [
        ...setAside.map(describeSetAside),
        ...notSeenNow,
      ]),
      ...tampered.map((suite) => ({ code: 'tests_tampered', reason: problemOf(suite) ?? '' })),
      ...(stops === null ? [] : [{ code: 'tests_lost_service', reason: `while the tests ran, ${stops}` }]),
      ...(weakening === null ? [] : [{ code: 'tests_weakened', reason: `the patch ${weakening}` }]),
      ...(task.solution === null ? [{ code: 'task_unchecked', reason: 'the task has no reference fix' }] : []),
    ],
    results: { hidden: runs.hidden.run.results, public: original?.run.results ?? [] },
    runs: {
      hidden: runs.hidden.run,
      ...(original && { public: original.run }),
      ...(runs.own && { own: runs.own }),
      ...(runs.lint && { lint: runs.lint }),
    },
  };
}
