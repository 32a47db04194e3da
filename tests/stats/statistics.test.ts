import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { signFlipInterval, signFlipTest } from '../../src/stats/sign-flip.js';
import { acceptanceInterval, passAtK, passHatK, passRates } from '../../src/stats/statistics.js';
import { mean, sum } from '../../src/common/numbers.js';
import { seededRandom, times } from '../support/bundles.js';

const tallyOf = (accepted, counted) => ({ accepted, counted });
const choose = (n, k) => (k === 0n ? 1n : n < k ? 0n : (choose(n - 1n, k - 1n) * n) / k);
const tallies = fc.integer({ min: 1, max: 6 }).chain((n) => fc.nat(n).map((accepted) => tallyOf(accepted, n)));
const difference = fc.tuple(tallies, tallies).map(([a, b]) => a.accepted / a.counted - b.accepted / b.counted);
const near = (...values) => values.map((value) => expect.closeTo(value, 3));

describe('pass@k and pass^k', () => {
  it('match the closed forms', () => {
    for (const n of [1, 2, 3, 5, 10, 40]) {
      for (let c = 0; c <= n; c++) {
        for (let k = 1; k <= n; k++) {
          const share = (some) => Number(choose(BigInt(some), BigInt(k))) / Number(choose(BigInt(n), BigInt(k)));
          expect(passAtK(tallyOf(c, n), k)).toBeCloseTo(1 - share(n - c), 12);
          expect(passHatK(tallyOf(c, n), k)).toBeCloseTo(share(c), 12);
        }
      }
    }
  });

  it('do not overflow', () => expect(passAtK(tallyOf(1, 5000), 2500)).toBeCloseTo(0.5, 9));

  it('leave out a task with fewer than k trials', () => {
    expect(passRates([tallyOf(1, 2), tallyOf(2, 2), tallyOf(0, 1)])).toEqual([
      { k: 1, tasks: 3, passAtK: 0.5, passHatK: 0.5 },
      { k: 2, tasks: 2, passAtK: 1, passHatK: 0.5 },
    ]);
  });
});

describe('the acceptance interval', () => {
  it("is Wilson's with one trial a task", () => {
    expect(acceptanceInterval([...times(8, tallyOf(1, 1)), ...times(2, tallyOf(0, 1))])).toEqual(near(0.4902, 0.9433));
  });

  it('gains nothing from repeats that always agree, at 0% and 100% too', () => {
    expect(acceptanceInterval(times(4, tallyOf(50, 50)))).toEqual([...near(0.5101), 1]);
    expect(acceptanceInterval(times(4, tallyOf(0, 50)))).toEqual([0, ...near(0.4899)]);
    expect(acceptanceInterval([tallyOf(50, 50), tallyOf(0, 50)])).toEqual(near(0.0945, 0.9055));
  });

  it('stays wide for one task, however often it was tried', () => {
    const [low, high] = acceptanceInterval([tallyOf(500, 1000)]);
    expect(high - low).toBeGreaterThan(0.8);
  });

  it('holds the rate, within 0 and 1', () => {
    const holds = (all) => {
      const rate = sum(all.map(({ accepted }) => accepted)) / sum(all.map(({ counted }) => counted));
      const [low, high] = acceptanceInterval(all);
      return low >= 0 && low <= rate && rate <= high && high <= 1 && low < high;
    };
    fc.assert(fc.property(fc.array(tallies, { minLength: 1, maxLength: 30 }), holds), { seed: 1, numRuns: 500 });
  });
});

describe('the sign-flip test', () => {
  it('gives the p-value that trying every flip gives', () => {
    const check = (differences) => {
      const totals = differences.reduce((sums, d) => sums.flatMap((total) => [total + d, total - d]), [0]);
      const asFar = totals.filter((total) => Math.abs(total) >= Math.abs(sum(differences)) - 1e-9);
      expect(signFlipTest(differences).pValue).toBeCloseTo(asFar.length / totals.length, 12);
    };
    fc.assert(fc.property(fc.array(difference, { maxLength: 11 }), check), { seed: 2, numRuns: 300 });
  });

  it('needs six differing tasks', () => {
    expect(signFlipTest([...times(5, 1), ...times(500, 0)]).verdict).toBe('undecided');
    expect(signFlipTest([...times(6, 1), ...times(500, 0)])).toMatchObject({ verdict: 'a', pValue: 1 / 32 });
  });

  it('draws the same flips every time when it cannot try them all', () => {
    const random = seededRandom(3);
    const differences = Array.from({ length: 80 }, () => random() - 0.4);
    const test = signFlipTest(differences);
    expect(test).toMatchObject({ exact: false, verdict: 'a' });
    expect(signFlipTest(differences)).toEqual(test);
    expect(signFlipTest(differences.map((d) => -d))).toEqual({ ...test, verdict: 'b' });
  });

  function checkInterval(differences) {
    const { verdict, pValue } = signFlipTest(differences);
    const [low, high] = signFlipInterval(differences, verdict);
    expect(low > 0 ? 'a' : high < 0 ? 'b' : 'undecided').toBe(verdict);
    expect([-1 <= low, low <= mean(differences) + 1e-6, mean(differences) - 1e-6 <= high, high <= 1]).not.toContain(
      false,
    );
    const swapped = differences.map((d) => -d);
    const mirror = signFlipTest(swapped);
    expect(mirror).toMatchObject({ pValue, verdict: { a: 'b', b: 'a', undecided: 'undecided' }[verdict] });
    expect(signFlipInterval(swapped, mirror.verdict)).toEqual([0 - high, 0 - low]);
  }

  it('has an interval that agrees with the verdict, and mirrors when the sides swap', () => {
    const leaning = fc.oneof(difference, difference.map(Math.abs), difference.map(Math.abs));
    const lists = (minLength, maxLength) => fc.array(leaning, { minLength, maxLength, size: 'max' });
    fc.assert(fc.property(lists(1, 12), checkInterval), { seed: 4, numRuns: 300 });
    fc.assert(fc.property(lists(15, 40), checkInterval), { seed: 5, numRuns: 10 });
  });

  it.each([
    [13, 4],
    [18, 7],
    [29, 15],
    [40, 23],
    [62, 41],
  ])('agrees on the edge too: %i wins and %i losses', (wins, losses) => {
    checkInterval([...times(wins, 1), ...times(losses, -1), ...times(30, 0)]);
  });

  it('does not claim certainty when all tasks agree', () => {
    expect(signFlipInterval(times(20, 0), 'undecided')).toEqual(near(-0.1684, 0.1684));
    expect(signFlipInterval(times(6, 1), 'a')).toEqual(near(0.0815, 1));
    expect(signFlipInterval(times(4, 1), 'undecided')).toEqual([-1, 1]);
  });
});
