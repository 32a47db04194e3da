// Which trials of a plan a shard has.
import type { PlannedTrial, RunRecord } from './run-schema.js';

/** One task and one repetition: what every setup must have tried for the setups to be compared on it. */
export const unitOf = ({ task, repetition }: PlannedTrial): string => `${repetition}:${task}`;

/** The trials of one shard. Units are dealt out in an order that no seed affects, so shards need not agree on one. */
export function shareOf(plan: readonly PlannedTrial[], shard: RunRecord['shard']): PlannedTrial[] {
  if (shard === null) return [...plan];
  const units = new Set([...new Set(plan.map(unitOf))].sort().filter((_, at) => at % shard.count === shard.index - 1));
  return plan.filter((trial) => units.has(unitOf(trial)));
}
