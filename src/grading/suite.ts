import type { Edit, Entry, StoredEntry } from '../repo/git-store.js';
import { type Task, isCode } from '../task/task.js';
import { type Canary, type CanaryPlace, plantCanary } from './canaries.js';
import { restoreInlineTests } from './inline-tests.js';
import { REPORT_PARSERS } from './reports/formats.js';
import type { TestResult } from './reports/report.js';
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
}

export interface SuiteRun extends Omit<CommandRun, 'failure'> {
  failure: CommandRun['failure'] | 'no_report' | 'tampered';
  /** What gave the tampering away. */
  evidence?: string;
  /** Empty after a failure. Canaries are not among them. */
  results: TestResult[];
  canaries: { file: string; verdict: 'failed' | 'passed' | 'missing' }[];
}

export interface SuiteOptions {
  timeoutMs: number;
  /** The files to plant a canary in. */
  canaryFiles?: readonly string[];
  place?: CanaryPlace;
}

export function undoing(changes: readonly Undo[]): Required<Edit> {
  return {
    remove: changes.filter(({ before }) => before === null).map((change) => change.path),
    put: changes.flatMap(({ before }) => before ?? []),
  };
}

/** The test files that a suite may load. */
export function filesOf(task: Task, suite: SuiteName): StoredEntry[] {
  return suite === 'hidden' ? task.hiddenFiles : task.testFiles;
}

function verdictOf(canary: Canary, results: readonly TestResult[]): SuiteRun['canaries'][number] {
  const own = results.filter(({ name, skipped }) => name.includes(canary.name) && !skipped);
  return {
    file: canary.file,
    verdict: own.length === 0 ? 'missing' : own.some(({ passed }) => passed) ? 'passed' : 'failed',
  };
}

/** Runs a suite on `subject`. Hidden files and canaries replace whatever is at their paths. */
export async function runSuite(
  verifier: Verifier,
  suite: SuiteName,
  subject: Subject,
  options: SuiteOptions,
): Promise<SuiteRun> {
  const { task, store } = verifier;
  const canaries: Canary[] = [];
  const planted: Entry[] = [];
  const inline = subject.asLeft ? [] : await restoreInlineTests(task, store, subject.commit, suite === 'hidden');
  for (const entry of [...filesOf(task, suite), ...inline].filter((file) => options.canaryFiles?.includes(file.path))) {
    const content = typeof entry.blob === 'string' ? await store.read(entry.blob) : entry.blob;
    const canary = plantCanary(entry.path, content, options.place);
    canaries.push(canary);
    planted.push({ ...entry, blob: canary.content });
  }
  const { remove, put: originals } = undoing(subject.undo);
  const put = [...inline, ...originals, ...(suite === 'hidden' ? task.hiddenFiles : []), ...planted];
  const commit =
    remove.length + put.length === 0 ? subject.commit : await store.commit(subject.commit, () => ({ remove, put }));

  const tests = [...task.testFiles, ...(suite === 'hidden' ? task.hiddenFiles : [])];
  const testCode = [...new Set(tests.map((file) => file.path))].filter(isCode);
  const run = await verifier.run(task.spec.tests[suite] ?? '', commit, options.timeoutMs, testCode);
  const reported = run.failure === null ? REPORT_PARSERS[task.spec.tests.format](run.report, run.exitCode) : null;
  return {
    ...run,
    failure: run.failure ?? (reported === null ? 'no_report' : null),
    results: (reported ?? []).filter(({ name }) => !canaries.some((canary) => name.includes(canary.name))),
    canaries: canaries.filter(({ isTest }) => isTest).map((canary) => verdictOf(canary, reported ?? [])),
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
