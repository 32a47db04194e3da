// One setup's acceptance from run to run, with its interval.
import type { VNode } from 'preact';
import type { ListedRun, Setup } from '../../documents.js';
import { formatDay, formatHour, formatPercent, formatTime } from '../format.js';
import { go, runLink } from '../route.js';
import { color } from '../theme.js';
import { type Drawing, Plot, axis, paintDot } from './plot.js';

export interface Night {
  run: ListedRun;
  setup: Setup;
}

/** Why a night is no measure of what the latest one ran. */
function caveatsOf({ run, setup }: Night, latest: Night | undefined): string[] {
  return [
    run.state !== 'complete' && 'Not complete',
    run.tasksDigest !== latest?.run.tasksDigest && 'Other tasks than the latest',
    setup.digest !== latest?.setup.digest && 'Another agent or model than the latest',
  ].filter((caveat) => caveat !== false);
}

/** `nights` are oldest first. A point with a caveat is hollow. */
export function Trend({ nights, tint }: { nights: Night[]; tint: string }): VNode {
  const draw = (): Drawing => {
    const [stroke, surface] = [color(tint), color('surface')];
    const hidden = { width: 0, points: { show: false } };
    const isAlike = (night: Night): boolean => caveatsOf(night, nights.at(-1)).length === 0;
    const times = nights.map(({ run }) => run.createdAt);
    const labels = times.map(new Set(times.map(formatDay)).size > 1 ? formatDay : formatHour);
    // A lone run has no neighbour for a band to reach, so its interval is drawn a little to each side.
    const placed: [number, Night][] = nights.flatMap((night, at) =>
      (nights.length > 1 ? [at] : [-0.02, 0.02]).map((x): [number, Night] => [x, night]),
    );
    return {
      data: [
        placed.map(([x]) => x),
        placed.map(([, { setup }]) => setup.acceptanceInterval?.[1]),
        placed.map(([, { setup }]) => setup.acceptanceInterval?.[0]),
        placed.map(([, { setup }]) => setup.acceptance),
      ],
      series: [{}, hidden, hidden, { stroke, width: 2, points: { show: false } }],
      bands: [{ series: [1, 2], fill: `${stroke}1f` }],
      scales: { x: { time: false, range: [-0.3, nights.length - 0.7] }, y: { range: [0, 1] } },
      axes: [
        axis({
          size: 26,
          space: 56,
          grid: { show: false },
          incrs: [1, 2, 3, 5, 7, 14, 30, 60, 120, 365, 1000],
          values: (_, ticks) => ticks.map((at) => labels[at] ?? ''),
        }),
        axis({ size: 44, splits: [0, 0.5, 1], values: (_, ticks) => ticks.map(formatPercent) }),
      ],
      padding: [10, 16, 0, 0],
      cursor: { show: false },
      hooks: {
        draw: [
          (plot) =>
            nights.forEach((night, at) => {
              const radius = nights.length > 40 ? 1.5 : 3;
              paintDot(plot, [at, night.setup.acceptance ?? 0], radius, isAlike(night) ? stroke : surface, stroke);
            }),
        ],
      },
      targetAt: (plot, left) => {
        const night = nights[Math.round(plot.posToVal(left, 'x'))];
        if (night === undefined) return null;
        const { run, setup } = night;
        const result = `${formatPercent(setup.acceptance)}: ${setup.accepted} of ${setup.counted} accepted`;
        const caveat = caveatsOf(night, nights.at(-1));
        return { lines: [formatTime(run.createdAt), result, ...caveat], open: () => go(runLink(run.id)) };
      },
    };
  };
  const rates = nights.map(({ setup }) => formatPercent(setup.acceptance)).join(', ');
  const inputs = [tint, rates, nights.map(({ run, setup }) => run.id + run.state + setup.counted).join()];
  return <Plot label={`Acceptance, oldest run first: ${rates}`} height={140} draw={draw} inputs={inputs} />;
}
