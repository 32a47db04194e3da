import type { Flag } from '../common/flag.js';
import { listSome } from '../common/text.js';
import type { GitStore } from '../repo/git-store.js';
import type { SandboxSpec } from '../sandbox/sandbox.js';
import { type Fix, type Task, bytecodeIn, testChangesIn } from '../task/task.js';
import type { Baseline } from './baseline.js';
import type { Knowable } from './claims.js';
import { type JudgedSuite, judgeSuite } from './judged-suite.js';
import { isLitter, linesOutsideTests, missingPublicNames, pathsOutOfScope, readTestEdits } from './patch-review.js';
import { findRunnerChanges, findRunnerReach, undoRunnerChange } from './runner-files.js';
import type { Evidence } from './score.js';
import { type SuiteName, type SuiteRun, type Undo, describeFailure, runSuite, undoing } from './suite.js';
import { addCounts, allPass } from './tally.js';
import { type CommandRun, Verifier } from './verifier.js';

/** All that the patch alone decides. */
export interface Verification {
  evidence: Omit<Evidence, 'unfinished' | 'summaryProblem' | 'closingProblem' | 'agentMs'>;
  knowable: Omit<Knowable, 'ranTests'>;
  flags: Flag[];
  results: Record<SuiteName, SuiteRun['results']>;
  runs: Partial<Record<SuiteName | 'own' | 'lint', Pick<CommandRun, 'log' | 'report'>>>;
}

export interface VerifyOptions {
  task: Task;
  baseline: Baseline;
  spec: SandboxSpec;
  /** Holds `fix`. */
  store: GitStore;
  signal: AbortSignal;
}

interface Runs {
  hidden: JudgedSuite;
  public: JudgedSuite | null;
  /** The public suite with the agent's own tests, if it touched any. */
  own: SuiteRun | null;
  lint: CommandRun | null;
}

async function runAll(
  { task, baseline, spec, store, signal }: VerifyOptions,
  fix: Fix,
  dropped: readonly Undo[],
): Promise<Runs> {
  const verifier = new Verifier(spec, task, store, signal);
  const bytecode = bytecodeIn(fix.changes);
  const unwanted = [...dropped, ...bytecode];
  try {
    const graded = { commit: fix.commit, undo: [...unwanted, ...testChangesIn(task, fix.changes)] };
    const hidden = await judgeSuite(verifier, 'hidden', graded, baseline.hidden);
    const publicSuite = baseline.public && (await judgeSuite(verifier, 'public', graded, baseline.public));
    // The rest cannot move a score of 0.
    if (hidden.counts.hidden.passed === 0) return { hidden, public: publicSuite, own: null, lint: null };

    const { lint: lintCommand } = task.spec.tests;
    // Exactly as the agent left it, runner files and all: this run earns no test points.
    const differs =
      dropped.length > 0 || fix.changes.some(({ path: file }) => task.isTestPath(file) || file.endsWith('.rs'));
    const asLeft = { commit: fix.commit, undo: bytecode, asLeft: true };
    const own =
      baseline.public && differs
        ? await runSuite(verifier, 'public', asLeft, { timeoutMs: baseline.public.timeoutMs })
        : null;
    if (lintCommand === undefined || baseline.lintTimeoutMs === null)
      return { hidden, public: publicSuite, own, lint: null };
    const linted = unwanted.length > 0 ? await store.commit(fix.commit, () => undoing(unwanted)) : fix.commit;
    return { hidden, public: publicSuite, own, lint: await verifier.run(lintCommand, linted, baseline.lintTimeoutMs) };
  } finally {
    await verifier.close();
  }
}

/** The public suite as the agent would have seen it. A test that fails with the reference fix too is not its doing. */
function publicView(runs: Runs, baseline: Baseline): Knowable['publicTests'] {
  const run = runs.own ?? runs.public?.run;
  if (run === undefined) return null;
  const excused = new Set(baseline.public?.expected.filter((test) => test.excused > 0).map(({ name }) => name));
  const failed = run.results.filter(({ passed, skipped }) => !passed && !skipped);
  const hasNoResult = run.failure !== null;
  return {
    anyFail: hasNoResult || failed.length > 0,
    brokenByPatch: hasNoResult || failed.some(({ name }) => !excused.has(name)),
  };
}

/** Tests a patch in a sandbox of its own, and reads it. */
export async function verifyPatch(options: VerifyOptions, fix: Fix): Promise<Verification> {
  const { task, baseline, store } = options;
  const { changes } = fix;
  const dropped = await Promise.all(
    (await findRunnerChanges(task, store, changes)).map((change) => undoRunnerChange(store, change)),
  );
  const runs = await runAll(options, fix, dropped);

  const edits = readTestEdits(task, changes);
  const reference = task.solution && readTestEdits(task, task.solution.changes);
  const publicTests = publicView(runs, baseline);
  const original = runs.public;
  const hidesFailure =
    original?.run.failure === null && !allPass(original.counts.regression) && publicTests?.brokenByPatch === false;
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
      changedFiles: changes.length,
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
      ...tampered.map((suite) => ({ code: 'tests_tampered', reason: problemOf(suite) ?? '' })),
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
