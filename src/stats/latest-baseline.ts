// What `--baseline latest` means: the newest earlier run that this one can be held to.
import path from 'node:path';
import { isCounted } from '../bundle/outcome.js';
import { listRunIds, readBundle } from '../bundle/reader.js';
import type { PlannedTrial } from '../bundle/run-schema.js';
import { mixedModels, setupChange } from './setup-identity.js';
import { type Night, isOfSetup, narrow, setupsOf, tasksOf, wholeRun } from './side.js';
import { groupBy } from './statistics.js';
import { sum } from '../common/numbers.js';
import { setupName } from './setup-name.js';

/** A few excluded trials must not send the gate back to an older night. */
const ENOUGH_OF_THE_FULLEST = 0.8;
/** Once this many runs could serve, no older one is read. */
const MOST_CANDIDATES = 60;

/** Newest first. */
export const earlierIds = (runsDir: string, beforeId: string | null): string[] =>
  listRunIds(runsDir)
    .filter((id) => /^\d{8}-/.test(id) && (beforeId === null || id < beforeId))
    .reverse();

export const earlierNights = (runsDir: string, beforeId: string | null, setup: string | undefined): Generator<Night> =>
  readNights(runsDir, earlierIds(runsDir, beforeId), setup);

/** Each is read only when asked for. `setup` is `AGENT` or `AGENT/MODEL`. */
export function* readNights(runsDir: string, ids: readonly string[], setup: string | undefined): Generator<Night> {
  for (const id of ids) {
    let night: Night;
    try {
      night = wholeRun(readBundle(path.join(runsDir, id)));
    } catch {
      // One damaged run must not cost every later night its gate.
      continue;
    }
    if (mixedModels(night).length === 0)
      yield* narrow([night], (trial) => setup === undefined || isOfSetup(trial, setup));
  }
}

/** How many of the planned trials have a judged counterpart in `earlier`. */
function coverageOf(
  earlier: Night,
  plan: readonly PlannedTrial[],
  digests: ReadonlyMap<string, string> | null,
  byName: boolean,
): number {
  const keyOf = (trial: PlannedTrial): string => JSON.stringify([trial.task, byName && setupName(trial)]);
  const before = tasksOf([earlier]);
  const judged = earlier.trials.filter(
    ({ task, outcome }) => isCounted(outcome) && (digests === null || digests.get(task) === before.get(task)),
  );
  const counterparts = groupBy(judged, keyOf);
  return sum(
    [...groupBy(plan, keyOf)].map(([key, { length }]) => Math.min(length, counterparts.get(key)?.length ?? 0)),
  );
}

/**
 * Of the runs that cover most of the plan, the newest whose agents and models are unchanged, or else the newest. Before
 * the run, `tonight` is null, and only names are known. Null if no run has a trial to compare.
 */
export function chooseBaseline(
  earlier: Iterable<Night>,
  plan: readonly PlannedTrial[],
  tonight: Night | null,
): Night | null {
  const digests = tonight && tasksOf([tonight]);
  const isLone = new Set(plan.map(setupName)).size === 1;
  const named: { night: Night; coverage: number; isSame: boolean }[] = [];
  const renamed: typeof named = [];
  for (const night of earlier) {
    const coverage = coverageOf(night, plan, digests, true);
    if (coverage > 0) {
      const isSame = tonight === null || setupChange(night, tonight, night.plan, plan) === null;
      if (isSame && coverage >= ENOUGH_OF_THE_FULLEST * plan.length) return night;
      if (named.push({ night, coverage, isSame }) === MOST_CANDIDATES) break;
    } else if (isLone && setupsOf([night]).length === 1 && renamed.length < MOST_CANDIDATES) {
      renamed.push({ night, coverage: coverageOf(night, plan, digests, false), isSame: false });
    }
  }
  // A lone setup is held to a lone one of another name only if it has never run under its own.
  const candidates = named.length > 0 ? named : renamed.filter(({ coverage }) => coverage > 0);
  const fullest = Math.max(...candidates.map(({ coverage }) => coverage));
  const full = candidates.filter(({ coverage }) => coverage >= ENOUGH_OF_THE_FULLEST * fullest);
  return (full.find(({ isSame }) => isSame) ?? full[0])?.night ?? null;
}
