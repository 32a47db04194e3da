// Each trial's score against what it cost.
import type { VNode } from 'preact';
import type { RunDocument, TrialRow } from '../../documents.js';
import { formatScore, inWords, trialName } from '../format.js';
import { setupColor } from '../parts/badges.js';
import { go, trialLink } from '../route.js';
import { color } from '../theme.js';
import { type Drawing, Plot, axis, paintDot } from './plot.js';

const REACH_PX = 14;

interface Props {
  run: RunDocument;
  label: string;
  cost: (row: TrialRow) => number | null | undefined;
  format: (cost: number) => string;
  /** Round steps for the axis. */
  steps?: number[];
}

export function Scatter({ run, label, cost, format, steps }: Props): VNode {
  const draw = (): Drawing => {
    const points = run.trials.flatMap((row) => {
      const [x, y] = [cost(row), row.score];
      return typeof x === 'number' && typeof y === 'number' ? [{ row, x, y }] : [];
    });
    const most = points.reduce((widest, { x }) => Math.max(widest, x), 1) * 1.06;
    const tints = new Map(run.setups.map(({ name }) => [name, color(setupColor(run, name))]));
    return {
      data: [
        [0, most],
        [null, null],
      ],
      series: [{}, {}],
      scales: { x: { time: false, range: [0, most] }, y: { range: [-4, 104] } },
      axes: [
        axis({ size: 30, space: 80, ...(steps && { incrs: steps }), values: (_, ticks) => ticks.map(format) }),
        axis({ size: 44, splits: [0, 25, 50, 75, 100] }),
      ],
      padding: [4, 24, 0, 0],
      cursor: { show: false },
      hooks: {
        draw: [
          (plot) => {
            for (const { row, x, y } of points) {
              const tint = tints.get(row.setup) ?? '';
              const fill = row.status === 'accepted' ? `${tint}b0` : 'transparent';
              paintDot(plot, [x, y], points.length > 500 ? 2 : 4, fill, tint);
            }
          },
        ],
      },
      targetAt: (plot, left, top) => {
        let [nearest, least] = [undefined as (typeof points)[number] | undefined, REACH_PX];
        for (const point of points) {
          const distance = Math.hypot(plot.valToPos(point.x, 'x') - left, plot.valToPos(point.y, 'y') - top);
          if (distance < least) [nearest, least] = [point, distance];
        }
        if (nearest === undefined) return null;
        const { row, x, y } = nearest;
        return {
          lines: [trialName(row), row.setup, `${inWords(row.outcome ?? '')}, score ${formatScore(y)}, ${format(x)}`],
          open: () => go(trialLink(run.id, row.id)),
        };
      },
    };
  };
  return <Plot label={label} height={230} draw={draw} inputs={[run]} />;
}
