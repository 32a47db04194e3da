// The rounds of a run with --until-clear. Their sizes decide only what the race costs, never its answer.
import type { PlannedTrial } from '../bundle/run-schema.js';
import { plural } from '../common/text.js';
import type { Results } from '../stats/evidence.js';
import { progressOf } from '../stats/race-state.js';
import { mean } from '../common/numbers.js';
import { type Group, byModel, inLoadOrder, modelsOf } from './rounds.js';

/** Until a race has gone on for longer, it is expected to take this many units more, or all that are left. */
const SHORT_RACE = 50;

export interface RoundOptions {
  /** The run as it stands now. */
  read: () => Results;
  /** Excluded trials that get another go. They come first, since the race may have gone on without them. */
  retries: readonly PlannedTrial[];
  isRunnable: (trial: PlannedTrial) => boolean;
  /** By id, the trials to leave to other processes. */
  taken: () => ReadonlyMap<string, unknown>;
  /** The fewest units that keep the agents busy. */
  fewest: number;
  deadline: number | null;
  onStatus: (line: string) => void;
  clock?: () => number;
}

/**
 * Each round gives every setup that is left the same tasks. It costs a load of each model, and on average half of the
 * last round is not needed. The size is that at which the sum of the two is least.
 */
export function* groupsOfRace(options: RoundOptions): Generator<Group> {
  const { read, isRunnable, fewest, deadline, onStatus, clock = Date.now } = options;
  const offered = new Set<string>();
  const announced = new Set<string>();
  let [done, workMs, loadMs] = [0, 0, 0];
  const models = modelsOf(read().run.plan);
  yield* byModel(options.retries);
  for (let round = 0; ; round++) {
    // Claims are read before results, so that a trial which ends in between is in one of the two.
    const taken = options.taken();
    const results = read();
    const progress = progressOf(results);
    for (const [name, units] of progress?.dropped ?? []) {
      if (!announced.has(name)) onStatus(`${name} is dropped: it is clearly beaten after ${plural(units, 'task')}.`);
      announced.add(name);
    }
    const nextUnits = (count: number): PlannedTrial[][] => {
      const units: PlannedTrial[][] = [];
      for (const wanted of progress?.wanted() ?? []) {
        const free = wanted.filter((trial) => !offered.has(trial.id) && !taken.has(trial.id) && isRunnable(trial));
        if (free.length > 0 && units.push(free) === count) break;
      }
      return units;
    };
    const [next] = nextUnits(1);
    if (next === undefined) return;

    let size = deadline === null ? fewest : 1;
    if (offered.size > 0) {
      const unitMs = Math.max(1, (workMs / offered.size) * next.length);
      // No agent works while a group's first trial is prepared and its last is verified.
      const idleMs = mean(results.trials.map(({ timing }) => timing.harnessMs)) * byModel(next).length || 0;
      const expected = done > SHORT_RACE ? done : nextUnits(SHORT_RACE).length;
      size = Math.max(fewest, Math.round(Math.sqrt((2 * expected * (loadMs + idleMs)) / unitMs)));
      const leftMs = (deadline ?? Infinity) - clock() - loadMs;
      if (leftMs <= unitMs) return;
      size = Math.max(1, Math.min(size, Math.floor(leftMs / 2 / unitMs)));
    }
    const groups = inLoadOrder(nextUnits(size).flat(), models, round);
    [done, loadMs] = [done + size, 0];
    for (const group of groups) {
      const askedAt = clock();
      let readyAt = askedAt;
      yield { ...group, onLoaded: () => void (readyAt = clock()) };
      for (const { id } of group.trials) offered.add(id);
      [loadMs, workMs] = [loadMs + readyAt - askedAt, workMs + clock() - readyAt];
    }
  }
}
