import type { Comparison, Contrast, PairedTask } from '../stats/compare.js';
import { listSome, plural } from '../common/text.js';
import { type Screen, fields, hang, numberColumns, oneLine, sections, table } from './terminal.js';
import { formatPercent } from './wording.js';

const MOST_FLIPPED = 20;
const VERDICTS: Record<Contrast['verdict'], string> = { a: 'A is better', b: 'B is better', undecided: 'undecided' };

/** In percentage points. Only 0 is shown as 0, since the side of 0 that an end lies on is the verdict. */
function formatDifference(share: number): string {
  const points = share * 100;
  return `${points > 0 ? '+' : ''}${Number(Math.abs(points) < 1 ? points.toPrecision(1) : points.toFixed(1))}`;
}

const formatInterval = ({ interval }: Contrast): string => interval?.map(formatDifference).join(' to ') ?? '-';

function headline(comparison: Comparison, screen: Screen): string {
  const { acceptance, difference, tasks, verdict, reason } = comparison;
  const side = (key: 'a' | 'b'): string => {
    const { setups, runs } = comparison[key];
    const rate = acceptance ? `${formatPercent(acceptance[key])} accepted: ` : '';
    return oneLine(`${rate}${listSome(setups)} in ${listSome(runs)}`);
  };
  const gap =
    difference === null
      ? null
      : `${formatDifference(difference)} points on ${plural(tasks, 'task')}; 95% interval ${formatInterval(comparison)}`;
  return fields(
    [
      ['A', side('a')],
      ['B', side('b')],
      ['A minus B', gap],
      ['Verdict', `${screen.colors.bold(VERDICTS[verdict])}\n${reason}`],
    ],
    screen,
  );
}

function setupTable({ setups }: Comparison, screen: Screen): string {
  const rows = setups.map((one) => [
    oneLine(one.setup),
    formatPercent(one.acceptance?.a ?? null),
    formatPercent(one.acceptance?.b ?? null),
    one.difference === null ? '-' : formatDifference(one.difference),
    formatInterval(one),
    VERDICTS[one.verdict],
  ]);
  return table(
    [{ title: 'Setup' }, ...numberColumns('A', 'B', 'A minus B', '95% interval'), { title: 'Verdict' }],
    rows,
    screen,
  );
}

function flippedTable({ flipped, setups }: Comparison, screen: Screen): string | null {
  // Setups that moved in opposite ways would cancel in a task's total, so each is listed apart.
  const all: PairedTask[] =
    setups.length === 0
      ? flipped
      : setups.flatMap((one) => one.flipped.map((pair) => ({ ...pair, task: `${pair.task} (${one.setup})` })));
  if (all.length === 0) return null;
  const rows = all
    .toSorted((x, y) => Math.abs(y.difference) - Math.abs(x.difference))
    .slice(0, MOST_FLIPPED)
    .sort((x, y) => y.difference - x.difference)
    .map(({ task, a, b, difference }) => [
      oneLine(task),
      `${a.accepted}/${a.counted}`,
      `${b.accepted}/${b.counted}`,
      difference > 0 ? 'A' : 'B',
    ]);
  const text = table([{ title: 'Flipped task' }, ...numberColumns('A', 'B'), { title: 'Better' }], rows, screen);
  const more = all.length - rows.length;
  return more > 0 ? `${text}\n${screen.colors.dim(`${more} more: add --json for all.`)}` : text;
}

export function renderComparison(comparison: Comparison, screen: Screen): string {
  return sections(
    headline(comparison, screen),
    comparison.setups.length > 0 && setupTable(comparison, screen),
    flippedTable(comparison, screen),
    comparison.warnings.map((text) => hang(`${screen.colors.yellow('warning:')} `, oneLine(text), screen)).join('\n'),
  );
}
