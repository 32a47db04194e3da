// One setup's acceptance from run to run, with its intervals.
import type { VNode } from 'preact';
import uPlot from 'uplot';
import type { TrendPoint } from '../../documents.js';
import { formatDay, formatHour, formatPercent, formatTime } from '../format.js';
import { go, runLink } from '../route.js';
import { color } from '../theme.js';
import { type Drawing, Plot, axis, paintDot } from './plot.js';

type Point = [x: number, y: number];

function paintLine(plot: uPlot, ends: [Point, Point], stroke: string, width: number, dashes: number[] = []): void {
  const { ctx } = plot;
  ctx.save();
  ctx.beginPath();
  for (const [x, y] of ends) ctx.lineTo(plot.valToPos(x, 'x', true), plot.valToPos(y, 'y', true));
  Object.assign(ctx, { strokeStyle: stroke, lineWidth: width * uPlot.pxRatio });
  ctx.setLineDash(dashes.map((length) => length * uPlot.pxRatio));
  ctx.stroke();
  ctx.restore();
}

/** `nights` are oldest first. A line joins those that can be compared, and a point with a caveat is hollow. */
export function TrendChart({ nights, tint }: { nights: TrendPoint[]; tint: string }): VNode {
  const draw = (): Drawing => {
    const [stroke, surface, isCrowded] = [color(tint), color('surface'), nights.length > 40];
    const times = nights.map(({ createdAt }) => createdAt);
    const labels = times.map(new Set(times.map(formatDay)).size > 1 ? formatDay : formatHour);
    const pointOf = (at: number): Point => [at, nights[at]?.acceptance ?? 0];
    const upright = (x: number, [low, high]: [number, number]): [Point, Point] => [
      [x, low],
      [x, high],
    ];
    const paint = (plot: uPlot): void => {
      nights.forEach(({ acceptanceInterval: interval, change, continues }, at) => {
        if (interval) paintLine(plot, upright(at, interval), `${stroke}2e`, isCrowded ? 2 : 7);
        if (change) paintLine(plot, upright(at - 0.5, [0, 1]), color('warn-fill'), 1.5, [4, 3]);
        const before = nights.slice(0, at).findLastIndex(({ caveat }) => caveat === null);
        if (continues) paintLine(plot, [pointOf(before), pointOf(at)], stroke, 2);
      });
      nights.forEach(({ caveat }, at) =>
        paintDot(plot, pointOf(at), isCrowded ? 1.5 : 3, caveat === null ? stroke : surface, stroke),
      );
    };
    return {
      data: [
        [0, nights.length],
        [null, null],
      ],
      series: [{}, {}],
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
      hooks: { draw: [paint] },
      targetAt: (plot, left) => {
        const night = nights[Math.round(plot.posToVal(left, 'x'))];
        if (night === undefined) return null;
        const { run, createdAt, acceptance, accepted, counted, served, caveat, change } = night;
        const result = `${formatPercent(acceptance)}: ${accepted} of ${counted} accepted`;
        const lines = [formatTime(createdAt), served, result, caveat, change].filter((line) => line !== null);
        return { lines, open: () => go(runLink(run)) };
      },
    };
  };
  const label = `Acceptance, oldest run first: ${nights.map(({ acceptance }) => formatPercent(acceptance)).join(', ')}`;
  return <Plot label={label} height={140} draw={draw} inputs={[tint, JSON.stringify(nights)]} />;
}
