// Which trials of a run are still to do.
import { isExcluded, isRetried } from '../bundle/outcome.js';
import type { Bundle } from '../bundle/reader.js';
import type { PlannedTrial, RunRecord } from '../bundle/run-schema.js';
import { shareOf } from '../bundle/shards.js';
import type { TrialRecord } from '../bundle/trial-schema.js';
import { neededTrials } from '../stats/race-state.js';

/** The last attempt that a trial may have, after it has ended in this way. */
export type LastAttemptOf = (record: TrialRecord) => number;

/** With `retryExcluded`, each excluded trial starts its count of attempts afresh, unless its task was set aside. */
export function lastAttempts(bundle: Bundle, retries: number, retryExcluded: boolean): LastAttemptOf {
  const broken = new Set(bundle.run.setAside?.map(({ id }) => id));
  const again = bundle.trials.filter(({ outcome, task }) => retryExcluded && isExcluded(outcome) && !broken.has(task));
  const spent = new Map(again.map(({ id, attempt }) => [id, attempt]));
  return (trial) => (spent.get(trial.id) ?? 0) + (isRetried(trial) ? retries : 0) + 1;
}

export function needsRunning(record: TrialRecord | null, lastAttemptOf: LastAttemptOf): boolean {
  if (record === null || record.outcome === 'interrupted') return true;
  return isExcluded(record.outcome) && record.attempt < lastAttemptOf(record);
}

/** The trials that one process answers for, done or not. A race has no shards, since only its earliest tasks can decide it. */
export function trialsInScope(bundle: Bundle, shard?: RunRecord['shard']): PlannedTrial[] {
  return bundle.run.race ? neededTrials(bundle) : shareOf(bundle.run.plan, shard ?? bundle.run.shard);
}

export function pendingTrials(
  bundle: Bundle,
  lastAttemptOf: LastAttemptOf,
  shard?: RunRecord['shard'],
): PlannedTrial[] {
  const records = new Map(bundle.trials.map((trial) => [trial.id, trial]));
  return trialsInScope(bundle, shard).filter(
    ({ id }) => !bundle.damaged.has(id) && needsRunning(records.get(id) ?? null, lastAttemptOf),
  );
}
