// What a run with --until-clear takes from earlier runs, settled before its first trial.
import type { RunRecord } from '../bundle/run-schema.js';
import { InputError } from '../common/errors.js';
import { plural } from '../common/text.js';
import { raceAfter, storedBaseline, usableNights } from '../stats/earlier-trials.js';
import type { Gates } from '../stats/gates.js';
import { setupName } from '../stats/setup-name.js';
import type { Night } from '../stats/side.js';
import { sum } from '../common/numbers.js';
import type { ModelPool } from './model-pool.js';
import type { RunObserver } from './observer.js';

export interface RaceOptions {
  /** Drop setups that are clearly beaten, and end once the answer is clear. */
  untilClear?: boolean | undefined;
  /** The points within which setups are equal. */
  margin?: number | undefined;
  /** In a race, take no trial from earlier runs. */
  fresh?: boolean | undefined;
  /** In a race, hold each setup to this, and not to the others. */
  heldTo?: Gates['baseline'];
}

/** For callers of the library. The command's flags are checked as they are read. */
export function assertRaceable({ untilClear, margin = 1, shard }: RaceOptions & { shard?: unknown }): void {
  if (!(margin > 0 && margin < 100))
    throw new InputError(`The margin is ${margin}.`, 'Give points above 0 and below 100.');
  if (untilClear && shard) throw new InputError('A race cannot be split into shards.', 'Run it whole, or on Slurm.');
}

/** `models` is null where the servers are out of reach, as on a login node. */
export async function withRace(
  run: RunRecord,
  { fresh, heldTo }: RaceOptions,
  { runsDir, models, observer }: { runsDir: string; models: ModelPool | null; observer: RunObserver },
): Promise<RunRecord> {
  const tonight: Night = { runDir: '', run: structuredClone(run), trials: [], plan: run.plan };
  if (heldTo !== undefined) {
    const baseline = storedBaseline(tonight, (typeof heldTo === 'function' ? heldTo(tonight) : heldTo) ?? []);
    return { ...run, race: { seed: run.seed, earlier: [], alikeTasks: [], baseline } };
  }
  const nights = fresh ? [] : usableNights(runsDir, tonight);
  // Only its server can say whether a model is the one that it was. One that will not start fails in its own turn.
  for (const model of tonight.run.models) {
    if (model.server !== null || !nights.some(({ trials }) => trials.some((one) => one.model === model.key))) continue;
    model.server = (await models?.use(model.key).catch(() => null))?.server.facts ?? null;
  }
  const race = raceAfter(nights, tonight, (setup, why) =>
    observer.onStatus(`Earlier trials of ${setup} do not count: ${why}.`),
  );
  for (const stored of race.earlier) {
    const trials = plural(sum(stored.results.map(({ counted }) => counted)), 'trial');
    observer.onStatus(`${setupName(stored)} has ${trials} from ${plural(stored.runs.length, 'earlier run')}.`);
  }
  return { ...tonight.run, race };
}
