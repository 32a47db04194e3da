// What `bundle export` and `bundle import` share.
import { writeSummary } from '../batch/summary.js';
import type { Bundle } from '../bundle/reader.js';
import type { Holdings } from '../bundle/sharing/holdings.js';
import { type Screen, hang, oneLine, sections } from '../report/terminal.js';
import { writeReportPage } from '../report/viewer/report-page.js';

export async function rebuild(bundle: Bundle): Promise<void> {
  await Promise.all([writeSummary(bundle), writeReportPage(bundle, { content: true })]);
}

export function renderHoldings({ holds, lacks }: Pick<Holdings, 'holds' | 'lacks'>, screen: Screen): string {
  const list = (title: string, items: readonly string[]): string | false =>
    items.length > 0 &&
    [screen.colors.dim(title), ...items.map((item) => hang('  - ', oneLine(item), screen))].join('\n');
  return sections(list('It holds', holds), list('It does not hold', lacks));
}
