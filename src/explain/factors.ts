// What each factor of a sweep does to acceptance, with everything else held the same.
import { isCounted } from '../bundle/outcome.js';
import type { Bundle } from '../bundle/reader.js';
import type { TrialRecord } from '../bundle/trial-schema.js';
import { mean, sum } from '../common/numbers.js';
import { type Cell, cellsIn } from '../config/sweep.js';
import { signFlipTest } from '../stats/sign-flip.js';
import { groupBy } from '../stats/statistics.js';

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
  /** Those on which its values were tried with all else the same. */
  tasks: number;
  levels: LevelEffect[];
}

const isAccepted = ({ outcome }: TrialRecord): number => Number(outcome === 'accepted');

function effectOf(
  of: FactorEffect['of'],
  [entry, cells]: [string, [string, Cell][]],
  factor: string,
  counted: readonly TrialRecord[],
): FactorEffect {
  const levelsOf = new Map(cells.map(([name, { levels }]) => [name, levels]));
  const labelOf = (trial: TrialRecord): string | undefined => levelsOf.get(trial[of] ?? '')?.[factor];
  const own = counted.filter((trial) => labelOf(trial) !== undefined);
  const tried = new Set(own.map(labelOf)).size;
  const allElse = (trial: TrialRecord): string =>
    JSON.stringify([
      trial.task,
      of === 'agent' ? trial.model : trial.agent,
      { ...levelsOf.get(trial[of] ?? ''), [factor]: 0 },
    ]);
  // A cell that did not fit, or was cut short, must not tilt the other factors.
  const blocks = [...groupBy(own, allElse).values()].filter((block) => new Set(block.map(labelOf)).size === tried);
  const tasks = [...groupBy(blocks, ([first]) => first?.task ?? '').values()];

  let base: number[] | undefined;
  const levels = [...new Set(cells.map(([, cell]) => cell.levels[factor] ?? ''))].map((label): LevelEffect => {
    const within = (block: TrialRecord[]): TrialRecord[] => block.filter((trial) => labelOf(trial) === label);
    const trials = blocks.flatMap(within);
    if (trials.length === 0) return { label, acceptance: null, effect: null, msPerAccepted: null };
    const rates = tasks.map((ofTask) => mean(ofTask.map((block) => mean(within(block).map(isAccepted)))));
    const differences = base?.map((rate, at) => (rates[at] ?? 0) - rate);
    base ??= rates;
    const accepted = sum(trials.map(isAccepted));
    return {
      label,
      acceptance: mean(rates),
      effect: differences
        ? { difference: mean(differences), pValue: signFlipTest(differences).pValue, isClear: false }
        : null,
      msPerAccepted: accepted === 0 ? null : sum(trials.map(({ agentMs }) => agentMs)) / accepted,
    };
  });
  return { of, entry, factor, tasks: tasks.length, levels };
}

/** None unless the run has a sweep. */
export function factorEffects({ run, trials }: Pick<Bundle, 'run' | 'trials'>): FactorEffect[] {
  const counted = trials.filter(({ outcome }) => isCounted(outcome));
  const factors = (['model', 'agent'] as const).flatMap((of) => {
    const cells = [...cellsIn(run.config[`${of}s`])];
    return [...groupBy(cells, ([, cell]) => cell.of)].flatMap((sweep) =>
      Object.keys(sweep[1][0]?.[1].levels ?? {}).map((factor) => effectOf(of, sweep, factor, counted)),
    );
  });
  // The more values there are, the more of them differ by chance.
  const effects = factors.flatMap(({ levels }) => levels.flatMap(({ effect }) => effect ?? []));
  for (const effect of effects) effect.isClear = effect.pValue <= FALSE_ALARMS / effects.length;
  return factors.filter(({ levels }) => levels.length > 1);
}
