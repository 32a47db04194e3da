// How to run a test runner so that it leaves a report, with no package beside the runner itself.
import { shellLine } from '../common/shell.js';
import type { TestFormat } from './reports/test-formats.js';

export interface Runner {
  format: TestFormat;
  /** Runs these test files, given from the root of the repo, or with none, all that the runner finds. */
  command(files?: readonly string[]): string;
}

export const REPORT = '"$TRIALBOX_REPORT"';

export const line = (start: string, words: readonly string[], end: string = ''): string =>
  [start, shellLine(words), end].filter(Boolean).join(' ');

/** So that no file is taken for an option. */
export const asPaths = (files: readonly string[]): string[] => files.map((file) => file.replace(/^(?=[-@])/, './'));

/** Two keys of a task's `tests`. */
export interface TestCommand {
  format: TestFormat;
  hidden: string;
}

export const testsFor = (runner: Runner, files: readonly string[]): TestCommand => ({
  format: runner.format,
  hidden: runner.command([...new Set(files)]),
});
