import type { PlannedTrial } from '../bundle/run-schema.js';
import { unitOf } from '../bundle/shards.js';

/** Trials that share a model. */
export interface Group {
  model: string | null;
  trials: PlannedTrial[];
  /** To be called once the model is ready, by which a race learns what a load costs. */
  onLoaded?: () => void;
}

export const modelsOf = (plan: readonly PlannedTrial[]): Group['model'][] => [
  ...new Set(plan.map(({ model }) => model)),
];

export function byModel(trials: readonly PlannedTrial[]): Group[] {
  return modelsOf(trials).map((model) => ({ model, trials: trials.filter((trial) => trial.model === model) }));
}

/**
 * A round's groups. The plan's order of `models` keeps those that share a server together. Every other round goes
 * through it backwards, so that it begins with the one that is loaded.
 */
export function inLoadOrder(
  trials: readonly PlannedTrial[],
  models: readonly Group['model'][],
  round: number,
): Group[] {
  const groups = byModel(trials).sort((a, b) => models.indexOf(a.model) - models.indexOf(b.model));
  return round % 2 === 0 ? groups : groups.reverse();
}

/**
 * The groups to run, one after the other. With a deadline they come in rounds, each of which gives every setup the same
 * tasks. The first has one task, to learn the pace. Each later one is planned to take half the time that is left.
 */
export function* groupsInOrder(
  trials: readonly PlannedTrial[],
  deadline: number | null,
  clock: () => number = Date.now,
): Generator<Group> {
  if (deadline === null) return yield* byModel(trials);
  const sizes = new Map<string, number>();
  for (const unit of trials.map(unitOf)) sizes.set(unit, (sizes.get(unit) ?? 0) + 1);
  // What an earlier night left half done comes first.
  const units = [...sizes].sort(([, a], [, b]) => a - b).map(([unit]) => unit);
  const startedAt = clock();
  let done = 0;
  for (let rounds = 0; units.length > 0; rounds++) {
    const unitMs = done === 0 ? 0 : ((clock() - startedAt) / done) * (sizes.get(units[0] ?? '') ?? 1);
    const leftMs = deadline - clock();
    if (leftMs <= unitMs) return;
    const round = new Set(units.splice(0, done === 0 ? 1 : Math.max(1, Math.floor(leftMs / 2 / unitMs))));
    const chosen = trials.filter((trial) => round.has(unitOf(trial)));
    for (const group of inLoadOrder(chosen, modelsOf(trials), rounds)) {
      yield group;
      done += group.trials.length;
    }
  }
}
