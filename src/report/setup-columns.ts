// A setup's figures as table cells, for the terminal and for Markdown.
import { SOURCES, type SourceRate } from '../stats/source-rates.js';
import type { SetupSummary } from '../stats/summary.js';
import { MiB, formatCost, formatDuration, formatSize } from '../common/units.js';
import { formatEnergyPerAccepted, formatPercent, formatScore, formatTally, inWords } from './wording.js';

export interface SetupColumn {
  title: string;
  cell(setup: SetupSummary): string;
  /** The column is left out unless this holds for some setup. */
  matters?(setup: SetupSummary): boolean;
}

export const PARTIAL_MEANING =
  'A partial rate is of a setup that the race dropped, or had earlier trials of. It may cover other tasks than the rest, so go by the answer.';

const hasExcluded = ({ excluded }: SetupSummary): boolean => excluded > 0;
const hasUncertain = ({ uncertain }: SetupSummary): boolean => uncertain !== undefined;
const isRepeated = ({ counted, tasks }: SetupSummary): boolean => counted > tasks;

function intervalCell({ acceptanceInterval: interval }: SetupSummary): string {
  return interval === null ? '-' : `${Math.round(interval[0] * 100)}-${formatPercent(interval[1])}`;
}

const isDecided = ({ afterDecisions }: SetupSummary): boolean => afterDecisions !== undefined;

function afterDecisionsCell({ afterDecisions: after }: SetupSummary): string {
  if (after === undefined) return '-';
  return after.counted > 0 ? formatTally(after, after.acceptance) : '0/0';
}

const earlierCell = ({ earlier }: SetupSummary): string => (earlier ? formatTally(earlier) : '-');

function sourceColumn(source: string): SetupColumn {
  const rateOf = ({ bySource }: SetupSummary): SourceRate | undefined => bySource?.find((one) => one.source === source);
  return {
    title: inWords(source),
    cell: (setup) => {
      const rate = rateOf(setup);
      return rate ? formatTally(rate, rate.acceptance) : '-';
    },
    matters: (setup) => rateOf(setup) !== undefined,
  };
}

const GROUPS: SetupColumn[][] = [
  [
    { title: 'Accepted', cell: (setup) => `${setup.accepted}/${setup.counted}` },
    {
      title: 'Rate',
      cell: (setup) => formatPercent(setup.acceptance) + (setup.partial && setup.counted > 0 ? ' (partial)' : ''),
    },
    { title: '95% interval', cell: intervalCell },
    { title: 'Score', cell: (setup) => formatScore(setup.meanScore) },
  ],
  [
    { title: 'Blame uncertain', cell: (setup) => String(setup.uncertain?.trials ?? 0), matters: hasUncertain },
    {
      title: 'Rate without them',
      cell: (setup) => formatPercent((setup.uncertain ?? setup).acceptance),
      matters: hasUncertain,
    },
  ],
  [{ title: 'Earlier runs', cell: earlierCell, matters: ({ earlier }) => earlier !== undefined }],
  SOURCES.map(sourceColumn),
  [{ title: 'After decisions', cell: afterDecisionsCell, matters: isDecided }],
  [
    { title: 'Time/accepted', cell: ({ msPerAccepted: ms }) => (ms === null ? '-' : formatDuration(ms)) },
    {
      title: 'Energy/accepted',
      cell: formatEnergyPerAccepted,
      matters: (setup) => setup.energyJPerAccepted !== null,
    },
    {
      title: 'Cost/accepted',
      cell: ({ costPerAccepted: cost = null }) => (cost === null ? '-' : formatCost(cost)),
      matters: (setup) => setup.costPerAccepted !== undefined,
    },
    {
      title: 'Peak VRAM',
      cell: ({ peakVramMiB: peak }) => (peak === null ? '-' : formatSize(peak * MiB)),
      matters: (setup) => setup.peakVramMiB !== null,
    },
  ],
  [
    { title: 'k', cell: (setup) => String(setup.passRates.at(-1)?.k ?? '-'), matters: isRepeated },
    { title: 'pass@k', cell: (setup) => formatPercent(setup.passRates.at(-1)?.passAtK ?? null), matters: isRepeated },
    { title: 'pass^k', cell: (setup) => formatPercent(setup.passRates.at(-1)?.passHatK ?? null), matters: isRepeated },
    { title: 'Flaky tasks', cell: (setup) => `${setup.flakyTasks.length}/${setup.tasks}`, matters: isRepeated },
  ],
  [
    { title: 'Excluded', cell: (setup) => String(setup.excluded), matters: hasExcluded },
    { title: 'Rate with excluded', cell: (setup) => formatPercent(setup.acceptanceWithExcluded), matters: hasExcluded },
    { title: 'Unfinished', cell: (setup) => String(setup.unfinished), matters: (setup) => setup.unfinished > 0 },
    { title: 'Not needed', cell: (setup) => String(setup.skipped), matters: (setup) => Boolean(setup.skipped) },
  ],
];

/** The columns that say something about these setups, in groups that belong side by side. */
export function setupColumns(setups: readonly SetupSummary[]): SetupColumn[][] {
  return GROUPS.map((group) =>
    group.filter((column) => setups.some((setup) => column.matters?.(setup) ?? true)),
  ).filter((group) => group.length > 0);
}
