// Planted bugs may be easier than real work, so each source of tasks has a rate of its own.
import { isCounted } from '../bundle/outcome.js';
import type { RunRecord } from '../bundle/run-schema.js';
import type { TrialRecord } from '../bundle/trial-schema.js';
import { sum } from '../common/numbers.js';
import { ORIGIN_SOURCES } from '../task/origin.js';
import { type Interval, type Tally, acceptanceInterval } from './statistics.js';

export const SOURCES: readonly string[] = [...ORIGIN_SOURCES, 'other'];

export interface SourceRate {
  source: string;
  counted: number;
  accepted: number;
  acceptance: number;
  acceptanceInterval: Interval | null;
}

/** Empty if no task says where it came from. `talliesOf` weighs and groups tasks as the setup's own rate does. */
export function ratesBySource(
  tasks: RunRecord['tasks'],
  trials: readonly TrialRecord[],
  talliesOf: (trials: readonly TrialRecord[]) => Tally[],
): SourceRate[] {
  if (tasks.every(({ origin }) => origin === undefined)) return [];
  const sources = new Map(tasks.map(({ id, origin }) => [id, SOURCES.find((one) => one === origin?.source)]));
  return SOURCES.flatMap((source) => {
    const own = trials.filter(({ task, outcome }) => isCounted(outcome) && (sources.get(task) ?? 'other') === source);
    const tallies = talliesOf(own);
    if (tallies.length === 0) return [];
    return {
      source,
      counted: own.length,
      accepted: own.filter(({ outcome }) => outcome === 'accepted').length,
      acceptance: sum(tallies.map(({ accepted }) => accepted)) / sum(tallies.map(({ counted }) => counted)),
      acceptanceInterval: acceptanceInterval(tallies),
    };
  });
}
