// A bundle's report.html.
import path from 'node:path';
import { RUN_FILES } from '../../bundle/layout.js';
import type { Bundle } from '../../bundle/reader.js';
import { writeAtomically } from '../../bundle/writer.js';
import { html } from '../formats/html.js';
import { buildReport } from '../run-report.js';

/** Writes report.html again. Without `content` it holds metadata only. */
export async function writeReportPage(bundle: Bundle, { content }: { content: boolean }): Promise<void> {
  const report = buildReport(bundle);
  const trials = report.trials.map((trial) => (content ? trial : { ...trial, reason: '' }));
  await writeAtomically(path.join(bundle.runDir, RUN_FILES.report), html.render({ ...report, trials }));
}
