// Model and tool calls, GPU load, VRAM and power, one above the other on one time axis.
import type { VNode } from 'preact';
import { useId, useRef } from 'preact/hooks';
import uPlot from 'uplot';
import type { GpuTrack, Step, Timeline } from '../../documents.js';
import { formatClock, formatGiB, formatSpan } from '../format.js';
import { color, seriesName } from '../theme.js';
import { type Drawing, Plot, type HoverTarget, axis } from './plot.js';

export const TIME_STEPS_MS = [1, 2, 5, 10, 20, 50, 100, 200, 500].concat(
  [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21_600, 86_400].map((seconds) => seconds * 1000),
);
const [AXIS_PX, LANE_PX, TICKS_PX, REACH_PX] = [68, 22, 26, 5];

const LANES: { name: string; tint: string; has: (step: Step) => boolean }[] = [
  { name: 'Model', tint: 'accent', has: ({ kind }) => kind === 'model' },
  { name: 'Tools', tint: 'series-1', has: ({ kind, source }) => kind === 'tool' && source === 'gateway' },
  { name: 'Harness', tint: 'muted', has: ({ kind, source }) => kind === 'network' || source === 'harness' },
  { name: 'Claims', tint: 'warn-fill', has: ({ source }) => source === 'agent' },
];

interface Measure {
  name: string;
  tint: string;
  values: (gpu: GpuTrack) => (number | null)[];
  limit: (gpu: GpuTrack) => number | null;
  format: (value: number) => string;
}

const MEASURES: Measure[] = [
  {
    name: 'GPU',
    tint: 'series-4',
    values: (gpu) => gpu.utilizationPct,
    limit: () => 100,
    format: (value) => `${Math.round(value)}%`,
  },
  {
    name: 'VRAM',
    tint: 'series-5',
    values: (gpu) => gpu.vramUsedMiB,
    limit: (gpu) => gpu.vramTotalMiB,
    format: formatGiB,
  },
  {
    name: 'Power',
    tint: 'series-3',
    values: (gpu) => gpu.powerW,
    limit: (gpu) => gpu.powerLimitW,
    format: (value) => `${Math.round(value)} W`,
  },
];

/** Of steps that are as near, the shortest, since the others can be reached beside it. */
function nearest(steps: readonly Step[], atMs: number): Step | undefined {
  const cost = ({ atMs: start, endMs = start }: Step): number =>
    Math.max(0, start - atMs, atMs - endMs) + (endMs - start) / 1e9;
  return steps.reduce<Step | undefined>((best, step) => (best && cost(best) <= cost(step) ? best : step), undefined);
}

/** The sample that is drawn nearest to the pointer. Many may share a pixel, and a peak among them must be within reach. */
function sampleAt(
  plot: uPlot,
  times: readonly number[],
  values: readonly (number | null)[],
  left: number,
  top: number,
): number {
  const across = times.map((atMs) => Math.abs(plot.valToPos(atMs, 'x') - left));
  const reach = across.reduce((least, distance) => Math.min(least, distance), Infinity) + REACH_PX;
  const distances = across.map((distance, at) =>
    distance > reach ? Infinity : Math.hypot(distance, plot.valToPos(values[at] ?? 0, 'y') - top),
  );
  return distances.indexOf(distances.reduce((least, distance) => Math.min(least, distance), Infinity));
}

/** Where a step begins and ends, in the canvas's own pixels. Null if it is out of view. */
function spanOf(plot: uPlot, { atMs, endMs = atMs }: Step): [from: number, to: number] | null {
  const { left, width } = plot.bbox;
  const [from, to] = [plot.valToPos(atMs, 'x', true), plot.valToPos(endMs, 'x', true)];
  if (to < left || from > left + width) return null;
  const start = Math.max(left, from);
  return [start, Math.max(start + 2 * uPlot.pxRatio, Math.min(left + width, to) - 1)];
}

/** `steps` are in order of time. Those that overlap are painted as one, since thousands may share a few pixels. */
function paintSpans(plot: uPlot, steps: readonly Step[], fill: string, top: number, height: number): void {
  const joined: [from: number, to: number][] = [];
  for (const step of steps) {
    const [span, last] = [spanOf(plot, step), joined.at(-1)];
    if (span && last && span[0] <= last[1]) last[1] = Math.max(last[1], span[1]);
    else if (span) joined.push(span);
  }
  plot.ctx.fillStyle = fill;
  for (const [from, to] of joined) plot.ctx.fillRect(from, top, to - from, height);
}

interface Props {
  timeline: Timeline;
  selected: Step | undefined;
  onSelect: (step: Step) => void;
}

