// What each factor of a sweep does to acceptance, with everything else held the same.
import type { TaskResult } from '../bundle/race-schema.js';
import { mean, sum } from '../common/numbers.js';
import { type Cell, cellsIn } from '../config/sweep.js';
import { peakWealth } from '../stats/bets.js';
import { type Results, evidenceOf } from '../stats/evidence.js';
import { meanTest } from '../stats/mean-test.js';
import { progressOf } from '../stats/race-state.js';
import type { Setup } from '../stats/setup-name.js';
import { signFlipTest } from '../stats/sign-flip.js';
import { groupBy, rateOf } from '../stats/statistics.js';

const FALSE_ALARMS = 0.05;

export interface LevelEffect {
  label: string;
  /** The mean over the factor's tasks. Null if no trial has this value, or none can be matched. */
  acceptance: number | null;
  /** Against the first value that has an acceptance. Null for that one. */
  effect: { difference: number; pValue: number; isClear: boolean } | null;
  msPerAccepted: number | null;
}

export interface FactorEffect {
  of: 'agent' | 'model';
  /** The entry of the config that has the sweep. */
  entry: string;
  factor: string;
  /** Those on which its values were tried with all else the same. Tasks of one origin count as one. */
  tasks: number;
  levels: LevelEffect[];
}

/** One setup's counted trials of one task, with those that a race took from earlier runs. */
type Result = TaskResult & Setup;

/** Tasks that count as one, and how many such they stand for. */
interface Sample {
  results: Result[];
  weight: number;
}

/** Two-sided. A race stops on its results, so it takes a test that may be looked at after every task. */
function pValueOf(differences: readonly number[], weights: readonly number[], isRace: boolean): number {
  const ways = [differences, differences.map((value) => -value)];
  if (isRace) return Math.min(1, ...ways.map((way) => 2 / peakWealth(way, weights)));
  return Math.max(signFlipTest(differences).pValue, Math.min(1, ...ways.map((way) => 2 * meanTest(way))));
}

function effectOf(
  of: FactorEffect['of'],
  [entry, cells]: [string, [string, Cell][]],
  factor: string,
  { samples, isRace }: { samples: readonly Sample[]; isRace: boolean },
): FactorEffect {
  const levelsOf = new Map(cells.map(([name, { levels }]) => [name, levels]));
  const labelOf = (result: Result): string | undefined => levelsOf.get(result[of] ?? '')?.[factor];
  const tried = new Set(samples.flatMap(({ results }) => results.flatMap((one) => labelOf(one) ?? []))).size;
  const allElse = (result: Result): string =>
    JSON.stringify([
      result.task,
      of === 'agent' ? result.model : result.agent,
      { ...levelsOf.get(result[of] ?? ''), [factor]: 0 },
    ]);
  const units = samples.flatMap(({ results, weight }) => {
    const own = results.filter((one) => labelOf(one) !== undefined);
    // A cell that did not fit, or was cut short, must not tilt the other factors.
    const blocks = [...groupBy(own, allElse).values()].filter(({ length }) => length === tried);
    return blocks.length === 0 ? [] : [{ matched: blocks.flat(), weight }];
  });
  const weights = units.map(({ weight }) => weight);
  const total = (values: readonly number[]): number => sum(values.map((value, at) => value * (weights[at] ?? 0)));

  let base: number[] | undefined;
  const levels = [...new Set(cells.map(([, cell]) => cell.levels[factor] ?? ''))].map((label): LevelEffect => {
    const byUnit = units.map(({ matched }) => matched.filter((result) => labelOf(result) === label));
    if (byUnit.flat().length === 0) return { label, acceptance: null, effect: null, msPerAccepted: null };
    const rates = byUnit.map((results) => mean(results.map(rateOf)));
    const differences = base?.map((rate, at) => (rates[at] ?? 0) - rate);
    base ??= rates;
    const totalOf = (key: 'accepted' | 'agentMs'): number =>
      total(byUnit.map((results) => sum(results.map((result) => result[key]))));
    return {
      label,
      acceptance: total(rates) / sum(weights),
      effect: differences
        ? {
            difference: total(differences) / sum(weights),
            pValue: pValueOf(differences, weights, isRace),
            isClear: false,
          }
        : null,
      msPerAccepted: totalOf('accepted') === 0 ? null : totalOf('agentMs') / totalOf('accepted'),
    };
  });
  return { of, entry, factor, tasks: units.length, levels };
}

/** In the order in which a race takes them. */
function samplesOf(bundle: Results): Sample[] {
  const [{ units, entrants }, progress] = [evidenceOf(bundle), progressOf(bundle)];
  return units
    .map((unit) => ({
      weight: progress?.weightOf(unit) ?? 1,
      results: entrants.flatMap(({ agent, model, results }) =>
        unit.tasks.flatMap((task) => results.get(task) ?? []).map((result) => ({ ...result, agent, model })),
      ),
    }))
    .filter(({ weight }) => weight > 0);
}

/** None unless the run has a sweep. */
export function factorEffects(bundle: Results): FactorEffect[] {
  const { run } = bundle;
  if (cellsIn(run.config.models).size + cellsIn(run.config.agents).size === 0) return [];
  const data = { samples: samplesOf(bundle), isRace: run.race !== undefined };
  const factors = (['model', 'agent'] as const).flatMap((of) => {
    const cells = [...cellsIn(run.config[`${of}s`])];
    return [...groupBy(cells, ([, cell]) => cell.of)].flatMap((sweep) =>
      Object.keys(sweep[1][0]?.[1].levels ?? {}).map((factor) => effectOf(of, sweep, factor, data)),
    );
  });
  // The more values there are, the more of them differ by chance.
  const effects = factors.flatMap(({ levels }) => levels.flatMap(({ effect }) => effect ?? []));
  for (const effect of effects) effect.isClear = effect.pValue <= FALSE_ALARMS / effects.length;
  return factors.filter(({ levels }) => levels.length > 1);
}
