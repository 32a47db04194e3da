import { writeSummary } from '../stats/summary.js';
import type { Bundle } from '../bundle/reader.js';
import { writeReportPage } from './report-page.js';

/** Writes summary.json and report.html anew, from the bundle's other files. */
export async function rebuild(bundle: Bundle): Promise<void> {
  await Promise.all([writeSummary(bundle), writeReportPage(bundle)]);
}
