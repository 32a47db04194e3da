import type { VNode } from 'preact';
import type { RunDocument, ShownSetup } from '../../documents.js';
import {
  formatCount,
  formatEnergyPerAccepted,
  formatGiB,
  formatPercent,
  formatScore,
  formatSpan,
  formatTally,
} from '../format.js';
import { SetupName, setupColor } from '../parts/badges.js';
import { Card, Table, numeric } from '../parts/blocks.js';
import { IntervalBar } from '../parts/interval.js';
import { runLink } from '../route.js';

interface Figure {
  title: string;
  meaning: string;
  cell: (setup: ShownSetup) => string | VNode;
  /** The column is left out unless this holds for some setup. */
  matters?: (setup: ShownSetup) => boolean;
}

const FIGURES: Figure[] = [
  {
    title: 'Earlier runs',
    meaning: 'The trials that the race took over, and did not run again',
    cell: ({ earlier }) => (earlier ? formatTally(earlier) : '-'),
    matters: ({ earlier }) => earlier !== undefined,
  },
  {
    title: 'After decisions',
    meaning: 'The rate with each decided trial taken as it was decided',
    cell: ({ afterDecisions: after }) => (after?.decided ? formatTally(after, after.acceptance) : '-'),
    matters: ({ afterDecisions }) => afterDecisions !== undefined,
  },
  {
    title: 'Score',
    meaning: 'The mean of the counted trials, out of 100',
    cell: (setup) => formatScore(setup.meanScore),
  },
  {
    title: 'pass^k',
    meaning: 'The share of tasks that are accepted in all of k tries',
    cell: ({ passRates }) =>
      passRates.slice(-1).map(({ passHatK, k }) => `${formatPercent(passHatK)} (k=${k})`)[0] ?? '-',
    matters: ({ counted, tasks }) => counted > tasks,
  },
  {
    title: 'Time/accepted',
    meaning: 'All counted time, over the accepted trials',
    cell: (setup) => formatSpan(setup.msPerAccepted),
  },
  {
    title: 'Energy/accepted',
    meaning: 'All counted energy, over the accepted trials',
    cell: formatEnergyPerAccepted,
    matters: (setup) => setup.energyJPerAccepted !== null,
  },
  {
    title: 'VRAM',
    meaning: 'The peak',
    cell: (setup) => formatGiB(setup.peakVramMiB),
    matters: (setup) => setup.peakVramMiB !== null,
  },
  {
    title: 'Blame uncertain',
    meaning: "Counted failures that may not be the agent's fault, and the rate without them",
    cell: ({ uncertain }) => (
      <>
        {formatCount(uncertain?.trials ?? 0)}
        {uncertain && <div class="hint">rate {formatPercent(uncertain.acceptance)} without</div>}
      </>
    ),
    matters: ({ uncertain }) => uncertain !== undefined,
  },
  {
    title: 'Excluded',
    meaning: 'Trials that could not be judged, and the rate if they had all failed',
    cell: ({ excluded, acceptanceWithExcluded: rate }) => (
      <>
        {formatCount(excluded)}
        {excluded > 0 && <div class="hint">rate {formatPercent(rate)} if failed</div>}
      </>
    ),
    matters: ({ excluded }) => excluded > 0,
  },
];

function Interval({ setup, tint }: { setup: ShownSetup; tint: string }): VNode {
  const { acceptance, acceptanceInterval } = setup;
  if (acceptance === null || acceptanceInterval === null)
    return <span class="muted">{setup.earlier ? 'Not run again' : 'No counted trial'}</span>;
  const [low, high] = acceptanceInterval;
  return (
    <IntervalBar point={acceptance} range={acceptanceInterval} tint={tint}>
      {Math.round(low * 100)}–{formatPercent(high)}
    </IntervalBar>
  );
}

export function Leaderboard({ run }: { run: RunDocument }): VNode {
  const figures = FIGURES.filter(({ matters }) => matters === undefined || run.setups.some(matters));
  const titles = figures.map(({ title, meaning }) => numeric(<abbr title={meaning}>{title}</abbr>));
  return (
    <Card
      title="Leaderboard"
      hint="Each interval is of one setup alone. Two that overlap may still differ: the answer compares them task by task."
    >
      <Table columns={['Setup', numeric('Accepted'), { title: '95% interval', class: 'wide' }, ...titles]}>
        {run.setups.map((setup) => (
          <tr key={setup.name}>
            <th scope="row">
              <a href={runLink(run.id, 'trials', { setup: setup.name })} data-row>
                <SetupName run={run} name={setup.name} />
              </a>
            </th>
            <td class="number">
              <span class="muted">
                {formatCount(setup.accepted)}/{formatCount(setup.counted)}
              </span>{' '}
              <strong class="rate">{formatPercent(setup.acceptance)}</strong>
              {setup.partial && setup.counted > 0 && (
                <div class="hint">
                  <abbr title="The race ran it on only some of the tasks that the others had">partial</abbr>
                </div>
              )}
            </td>
            <td class="wide">
              <Interval setup={setup} tint={setupColor(run, setup.name)} />
            </td>
            {figures.map(({ cell }) => (
              <td class="number">{cell(setup)}</td>
            ))}
          </tr>
        ))}
      </Table>
    </Card>
  );
}
