// What `bundle export` and `bundle import` share.
import type { Holdings } from '../../bundle/sharing/holdings.js';
import { type Screen, hang, oneLine, sections } from '../../report/terminal.js';

export function renderHoldings({ holds, lacks }: Pick<Holdings, 'holds' | 'lacks'>, screen: Screen): string {
  const list = (title: string, items: readonly string[]): string | false =>
    items.length > 0 &&
    [screen.colors.dim(title), ...items.map((item) => hang('  - ', oneLine(item), screen))].join('\n');
  return sections(list('It holds', holds), list('It does not hold', lacks));
}
