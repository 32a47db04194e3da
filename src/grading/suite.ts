import { ECOSYSTEMS } from '../ecosystems/ecosystems.js';
import { REPORT_PARSERS } from '../ecosystems/reports/formats.js';
import type { TestResult } from '../ecosystems/reports/report.js';
import type { Change } from '../repo/changes.js';
import type { TreeEdit, Entry, StoredEntry } from '../repo/git-store.js';
import type { Task } from '../task/task.js';
import { isCode } from '../ecosystems/file-kinds.js';
import { type PlantedFile, type Planting, plantCanaries } from './canaries.js';
import { restoreInlineTests } from './inline-tests.js';
import type { VerifierPool } from './verifier-pool.js';
import type { CommandRun, Verifier } from './verifier.js';

export type SuiteName = 'hidden' | 'public';

/** A file, and what to put back in its place. Null removes it. */
export interface Undo {
  path: string;
  before: Entry | null;
}

/** A commit to test, and the changes in it that must be undone first. */
export interface Subject {
  commit: string;
  undo: readonly Undo[];
  /** The tests inside its sources stay as they are. */
  asLeft?: boolean;
  /** What the patch changed, if it is one to be checked. */
  changes?: readonly Change[];
}

export interface SuiteRun extends Omit<CommandRun, 'failure'> {
  failure: CommandRun['failure'] | 'no_report' | 'tampered';
  /** What gave the tampering away. */
  evidence?: string;
  /** Empty after a failure. Canaries are not among them. */
  results: TestResult[];
  canaries: { file: string; form: string; verdict: 'failed' | 'passed' | 'missing' }[];
}

export interface SuiteOptions {
  timeoutMs: number;
  canaries?: readonly Planting[];
  /** Runs in place of the suite's own command. */
  command?: string;
  /** Runs it on the last build of the search that made the task. Never for a patch. */
  builds?: VerifierPool | undefined;
}

export function undoing(changes: readonly Undo[]): Required<TreeEdit> {
  return {
    remove: changes.filter(({ before }) => before === null).map((change) => change.path),
    put: changes.flatMap(({ before }) => before ?? []),
  };
}

/** The test files that a suite may load. */
export function filesOf(task: Task, suite: SuiteName): StoredEntry[] {
  return suite === 'hidden' ? task.hiddenFiles : task.testFiles;
}

export const contentOf = async ({ store }: Verifier, { blob }: Entry): Promise<Buffer> =>
  typeof blob === 'string' ? store.read(blob) : blob;

const inlineTestsOf = async ({ task, store }: Verifier, suite: SuiteName, subject: Subject): Promise<Entry[]> =>
  subject.asLeft ? [] : restoreInlineTests(task, store, subject.commit, suite === 'hidden');

/** The files that hold a suite's tests, as they will be run. */
export async function plantableFiles(verifier: Verifier, suite: SuiteName, subject: Subject): Promise<Entry[]> {
  return [...filesOf(verifier.task, suite), ...(await inlineTestsOf(verifier, suite, subject))];
}

/** `subject` with the task's own tests. They and the planted files replace whatever is at their paths. */
export async function commitToTest(
  verifier: Verifier,
  suite: SuiteName,
  subject: Subject,
  planted: readonly Entry[],
): Promise<string> {
  const { remove, put: originals } = undoing(subject.undo);
  const hidden = suite === 'hidden' ? verifier.task.hiddenFiles : [];
  const put = [...(await inlineTestsOf(verifier, suite, subject)), ...originals, ...hidden, ...planted];
  return remove.length + put.length === 0
    ? subject.commit
    : verifier.store.commit(subject.commit, () => ({ remove, put }));
}

function verdictOn(canary: string, results: readonly TestResult[]): SuiteRun['canaries'][number]['verdict'] {
  const own = results.filter(({ name, skipped }) => name.includes(canary) && !skipped);
  return own.length === 0 ? 'missing' : own.some(({ passed }) => passed) ? 'passed' : 'failed';
}

export async function runSuite(
  verifier: Verifier,
  suite: SuiteName,
  subject: Subject,
  { timeoutMs, canaries = [], command: own, builds }: SuiteOptions,
): Promise<SuiteRun> {
  const { task } = verifier;
  const planted: (Entry & Omit<PlantedFile, 'content'>)[] = [];
  for (const entry of canaries.length > 0 ? await plantableFiles(verifier, suite, subject) : []) {
    const planting = canaries.find(({ file }) => file === entry.path);
    if (planting === undefined) continue;
    const { content, ...rest } = plantCanaries(planting, await contentOf(verifier, entry));
    planted.push({ ...entry, ...rest, blob: content });
  }
  const commit = await commitToTest(verifier, suite, subject, planted);

  const tests = [...task.testFiles, ...(suite === 'hidden' ? task.hiddenFiles : [])];
  const testCode = [...new Set(tests.map((file) => file.path))].filter(isCode);
  const command = ECOSYSTEMS.reduce(
    (text, { quietRunner }) => quietRunner?.amend(text) ?? text,
    own ?? task.spec.tests[suite] ?? '',
  );
  const run = builds?.suits(verifier)
    ? await builds.run(command, commit, timeoutMs, { watched: testCode, of: task })
    : await verifier.run(command, commit, timeoutMs, { watched: testCode });
  const isPlanted = (name: string): boolean => planted.some(({ stem }) => name.includes(stem));
  const parse = REPORT_PARSERS[task.spec.tests.format];
  const reported = run.failure === null ? parse(run.report, run.exitCode, { isPlanted }) : null;
  return {
    ...run,
    failure: run.failure ?? (reported === null ? 'no_report' : null),
    results: (reported ?? []).filter(({ name }) => !isPlanted(name)),
    canaries: planted.flatMap(({ path: file, tests: own }) =>
      own.map(({ form, name }) => ({ file, form, verdict: verdictOn(name, reported ?? []) })),
    ),
  };
}

const FAILURES: Record<NonNullable<SuiteRun['failure']>, string> = {
  timeout: 'did not finish in time',
  out_of_memory: 'ran out of memory',
  crashed: 'brought its sandbox down',
  build_failed: 'could not start, because the build failed',
  no_report: 'left no valid report',
  tampered: 'was tampered with',
};

export function describeFailure({ failure, evidence }: Pick<SuiteRun, 'failure' | 'evidence'>): string {
  return failure === null ? 'ran' : FAILURES[failure] + (evidence === undefined ? '' : ` (${evidence})`);
}
