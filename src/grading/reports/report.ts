export interface TestResult {
  name: string;
  /** False for a skipped test too. */
  passed: boolean;
  skipped: boolean;
}

/** Null unless the text is a whole, consistent report. */
export type ReportParser = (report: string | null, exitCode: number | null) => TestResult[] | null;
