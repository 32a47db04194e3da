export interface TestResult {
  name: string;
  /** False for a skipped test too. */
  passed: boolean;
  skipped: boolean;
}

export interface ReadOptions {
  /** What fails around a canary, such as a teardown after it, belongs to the real tests. */
  isPlanted?: (name: string) => boolean;
  /** Gives all that may have passed, such as the earlier attempts at a test that was retried. */
  everyAttempt?: boolean;
}

/** Null unless the text is a whole, consistent report. */
export type ReportParser = (
  report: string | null,
  exitCode: number | null,
  options?: ReadOptions,
) => TestResult[] | null;

/** A report with more is not read, so that code under test cannot fill the harness's memory. */
export const MOST_TESTS = 100_000;

/** A file, a package or a build that failed as a whole. */
export const failure = (name: string): TestResult => ({ name, passed: false, skipped: false });

/** A failed test's name, and what the runner said of it. */
export type Message = [name: string, text: string];
