// The paired sign-flip test. If two setups are equal, each task's difference is as likely to have the other sign.
// Flipping the signs of a subset of tasks gives a total at least as high exactly when that subset sums to 0 or less,
// so both the test and its interval are questions about subsets.
import { createHash } from 'node:crypto';
import type { Interval } from './statistics.js';
import { mean, sum } from '../common/numbers.js';

/** The chance of a false alarm on each side. */
const TAIL = 0.025;
/** With five, even a clean sweep comes about by chance once in 16. */
export const FEWEST_DIFFERING = 6;
/** Every number up to 16 divides it, so differences of rates become whole numbers, and ties stay ties. */
const UNITS = 720_720;
const MOST_EXACT_STEPS = 2_000_000;
const DRAWS = 20_000;

export type Winner = 'a' | 'b' | 'undecided';

export interface SignFlipTest {
  verdict: Winner;
  /** Two-sided. */
  pValue: number;
  /** False if the p-value comes from seeded draws. */
  exact: boolean;
  differing: number;
}

const toUnits = (difference: number): number => Math.sign(difference) * Math.round(Math.abs(difference) * UNITS);

/** The mean of each non-empty subset, or of a fixed random choice of subsets if there are too many. */
function subsetMeans(values: readonly number[]): Float64Array {
  const isWhole = 2 ** values.length <= DRAWS;
  const outputLength = Math.ceil(values.length / 8);
  const membersOf = (draw: number): Uint8Array =>
    isWhole
      ? Uint8Array.of((draw + 1) & 0xff, (draw + 1) >> 8)
      : createHash('shake128', { outputLength }).update(`sign-flip ${draw}`).digest();
  return Float64Array.from({ length: isWhole ? 2 ** values.length - 1 : DRAWS - 1 }, (_, draw) => {
    const members = membersOf(draw);
    let total = 0;
    let size = 0;
    for (let at = 0; at < values.length; at++) {
      const isMember = ((members[at >> 3] ?? 0) >> (at & 7)) & 1;
      total += isMember * (values[at] ?? 0);
      size += isMember;
    }
    return size === 0 ? NaN : total / size;
  }).filter((value) => !Number.isNaN(value));
}

/** The share of all subsets that sum to 0 or less. Null if there are too many different sums to follow. */
function exactTail(values: readonly number[]): number | null {
  let chances = new Map([[0, 1]]);
  let steps = 0;
  for (const value of values) {
    steps += chances.size;
    if (steps > MOST_EXACT_STEPS || chances.size > MOST_EXACT_STEPS / 16) return null;
    const next = new Map<number, number>();
    for (const [total, chance] of chances) {
      next.set(total, (next.get(total) ?? 0) + chance / 2);
      next.set(total + value, (next.get(total + value) ?? 0) + chance / 2);
    }
    chances = next;
  }
  return sum([...chances].map(([total, chance]) => (total <= 0 ? chance : 0)));
}

/** What was observed counts as one draw, which keeps the test valid. */
function drawnTail(values: readonly number[]): number {
  const means = subsetMeans(values);
  return (1 + means.filter((value) => value <= 0).length) / (1 + means.length);
}

/** `differences` holds A's rate minus B's, one a task. */
export function signFlipTest(differences: readonly number[]): SignFlipTest {
  const values = differences.map(toUnits).filter((value) => value !== 0);
  const lead = Math.sign(sum(values));
  if (lead === 0) return { verdict: 'undecided', pValue: 1, exact: true, differing: values.length };
  const towardsLead = values.map((value) => value * lead);
  const exact = exactTail(towardsLead);
  const tail = exact ?? drawnTail(towardsLead);
  const leader = lead > 0 ? 'a' : 'b';
  return {
    verdict: tail > TAIL ? 'undecided' : leader,
    pValue: Math.min(1, 2 * tail),
    exact: exact !== null,
    differing: values.length,
  };
}

/** `means` are the sorted subset means of `values`. The end is above 0 exactly when the test found a lead. */
function lowEnd(values: readonly number[], means: Float64Array, isAhead: boolean): number {
  // The lowest true difference that the test would not reject (Hartigan, 1969).
  const inverted = means[Math.floor(TAIL * (means.length + 1)) - 1] ?? -UNITS;
  // Tasks that all agree would give an interval of no width. This share of tasks may be unlike any that was seen.
  const unseen = 1 - TAIL ** (1 / values.length);
  const ifUnseenLose = (loss: number): number => (1 - unseen) * mean(values) - unseen * loss;
  if (!isAhead) return Math.min(0, inverted, ifUnseenLose(UNITS)) / UNITS;
  // Drawn subsets can fall just short of what the exact test found.
  const aboveZero = inverted > 0 ? inverted : (means.find((value) => value > 0) ?? mean(values));
  const cautious = ifUnseenLose(mean(values.filter((value) => value !== 0).map(Math.abs)));
  return Math.min(aboveZero, cautious > 0 ? cautious : aboveZero) / UNITS;
}

/** The 95% interval of the mean difference. It leaves out 0 exactly when `verdict`, the test's, is decided. */
export function signFlipInterval(differences: readonly number[], verdict: Winner): Interval {
  const values = differences.map(toUnits);
  const means = subsetMeans(values).sort();
  const mirrored = [values.map((value) => -value), means.map((value) => -value).reverse()] as const;
  // Adding to 0 turns -0 into 0.
  return [0 + lowEnd(values, means, verdict === 'a'), 0 - lowEnd(...mirrored, verdict === 'b')];
}
