// Each setup's acceptance against what it costs, as SVG. The viewer and the HTML report each bring their own `element`.
import { setupName } from '../stats/setup-name.js';
import type { SetupSummary } from '../stats/summary.js';
import { formatPercent } from './wording.js';

const [WIDTH, HEIGHT] = [360, 240];
const [LEFT, RIGHT, TOP, BOTTOM] = [42, 332, 18, 214];
const STEPS = [0, 0.25, 0.5, 0.75, 1];

export type Element<Node> = (
  tag: string,
  attributes: Record<string, string | number>,
  ...children: (Node | string)[]
) => Node;

interface Cost {
  title: string;
  of(setup: SetupSummary): number | null;
  /** What the figure is counted in, given the highest one. The axis ends on a round number of these. */
  unit(most: number): number;
  format(value: number, unit: number): string;
}

const short = (value: number): number => Number(value.toPrecision(3));

const COSTS: Cost[] = [
  {
    title: 'Peak VRAM',
    of: (setup) => setup.peakVramMiB,
    unit: () => 1024,
    format: (MiB) => `${short(MiB / 1024)} GiB`,
  },
  {
    title: 'Time for each accepted task',
    of: (setup) => setup.msPerAccepted,
    unit: (ms) => (ms < 180_000 ? 1000 : 60_000),
    format: (ms, unit) => `${short(ms / unit)} ${unit === 1000 ? 's' : 'min'}`,
  },
  {
    title: 'Energy for each accepted task',
    of: (setup) => setup.energyJPerAccepted,
    unit: () => 1000,
    format: (joules) => `${short(joules / 1000)} kJ`,
  },
];

function roundUp(value: number): number {
  const power = 10 ** Math.floor(Math.log10(value));
  return power * ([1, 1.2, 1.6, 2, 2.4, 3.2, 4, 6, 8].find((factor) => factor * power >= value) ?? 10);
}

function plot<Node>(setups: readonly SetupSummary[], cost: Cost, element: Element<Node>): Node | null {
  const points = setups.flatMap((setup, at) => {
    const [value, rate] = [cost.of(setup), setup.acceptance];
    return value === null || rate === null ? [] : [{ setup, rank: at + 1, value, rate }];
  });
  if (points.length === 0) return null;
  const most = Math.max(1, ...points.map(({ value }) => value));
  const unit = cost.unit(most);
  const end = roundUp(most / unit) * unit;
  const x = (value: number): number => short(LEFT + (value / end) * (RIGHT - LEFT));
  const y = (rate: number): number => short(BOTTOM - rate * (BOTTOM - TOP));
  const line = (d: string, opacity: number): Node => element('path', { d, stroke: 'currentColor', opacity });
  const text = (words: string, left: number, top: number, anchor: string): Node =>
    element('text', { x: left, y: top, 'text-anchor': anchor }, words);
  const axes = STEPS.flatMap((step) => [
    line(`M${LEFT} ${y(step)}H${RIGHT}M${x(step * end)} ${TOP}V${BOTTOM}`, 0.12),
    text(formatPercent(step), LEFT - 8, y(step) + 4, 'end'),
    text(step === 0 ? '0' : cost.format(step * end, unit), x(step * end), BOTTOM + 18, 'middle'),
  ]);
  const labelled: { left: number; top: number }[] = [];
  const dots = points.map(({ setup, rank, value, rate }) => {
    const isBeaten = points.some(
      (other) =>
        !other.setup.partial &&
        other.value <= value &&
        other.rate >= rate &&
        (other.value < value || other.rate > rate),
    );
    const [low, high] = setup.acceptanceInterval ?? [rate, rate];
    // Cells of a sweep often fall on one spot, so a number moves down until it is clear of the others.
    const place = { left: x(value) + 7, top: y(rate) + 4 };
    while (labelled.some(({ left, top }) => Math.abs(left - place.left) < 14 && Math.abs(top - place.top) < 11))
      place.top += 11;
    labelled.push(place);
    return element(
      'g',
      {},
      element('title', {}, `${setupName(setup)}: ${formatPercent(rate)}, ${cost.format(value, unit)}`),
      line(`M${x(value)} ${y(low)}V${y(high)}`, 0.3),
      element('circle', {
        cx: x(value),
        cy: y(rate),
        r: 4,
        stroke: '#3b82f6',
        'stroke-width': 1.5,
        fill: isBeaten ? 'transparent' : '#3b82f6',
      }),
      text(String(rank), place.left, place.top, 'start'),
    );
  });
  const label = `Acceptance against ${cost.title.replace(/^./, (first) => first.toLowerCase())}`;
  const frame = {
    viewBox: `0 0 ${WIDTH} ${HEIGHT}`,
    role: 'img',
    'aria-label': label,
    fill: 'currentColor',
    'font-size': 11,
  };
  return element('figure', {}, element('figcaption', {}, label), element('svg', frame, ...axes, ...dots));
}

export const plotsMeaning = (gpus: readonly { name: string | null }[]): string =>
  'Each point is a setup, with its 95% interval. It is hollow if another is better at no more cost, or as good at less. ' +
  `GPU: ${[...new Set(gpus.map(({ name }) => name))].join(', ') || 'none was found'}.`;

/** `setups` are best first. A cost that no setup has a figure for gets no plot. The key comes last. */
export function costPlots<Node>(setups: readonly SetupSummary[], element: Element<Node>): Node[] {
  const measured = setups.filter(({ counted }) => counted > 0);
  const plots = COSTS.flatMap((cost) => plot(measured, cost, element) ?? []);
  if (plots.length === 0)
    return [element('p', {}, 'There is nothing to plot: no trial was accepted, or has GPU figures.')];
  const names = measured.map(
    (setup) =>
      setupName(setup) + (setup.partial ? ' (partial)' : '') + (setup.gpuShared ? ' (GPU shared with other work)' : ''),
  );
  return [...plots, element('ol', {}, ...names.map((name) => element('li', {}, name)))];
}
