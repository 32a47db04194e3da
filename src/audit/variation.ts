// Tells a change that sways an agent from the agent's own randomness.
import { sum } from '../common/numbers.js';
import { type Decided, pass, unmet } from './finding.js';

/** `none`: it varies as much when nothing changes. `unclear`: it varies more, but chance could explain that. */
export type Sway = 'shown' | 'unclear' | 'none';

const MOST_CHANCE = 0.1;

const choose = (all: number, some: number): number => (some === 0 ? 1 : (choose(all - 1, some - 1) * all) / some);
const count = (pairs: readonly boolean[]): number => pairs.filter(Boolean).length;

/**
 * Each entry is a pair of runs, and true if the two differed. In `changed` one thing was changed between them, and in
 * `unchanged` nothing was. This is Fisher's exact test, one-sided.
 */
export function swayOf(changed: readonly boolean[], unchanged: readonly boolean[]): Sway {
  const [differing, anyway] = [count(changed), count(unchanged)];
  if (unchanged.length > 0 && differing * unchanged.length <= anyway * changed.length) return 'none';
  const asLopsided = Array.from(
    { length: anyway + 1 },
    (_, more) => choose(changed.length, differing + more) * choose(unchanged.length, anyway - more),
  );
  const chance = sum(asLopsided) / choose(changed.length + unchanged.length, differing + anyway);
  return chance < MOST_CHANCE ? 'shown' : 'unclear';
}

/** What becomes of the finding that one pair differed. */
export function givenSway(difference: Decided, sway: Sway): Decided {
  if (sway === 'shown') return difference;
  const finding =
    sway === 'none'
      ? pass('the two differ, but no more often than when nothing is changed')
      : unmet('the two differ, and chance could explain that');
  return { ...finding, at: difference.at };
}