export function TimeAxis({ timeline, selected, onSelect }: Props): VNode {
  const { steps, gpus } = timeline;
  const syncKey = useId();
  const latest = useRef({ selected, onSelect });
  latest.current = { selected, onSelect };
  const lanes = LANES.map((lane) => ({ ...lane, steps: steps.filter(lane.has) })).filter(
    (lane) => lane.steps.length > 0,
  );
  const measures = MEASURES.filter(({ values }) => gpus.some((gpu) => values(gpu).some((value) => value !== null)));
  const endMs = Math.max(
    steps.reduce((last, step) => Math.max(last, step.endMs ?? step.atMs), 1),
    ...gpus.map(({ atMs }) => atMs.at(-1) ?? 0),
  );

  const target = (step: Step | undefined, lines: string[]): HoverTarget => ({
    lines: step ? [...lines, step.endMs ? `${step.title}, ${formatSpan(step.endMs - step.atMs)}` : step.title] : lines,
    open: step && (() => latest.current.onSelect(step)),
  });
  const paintSelection = (plot: uPlot): void => {
    const { selected: step } = latest.current;
    if (step) paintSpans(plot, [step], `${color('accent')}1c`, plot.bbox.top, plot.bbox.height);
  };
  const shared = (isLast: boolean, y: uPlot.Axis): Pick<Drawing, 'axes' | 'cursor' | 'padding'> => ({
    axes: [
      axis({
        size: isLast ? TICKS_PX : 0,
        space: 90,
        incrs: TIME_STEPS_MS,
        values: (_plot, ticks, _axis, _space, stepMs) => ticks.map((ms) => (isLast ? formatClock(ms, stepMs) : '')),
      }),
      axis({ size: AXIS_PX, ...y }),
    ],
    cursor: { y: false, points: { show: false }, sync: { key: syncKey }, drag: { dist: 6 } },
    padding: [6, 24, isLast ? 0 : 6, 0],
  });

  const drawLanes = (): Drawing => ({
    ...shared(measures.length === 0, {
      grid: { show: false },
      splits: lanes.map((_, at) => at + 0.5),
      values: lanes.map(({ name }) => name),
    }),
    data: [
      [0, endMs],
      [null, null],
    ],
    series: [{}, {}],
    scales: { x: { time: false }, y: { range: [0, lanes.length], dir: -1 } },
    hooks: {
      draw: [
        paintSelection,
        (plot) =>
          lanes.forEach((lane, at) => {
            const height = plot.bbox.height / lanes.length;
            const [top, problems] = [plot.bbox.top + height * (at + 0.2), lane.steps.filter((step) => step.isProblem)];
            paintSpans(plot, lane.steps, color(lane.tint), top, height * 0.6);
            // Last, so that no crowd of other steps can cover one.
            paintSpans(plot, problems, color('bad-fill'), top, height * 0.6);
          }),
      ],
    },
    targetAt: (plot, left, top) => {
      const step = nearest(lanes[Math.floor(plot.posToVal(top, 'y'))]?.steps ?? [], plot.posToVal(left, 'x'));
      return step ? target(step, [formatClock(step.atMs)]) : null;
    },
  });

  const drawMeasure = ({ name, tint, values, limit, format }: Measure, isLast: boolean): Drawing => {
    const highest = (gpu: GpuTrack): number =>
      values(gpu).reduce<number>((most, value) => Math.max(most, value ?? 0), limit(gpu) ?? 1);
    const top = Math.max(...gpus.map(highest));
    return {
      ...shared(isLast, { splits: [0, top / 2, top], values: ['', name, format(top)] }),
      // The first table gives every chart the same two ends.
      data: uPlot.join([
        [
          [0, endMs],
          [undefined, undefined],
        ],
        ...gpus.map((gpu): uPlot.AlignedData => [gpu.atMs, values(gpu)]),
      ]),
      series: [
        {},
        { show: false },
        ...gpus.map((gpu, at) => {
          const stroke = color(gpus.length > 1 ? seriesName(at) : tint);
          return { stroke, fill: `${stroke}1a`, width: 1.5, points: { show: gpu.atMs.length < 3 } };
        }),
      ],
      scales: { x: { time: false }, y: { range: [0, top] } },
      hooks: { draw: [paintSelection] },
      targetAt: (plot, left, down) => {
        const atMs = plot.posToVal(left, 'x');
        const readings = gpus.map((gpu) => {
          const at = sampleAt(plot, gpu.atMs, values(gpu), left, down);
          const value = values(gpu)[at] ?? null;
          return `${gpu.name}: ${value === null ? 'unknown' : format(value)} at ${formatClock(gpu.atMs[at] ?? 0)}`;
        });
        const observed = steps.filter(({ source }) => source !== 'agent');
        return target(nearest(observed, atMs), readings);
      },
    };
  };

  const common = { inputs: [timeline], highlight: selected };
  return (
    <div class="time-axis">
      {lanes.length > 0 && (
        <Plot
          {...common}
          label="Model and tool calls over time"
          height={lanes.length * LANE_PX + 12 + (measures.length === 0 ? TICKS_PX : 0)}
          draw={drawLanes}
        />
      )}
      {measures.map((measure, at) => (
        <Plot
          {...common}
          key={measure.name}
          label={`${measure.name} over time`}
          height={64 + (at === measures.length - 1 ? TICKS_PX - 6 : 0)}
          draw={() => drawMeasure(measure, at === measures.length - 1)}
        />
      ))}
    </div>
  );
}
