// The formats of `trialbox report`. `--help` reads this list, so each format loads only when it is asked for.
import type { RunReport } from '../run-report.js';

export interface ReportFormat<Report = RunReport> {
  /** The first is its name. Each is also a file extension. */
  names: [string, ...string[]];
  load(): Promise<{ render: (report: Report) => string }>;
}

export const REPORT_FORMATS: readonly ReportFormat[] = [
  { names: ['markdown', 'md'], load: () => import('./markdown.js') },
  { names: ['html'], load: () => import('./html.js') },
  { names: ['junit', 'xml'], load: () => import('./junit.js') },
  { names: ['csv'], load: () => import('./csv.js') },
  { names: ['json'], load: () => import('./json.js') },
];
