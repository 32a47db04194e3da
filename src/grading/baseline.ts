// What each suite does on the starting repo and with the reference fix, under the same limits as a trial.
import { z } from 'zod';
import { cachedResult } from '../common/cache.js';
import { InputError } from '../common/errors.js';
import { VERSION } from '../common/package.js';
import type { SandboxSpec } from '../sandbox/sandbox.js';
import { type Task, testChangesIn } from '../task/task.js';
import { calibrate, canaryPlanSchema, plantsAny } from './calibrate.js';
import { type Subject, type SuiteName, type SuiteRun, describeFailure, runSuite } from './suite.js';
import { expectTests, expectedTestSchema } from './tally.js';
import { Verifier } from './verifier.js';

/** Raise it when a cached baseline would no longer be measured or read the same way. */
const METHOD = 3;
const FIRST_RUN_TIMEOUT_MS = 30 * 60_000;
const SHORTEST_TIMEOUT_MS = 30_000;

const suiteSchema = z.object({
  expected: z.array(expectedTestSchema),
  /** For a hidden suite with no reference fix: the results at the start. */
  unchecked: z.array(z.object({ name: z.string(), passed: z.boolean(), skipped: z.boolean() })).nullable(),
  timeoutMs: z.number(),
  exitsZero: z.boolean(),
  rewritten: z.array(z.string()),
  ...canaryPlanSchema.shape,
});
export type SuiteBaseline = z.output<typeof suiteSchema>;

const baselineSchema = z.object({
  hidden: suiteSchema,
  public: suiteSchema.nullable(),
  /** Null if there is no lint, or the reference fails it too. */
  lintTimeoutMs: z.number().nullable(),
});
export type Baseline = z.output<typeof baselineSchema>;

/** The reference fix, handed over as any patch is. With none, the starting repo. */
export function referenceSubject(task: Task): Subject {
  const { solution } = task;
  return solution
    ? { commit: solution.commit, undo: testChangesIn(task, solution.changes) }
    : { commit: task.repo.commit, undo: [] };
}

function invalid(task: Task, problem: string, cure: string, run?: SuiteRun): InputError {
  const output = `${run?.log.toString() ?? ''}${run?.report ?? ''}`
    .trim()
    .split('\n')
    .slice(-12)
    .join('\n  ')
    .slice(-1500);
  return new InputError(`The task in ${task.dir} is invalid: ${problem}.${output && `\n  ${output}`}`, cure);
}

const timeoutFor = (task: Task, wallMs: number): number =>
  task.spec.tests.timeout ?? Math.max(SHORTEST_TIMEOUT_MS, Math.round(10 * wallMs));

/** Without canaries, code under test that exits early or disables assertions is caught only if the report shows it. */
export const hasCanaries = ({ hidden }: Baseline): boolean => plantsAny(hidden);

async function measureSuite(verifier: Verifier, suite: SuiteName): Promise<SuiteBaseline> {
  const { task } = verifier;
  const isUnchecked = suite === 'hidden' && task.solution === null;
  const firstTimeoutMs = task.spec.tests.timeout ?? FIRST_RUN_TIMEOUT_MS;
  const after = await runSuite(verifier, suite, referenceSubject(task), { timeoutMs: firstTimeoutMs });
  if (after.failure === 'build_failed') {
    // With no build that is known to work, a failing one could not be blamed on a patch.
    const problem = `its build fails ${task.solution ? 'with the reference fix' : 'on the starting repo, and there is no reference fix'}`;
    throw invalid(
      task,
      problem,
      `Check "build" in task.yaml. It runs offline, with the ${suite} tests in place.`,
      after,
    );
  }
  if (after.failure !== null && !isUnchecked) {
    const cure = `Check tests.${suite}, tests.format and tests.timeout in task.yaml. The report goes to the file $TRIALBOX_REPORT.`;
    throw invalid(
      task,
      `${task.solution ? 'with the reference fix, ' : ''}its ${suite} suite ${describeFailure(after)}`,
      cure,
      after,
    );
  }
  const timeoutMs = Math.min(timeoutFor(task, after.wallMs), Math.max(firstTimeoutMs, FIRST_RUN_TIMEOUT_MS));
  const needsBefore = suite === 'hidden' && !isUnchecked;
  const before = needsBefore
    ? await runSuite(verifier, suite, { commit: task.repo.commit, undo: [] }, { timeoutMs })
    : null;
  const expected = expectTests(before?.results ?? null, after.results);

  if (needsBefore && !expected.some(({ hidden }) => hidden > 0)) {
    const failing = after.results.some(({ passed }) => !passed) ? after : undefined;
    const cure = 'Add a hidden test that only the fix passes, or mend solution.patch.';
    throw invalid(task, 'no hidden test fails on the starting repo and passes with the reference fix', cure, failing);
  }
  if (isUnchecked && after.results.length > 0 && after.results.every(({ passed }) => passed)) {
    throw invalid(task, 'its hidden suite passes with no fix at all', 'Add a hidden test that only a fix passes.');
  }
  return {
    expected,
    unchecked: isUnchecked ? after.results : null,
    timeoutMs,
    exitsZero: isUnchecked || after.exitCode === 0,
    rewritten: after.rewritten,
    ...(await calibrate(verifier, suite, referenceSubject(task), after, timeoutMs)),
  };
}

async function measure(verifier: Verifier): Promise<Baseline> {
  const { task } = verifier;
  const { tests } = task.spec;
  const hidden = await measureSuite(verifier, 'hidden');
  const publicSuite = tests.public === undefined ? null : await measureSuite(verifier, 'public');
  const commit = task.solution?.commit ?? task.repo.commit;
  const lint =
    tests.lint === undefined ? null : await verifier.run(tests.lint, commit, tests.timeout ?? FIRST_RUN_TIMEOUT_MS);
  const lintCounts = lint !== null && (task.solution === null || (lint.failure === null && lint.exitCode === 0));
  return { hidden, public: publicSuite, lintTimeoutMs: lintCounts ? timeoutFor(task, lint.wallMs) : null };
}

/** Throws an InputError if the task cannot tell a fix from none. */
export async function baselineFor(
  task: Task,
  spec: SandboxSpec,
  signal: AbortSignal,
  onMeasure: () => void,
): Promise<Baseline> {
  const facts = [
    METHOD,
    VERSION,
    task.digest,
    task.spec,
    spec.engine.name,
    spec.image.id,
    spec.runtime.id,
    spec.limits,
    spec.dependencies?.id,
  ];
  return cachedResult('baselines', facts, baselineSchema, () => {
    onMeasure();
    const verifier = new Verifier(spec, task, task.store, signal);
    return measure(verifier).finally(() => verifier.close());
  });
}
