// What each suite does on the starting repo and with the reference fix, under the same limits as a trial.
import path from 'node:path';
import { z } from 'zod';
import { cachedResult } from '../common/cache.js';
import { InputError } from '../common/errors.js';
import { VERSION } from '../common/package.js';
import { LINK_MODE } from '../repo/git-store.js';
import type { SandboxSpec } from '../sandbox/sandbox.js';
import { type Task, testChangesIn } from '../task/task.js';
import { CANARY_PLACES, type CanaryPlace, canTakeCanary } from './canaries.js';
import { filesWithInlineTests } from './inline-tests.js';
import { WHOLE_SUITE } from './reports/formats.js';
import { type Subject, type SuiteName, type SuiteRun, describeFailure, filesOf, runSuite } from './suite.js';
import { countTests, expectTests, expectedTestSchema } from './tally.js';
import { Verifier } from './verifier.js';

/** Raise it when a cached baseline would no longer be measured or read the same way. */
const METHOD = 3;
const FIRST_RUN_TIMEOUT_MS = 30 * 60_000;
const SHORTEST_TIMEOUT_MS = 30_000;
const MOST_CANARIES = 20;

const suiteSchema = z.object({
  expected: z.array(expectedTestSchema),
  /** For a hidden suite with no reference fix: the results at the start. */
  unchecked: z.array(z.object({ name: z.string(), passed: z.boolean(), skipped: z.boolean() })).nullable(),
  timeoutMs: z.number(),
  exitsZero: z.boolean(),
  rewritten: z.array(z.string()),
  /** Files whose canaries run beside the real tests and disturb none. */
  inlineCanaries: z.array(z.string()),
  /** Where a canary can only make a whole file or command fail, it takes a run of its own. */
  separateCanaries: z
    .object({ files: z.array(z.string()), place: z.enum(CANARY_PLACES), mustFail: z.array(z.string()) })
    .nullable(),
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

type Canaries = Pick<SuiteBaseline, 'inlineCanaries' | 'separateCanaries'>;

/** Tries the canaries on known code, so that they are used only where they behave. */
async function calibrate(verifier: Verifier, suite: SuiteName, plain: SuiteRun, timeoutMs: number): Promise<Canaries> {
  const none = { inlineCanaries: [], separateCanaries: null };
  const attempt = async (files: string[], place: CanaryPlace): Promise<Canaries | null> => {
    if (files.length === 0) return null;
    const run = await runSuite(verifier, suite, referenceSubject(verifier.task), {
      timeoutMs,
      canaryFiles: files,
      place,
    });
    if (run.failure !== null || run.canaries.some(({ verdict }) => verdict === 'passed')) return null;
    const flipped = countTests(expectTests(null, plain.results), run.results).regression.failedNames;
    if (flipped.length === 0) {
      const inlineCanaries = run.canaries.filter(({ verdict }) => verdict === 'failed').map(({ file }) => file);
      return inlineCanaries.length > 0 ? { ...none, inlineCanaries } : null;
    }
    const isWhole = (name: string): boolean => name === WHOLE_SUITE || files.some((file) => name.endsWith(file));
    return flipped.every(isWhole) ? { ...none, separateCanaries: { files, place, mustFail: flipped } } : null;
  };
  const candidates = [
    ...filesOf(verifier.task, suite),
    ...(await filesWithInlineTests(verifier.task, suite === 'hidden')),
  ]
    .filter(({ path: file, mode }) => mode !== LINK_MODE && canTakeCanary(file))
    .map((entry) => entry.path);
  // In a helper that tests import, a canary would fail them all, so files named like tests go first.
  const likely = candidates.filter((file) => /test|spec|check/i.test(path.posix.basename(file)));
  for (const place of CANARY_PLACES) {
    for (const files of likely.length < candidates.length ? [likely, candidates] : [likely]) {
      const found = await attempt(files.slice(0, MOST_CANARIES), place);
      if (found) return found;
    }
  }
  return none;
}

/** Without canaries, code under test that exits early or disables assertions is caught only if the report shows it. */
export function hasCanaries({ hidden }: Baseline): boolean {
  return hidden.inlineCanaries.length > 0 || hidden.separateCanaries !== null;
}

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
    ...(await calibrate(verifier, suite, after, timeoutMs)),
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
