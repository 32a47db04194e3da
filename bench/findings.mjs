// The lines that rows print. A target is judged by the median of the rounds.
import { Unavailable, eachRound } from './rounds.mjs';

/**
 * @typedef {import('./rounds.mjs').Samples<number>} Samples
 * @typedef {{ unit: string, atMost?: number, atLeast?: number, under?: number }} Target
 * @typedef {Record<string, unknown>} Line
 */

const BOUNDS = {
  atMost: { words: 'at most', holds: (value, bound) => value <= bound },
  atLeast: { words: 'at least', holds: (value, bound) => value >= bound },
  under: { words: 'under', holds: (value, bound) => value < bound },
};

/** @type {(values: number[]) => number} */
export function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[Math.floor((sorted.length - 1) / 2)] + sorted[Math.floor(sorted.length / 2)]) / 2;
}

/** @type {(value: number) => string} */
export const rounded = (value) => (Math.abs(value) >= 100 ? value.toFixed(0) : value.toPrecision(3));

/**
 * A figure with its spread, and its target if it has one.
 * @param {string} measure
 * @param {Samples} samples
 * @param {Target} target
 * @param {string} [figures] What the samples were worked out from.
 * @returns {Line}
 */
export function figure(measure, samples, target, figures = '') {
  const kind = Object.keys(BOUNDS).find((name) => name in target);
  const goal = kind ? `${BOUNDS[kind].words} ${target[kind]} ${target.unit}` : '';
  if (samples instanceof Unavailable) return { measure, target: goal, result: `not measured: ${samples.message}` };
  if (samples.length === 0 || !samples.every(Number.isFinite)) throw new Error(`${measure}: got [${samples}].`);
  return {
    measure,
    median: `${rounded(median(samples))} ${target.unit}`,
    'min to max': `${rounded(Math.min(...samples))} to ${rounded(Math.max(...samples))}`,
    rounds: samples.length,
    figures,
    target: goal,
    result: kind ? (BOUNDS[kind].holds(median(samples), target[kind]) ? 'met' : 'missed') : '',
  };
}

/**
 * The ratio is taken within each round, so that a slow spell of the machine falls on both sides.
 * @param {string} measure
 * @param {Samples} above
 * @param {Samples} below
 * @param {Target} target Its `unit` is that of the samples. The bound is on their ratio.
 * @returns {Line}
 */
export function ratio(measure, above, below, target) {
  const ratios = eachRound([above, below], (a, b) => a / b);
  const sides = ratios instanceof Unavailable ? [] : [above, below];
  const figures = sides.map((samples) => `${rounded(median(samples))} ${target.unit}`).join(' ÷ ');
  return figure(measure, ratios, { ...target, unit: '×' }, figures);
}

/**
 * As Markdown, aligned for a terminal. A column that no line fills is left out.
 * @param {Line[]} lines
 * @returns {string}
 */
export function table(lines) {
  const fullestFirst = lines.toSorted((a, b) => Object.keys(b).length - Object.keys(a).length);
  const columns = [...new Set(fullestFirst.flatMap(Object.keys))]
    .map((name) => [name, ...lines.map((line) => String(line[name] ?? ''))])
    .filter(([, ...cells]) => cells.some(Boolean))
    .map(([name, ...cells]) => {
      const width = Math.max(3, name.length, ...cells.map((cell) => cell.length));
      return [name, '-'.repeat(width), ...cells].map((cell) => cell.padEnd(width));
    });
  return (columns[0] ?? []).map((_, at) => `| ${columns.map((cells) => cells[at]).join(' | ')} |`).join('\n');
}
