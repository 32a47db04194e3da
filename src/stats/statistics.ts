// Figures for one setup. Repeats of a task are not independent, so everything starts from one tally a task.
import { isCounted } from '../bundle/outcome.js';
import type { TrialRecord } from '../bundle/trial-schema.js';
import { mean, sum } from '../common/numbers.js';

const Z_95 = 1.959963984540054;

export type Interval = [low: number, high: number];

export interface Tally {
  accepted: number;
  /** At least 1. */
  counted: number;
}

/** What `k` tries at a task give, as a mean over the `tasks` that were tried that often. */
export interface PassRates {
  k: number;
  tasks: number;
  /** pass@k: at least one try is accepted. */
  passAtK: number;
  /** pass^k: every try is. */
  passHatK: number;
}

export const rateOf = ({ accepted, counted }: Tally): number => accepted / counted;

export function groupBy<T>(items: readonly T[], keyOf: (item: T) => string): Map<string, T[]> {
  const groups = new Map<string, T[]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

/** A task with no counted trial has no tally. */
export function tallyByTask(trials: readonly Pick<TrialRecord, 'task' | 'outcome'>[]): Map<string, Tally> {
  const tallies = new Map<string, Tally>();
  for (const { task, outcome } of trials.filter((trial) => isCounted(trial.outcome))) {
    const { accepted, counted } = tallies.get(task) ?? { accepted: 0, counted: 0 };
    tallies.set(task, { accepted: accepted + Number(outcome === 'accepted'), counted: counted + 1 });
  }
  return tallies;
}

export function wilson(rate: number, size: number): Interval {
  const pull = Z_95 ** 2 / size;
  const centre = (rate + pull / 2) / (1 + pull);
  const reach = (Z_95 * Math.sqrt((rate * (1 - rate) + pull / 4) / size)) / (1 + pull);
  return [rate === 0 ? 0 : centre - reach, rate === 1 ? 1 : centre + reach];
}

/** Wilson's 95% interval, on a sample size between the number of tasks and the number of trials. */
export function acceptanceInterval(tallies: readonly Tally[]): Interval | null {
  if (tallies.length === 0) return null;
  const trials = sum(tallies.map(({ counted }) => counted));
  const rate = sum(tallies.map(({ accepted }) => accepted)) / trials;
  const weight = sum(tallies.map(({ counted }) => counted ** 2));
  // Tasks with unequal numbers of trials are worth fewer equal ones.
  const tasks = trials ** 2 / weight;
  if (rate === 0 || rate === 1) return wilson(rate, tasks);
  // The spread between tasks, as a share of the most it can be: 1 if each task always or never passes.
  const variance = sum(tallies.map(({ accepted, counted }) => (accepted - rate * counted) ** 2)) / weight;
  const seen = Math.min(1, variance / (rate * (1 - rate)));
  // A few tasks can look alike by luck, so about four made-up ones with the widest spread are counted in.
  const spread = (seen * tasks + Z_95 ** 2) / (tasks + Z_95 ** 2);
  return wilson(rate, Math.min(trials, tasks / spread));
}

/** C(some, k) / C(all, k), as a product, which cannot overflow. */
function chanceAllAmong(some: number, all: number, k: number): number {
  let chance = 1;
  for (let drawn = 0; drawn < k && chance > 0; drawn++) chance *= (some - drawn) / (all - drawn);
  return chance;
}

export const passAtK = ({ accepted, counted }: Tally, k: number): number =>
  1 - chanceAllAmong(counted - accepted, counted, k);
export const passHatK = ({ accepted, counted }: Tally, k: number): number => chanceAllAmong(accepted, counted, k);

const USUAL_KS = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 20, 50, 100];

/** For each usual k, up to the number of trials that at least half of the tasks have, which comes last. */
export function passRates(tallies: readonly Tally[]): PassRates[] {
  const most = tallies.map(({ counted }) => counted).sort((a, b) => a - b)[Math.floor(tallies.length / 2)];
  if (most === undefined) return [];
  return [...USUAL_KS.filter((k) => k < most), most].map((k) => {
    const tried = tallies.filter(({ counted }) => counted >= k);
    return {
      k,
      tasks: tried.length,
      passAtK: mean(tried.map((tally) => passAtK(tally, k))),
      passHatK: mean(tried.map((tally) => passHatK(tally, k))),
    };
  });
}
