// A sweep's results in words, for every kind of report.
import { didNotFit } from '../bundle/outcome.js';
import type { Bundle } from '../bundle/reader.js';
import { formatDuration } from '../common/units.js';
import type { FactorEffect, LevelEffect } from '../explain/factors.js';
import { type Column, numberColumns } from './terminal.js';
import { formatPercent } from './wording.js';

export const EFFECTS_MEANING = 'Each value is set against the first, on the same tasks and with all else the same.';

export const NO_ROOM = 'Their servers ran out of memory while loading, so their trials are excluded.';

export const modelsThatDidNotFit = ({ trials }: Pick<Bundle, 'trials'>): string[] => [
  ...new Set(trials.filter(didNotFit).flatMap(({ model }) => model ?? [])),
];

export const FACTOR_COLUMNS: Column[] = [
  { title: 'Factor' },
  { title: 'Value' },
  ...numberColumns('Tasks', 'Rate', 'Time/accepted'),
  { title: 'Effect' },
];

function signedPoints(difference: number): string {
  const points = Math.round(difference * 100);
  return `${points > 0 ? '+' : ''}${points} point${Math.abs(points) === 1 ? '' : 's'}`;
}

function describeEffect({ acceptance, effect }: LevelEffect): string {
  if (effect === null) return acceptance === null ? 'not measured' : '';
  return effect.difference === 0
    ? 'none seen'
    : `${signedPoints(effect.difference)}, ${effect.isClear ? 'clear' : 'may be chance'}`;
}

/** `name` makes a name from the config safe to show. */
export function factorRows(factors: readonly FactorEffect[], name: (text: string) => string): string[][] {
  return factors.flatMap(({ entry, factor, tasks, levels }) =>
    levels.map((level, at) => [
      at === 0 ? name(`${entry} ${factor}`) : '',
      name(level.label),
      level.acceptance === null ? '-' : String(tasks),
      formatPercent(level.acceptance),
      level.msPerAccepted === null ? '-' : formatDuration(level.msPerAccepted),
      describeEffect(level),
    ]),
  );
}
