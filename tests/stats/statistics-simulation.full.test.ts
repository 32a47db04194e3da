// Seeded. With --reporter=verbose it shows the rates that docs/statistics.md quotes.
import { describe, expect, it } from 'vitest';
import { compareSides } from '../../src/stats/compare.js';
import { wholeRun } from '../../src/stats/side.js';
import { signFlipInterval, signFlipTest } from '../../src/stats/sign-flip.js';
import { acceptanceInterval } from '../../src/stats/statistics.js';
import { makeBundle, seededRandom, times } from '../support/bundles.js';

const NIGHTS = 2000;
const percent = (share) => `${(share * 100).toFixed(1)}%`;

/** The accepted trials of each task, given each task's chance. */
const night = (random, chances, repeats) =>
  chances.map((chance) => times(repeats, 0).filter(() => random() < chance).length);

/** Mostly easy and hard tasks, with a mean of 0.5. */
const mixedChances = (random, tasks) => times(tasks, 0).map(() => Math.sin((random() * Math.PI) / 2) ** 2);

function throughCompare(accepted, repeats) {
  const results = accepted.map((count) => '1'.repeat(count).padEnd(repeats, '0'));
  return [wholeRun(makeBundle({ agent: results }))];
}

/** The share of nights with each verdict. `chancesOf` gives the tasks' chances for A and for B. */
function simulate(repeats, chancesOf) {
  const random = seededRandom(2026);
  const counts = { a: 0, b: 0, undecided: 0 };
  for (let at = 0; at < NIGHTS; at++) {
    const [a, b] = chancesOf(random).map((chances) => night(random, chances, repeats));
    const { verdict, pValue } = signFlipTest(a.map((accepted, task) => (accepted - b[task]) / repeats));
    counts[verdict] += 1 / NIGHTS;
    // Whole bundles and intervals are too slow for every night. A few show that `compare` gives this same verdict.
    if (at >= 3) continue;
    const comparison = compareSides(throughCompare(a, repeats), throughCompare(b, repeats));
    expect(comparison).toMatchObject({ verdict, pValue: expect.closeTo(pValue, 9) });
  }
  return counts;
}

const SIZES = [4, 20, 200].flatMap((tasks) => [1, 3].map((repeats) => ({ tasks, repeats })));

describe('compare', () => {
  it.for(SIZES)('calls equal setups different at most about 5% of the time: $tasks x $repeats', async (size, test) => {
    const alike = simulate(size.repeats, () => times(2, times(size.tasks, 0.5)));
    const mixed = simulate(size.repeats, (random) => times(2, mixedChances(random, size.tasks)));
    await test.annotate(`alike tasks ${percent(alike.a + alike.b)}, mixed tasks ${percent(mixed.a + mixed.b)}`);
    for (const { a, b } of [alike, mixed]) expect(a + b).toBeLessThanOrEqual(0.055);
  });

  it.for([
    { low: 0.3, high: 0.8, tasks: 20, repeats: 3 },
    { low: 0.5, high: 0.65, tasks: 200, repeats: 1 },
  ])('finds $low against $high at least 80% of the time: $tasks x $repeats', async (size, test) => {
    const { b } = simulate(size.repeats, () => [times(size.tasks, size.low), times(size.tasks, size.high)]);
    await test.annotate(`found ${percent(b)}`);
    expect(b).toBeGreaterThanOrEqual(0.8);
  });

  it('has an interval that holds the true difference: 0.8 against 0.3, 10 x 3', async (test) => {
    const random = seededRandom(2026);
    const covering = times(NIGHTS, 0).filter(() => {
      const [a, b] = [0.8, 0.3].map((chance) => night(random, times(10, chance), 3));
      const differences = a.map((accepted, task) => (accepted - b[task]) / 3);
      const [low, high] = signFlipInterval(differences, signFlipTest(differences).verdict);
      return low <= 0.5 && 0.5 <= high;
    });
    await test.annotate(`covered ${percent(covering.length / NIGHTS)}`);
    expect(covering.length / NIGHTS).toBeGreaterThanOrEqual(0.93);
  });
});

describe('the acceptance interval', () => {
  it.for(SIZES)('holds the true rate about 95% of the time: $tasks x $repeats', async ({ tasks, repeats }, test) => {
    const random = seededRandom(2026);
    // Squared, the chances have a mean of 3/8.
    const covering = times(NIGHTS, 0).filter(() => {
      const chances = mixedChances(random, tasks).map((chance) => chance ** 2);
      const tallies = night(random, chances, repeats).map((accepted) => ({ accepted, counted: repeats }));
      const [low, high] = acceptanceInterval(tallies);
      return low <= 3 / 8 && 3 / 8 <= high;
    });
    await test.annotate(`covered ${percent(covering.length / NIGHTS)}`);
    expect(covering.length / NIGHTS).toBeGreaterThanOrEqual(0.93);
  });
});
