// How long a plan will take, judged by the trials of earlier runs.
import path from 'node:path';
import { isCounted } from '../bundle/outcome.js';
import { listRunIds, readBundle } from '../bundle/reader.js';
import type { PlannedTrial } from '../bundle/run-schema.js';
import type { TrialRecord } from '../bundle/trial-schema.js';
import { InputError } from '../common/errors.js';
import { leastConcurrency } from '../config/concurrency.js';
import type { Config } from '../config/schema.js';
import { TRIALS_BESIDE } from './scheduler.js';
import { groupBy } from '../stats/statistics.js';
import { mean, sum } from '../common/numbers.js';
import { setupName } from '../stats/summary.js';

const MOST_RUNS = 20;

/** What a trial may have in common with earlier ones, the best guide first. */
const LIKENESSES: ((trial: PlannedTrial) => string)[] = [
  (trial) => `${setupName(trial)}:${trial.task}`,
  setupName,
  ({ agent, model }) => (model === null ? `agent ${agent}` : `model ${model}`),
];

export interface Estimate {
  /** For the trials that have a precedent. Null if none has. */
  totalMs: number | null;
  /** How many have one. */
  estimatedTrials: number;
  /** The setups that have none. */
  unknownSetups: string[];
  /** The agents' time if each uses its whole budget. */
  budgetMs: number;
}

interface Pace {
  agentMs: number;
  harnessMs: number;
}

/** The counted trials of the newest runs that share a model or a setup with the plan. */
export function readHistory(
  runsDir: string,
  plan: readonly PlannedTrial[],
  likenesses: typeof LIKENESSES = LIKENESSES,
): TrialRecord[] {
  const wanted = likenesses.map((keyOf) => ({ keyOf, keys: new Set(plan.map(keyOf)) }));
  const isLike = (trial: PlannedTrial): boolean => wanted.some(({ keyOf, keys }) => keys.has(keyOf(trial)));
  const runs: TrialRecord[][] = [];
  for (const id of listRunIds(runsDir).reverse()) {
    if (runs.length === MOST_RUNS) break;
    try {
      const trials = readBundle(path.join(runsDir, id)).trials.filter((one) => isCounted(one.outcome) && isLike(one));
      if (trials.length > 0) runs.push(trials);
    } catch (error) {
      // A damaged run is left out of the estimate.
      if (!(error instanceof InputError)) throw error;
    }
  }
  return runs.flat();
}

/** The largest of three lower bounds: by the agents at once, by the trials at once, and by the longest trial. */
function wallMs(paces: readonly Pace[], concurrency: number): number {
  const whole = paces.map(({ agentMs, harnessMs }) => agentMs + harnessMs);
  return Math.max(
    sum(paces.map(({ agentMs }) => agentMs)) / concurrency,
    sum(whole) / (concurrency + TRIALS_BESIDE),
    whole.reduce((longest, ms) => Math.max(longest, ms), 0),
  );
}

export function estimateTime(
  plan: readonly PlannedTrial[],
  history: readonly TrialRecord[],
  config: Pick<Config, 'concurrency' | 'budget'>,
): Estimate {
  const concurrency = leastConcurrency(config);
  const { budget } = config;
  const paceOf = (trials: readonly TrialRecord[]): Pace => ({
    agentMs: mean(trials.map(({ agentMs }) => Math.min(agentMs, budget.time))),
    harnessMs: mean(trials.map(({ timing }) => timing.harnessMs)),
  });
  const guides = LIKENESSES.map((keyOf) => {
    const paces = new Map([...groupBy(history, keyOf)].map(([key, trials]) => [key, paceOf(trials)]));
    return (trial: PlannedTrial) => paces.get(keyOf(trial));
  });
  const guess = (trial: PlannedTrial): Pace | undefined => guides.map((guide) => guide(trial)).find(Boolean);
  // Models take turns, so each one's trials are timed apart.
  const groups = [...groupBy(plan, ({ model }) => model ?? '').values()];
  const paces = groups.map((trials) => trials.flatMap((trial) => guess(trial) ?? []));
  const estimatedTrials = paces.flat().length;
  return {
    totalMs: estimatedTrials === 0 ? null : Math.round(sum(paces.map((group) => wallMs(group, concurrency)))),
    estimatedTrials,
    unknownSetups: [...new Set(plan.filter((trial) => !guess(trial)).map(setupName))].sort(),
    budgetMs: sum(groups.map(({ length }) => Math.ceil(length / concurrency))) * budget.time,
  };
}
