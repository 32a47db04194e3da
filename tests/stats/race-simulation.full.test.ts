// How often the answer is wrong, over seeded nights. It prints the figures of docs/statistics.md.
import { expect, test } from 'vitest';
import { answerOf } from '../../src/stats/answer.js';
import { judgeGates } from '../../src/stats/gates.js';
import { seededRandom } from '../support/bundles.js';
import { simulate, world } from '../support/nights.js';

const NIGHTS = Number(process.env.NIGHTS ?? 100);
const TIMEOUT_MS = NIGHTS * 4000;
/** Long rounds make for a quick test, and the answer does not depend on them. */
const loadMs = 36_000_000;
/** A third of the tasks are hard, and a third easy. */
const mixed = (kind) => [0.1, 0.5, 0.85][Math.floor(kind * 3)];

/** The share of nights on which `isWrong` holds, for a race and for a run of every trial. */
async function errorRates(name, nightOf, isWrong) {
  const wrong = { race: 0, full: 0 };
  for (let seed = 1; seed <= NIGHTS; seed++) {
    for (const kind of ['race', 'full'])
      wrong[kind] += Number(isWrong(answerOf(simulate({ ...nightOf(seed), loadMs, isRace: kind === 'race' }))));
    await new Promise(setImmediate);
  }
  console.log(`${name}: race ${(100 * wrong.race) / NIGHTS}%, full run ${(100 * wrong.full) / NIGHTS}%`);
  return [wrong.race / NIGHTS, wrong.full / NIGHTS];
}
const isBest = ({ verdict }) => verdict === 'best';

test.each([2, 4, 12])(
  '%i equal setups get a best in at most one night in twenty',
  async (setups) => {
    const rates = await errorRates(
      `${setups} equal`,
      (seed) => world(seed, setups, setups > 4 ? 60 : 100, (_, kind) => mixed(kind)),
      isBest,
    );
    expect(Math.max(...rates)).toBeLessThanOrEqual(0.05);
  },
  TIMEOUT_MS,
);

test(
  'so do two equal setups with other strengths, tried three times beside two weak ones',
  async () => {
    const nightOf = (seed) => {
      const random = seededRandom(seed);
      // The first is a little better on three tasks in four, and far worse on the rest.
      const chances = Array.from({ length: 40 }, () => (random() < 0.75 ? [0.8, 0.5, 0.1, 0.1] : [0, 0.9, 0.1, 0.1]));
      const solves = (model, task) => random() < chances[task][Number(model)];
      return { models: ['0', '1', '2', '3'], tasks: 40, repeat: 3, seed, solves };
    };
    expect(Math.max(...(await errorRates('2 equal, 2 weak', nightOf, isBest)))).toBeLessThanOrEqual(0.05);
  },
  TIMEOUT_MS,
);

test(
  'and two of which one is a little better on nine tasks in ten, tried ten times',
  async () => {
    const nightOf = (seed) => {
      const random = seededRandom(seed);
      const chances = Array.from({ length: 10 }, () => (random() < 0.9 ? [1, 8 / 9] : [0, 1]));
      const solves = (model, task) => random() < chances[task][Number(model)];
      return { models: ['0', '1'], tasks: 10, repeat: 10, seed, solves };
    };
    expect(Math.max(...(await errorRates('2 equal, lopsided', nightOf, isBest)))).toBeLessThanOrEqual(0.05);
  },
  TIMEOUT_MS,
);

test.each([10, 5])(
  'setups %i points apart get equal in at most one night in twenty',
  async (points) => {
    // They agree on all other tasks, which makes them look most alike.
    const nightOf = (seed) => world(seed, 2, 200, (at, kind) => Number(kind < 0.4 + (at * points) / 100));
    const rates = await errorRates(`${points} apart`, nightOf, ({ verdict }) => verdict === 'equal');
    // At the margin itself the bound is nearly reached, so the count is allowed three standard errors.
    expect(Math.max(...rates)).toBeLessThanOrEqual(points === 10 ? 0.05 : 0.05 + 3 * Math.sqrt(0.05 / NIGHTS));
  },
  TIMEOUT_MS,
);

test(
  'a real lead is found, so the tests above cannot pass by never deciding',
  async () => {
    const nightOf = (seed) =>
      world(seed, 3, 100, (at, kind) => (at === 0 ? Math.min(1, mixed(kind) + 0.35) : mixed(kind)));
    const rates = await errorRates(
      'a lead of 28',
      nightOf,
      (answer) => isBest(answer) && answer.setups[0].model === 'm0',
    );
    expect(Math.min(...rates)).toBeGreaterThan(0.85);
  },
  TIMEOUT_MS,
);

test(
  'a raced gate on an unchanged setup seldom finds a fall',
  () => {
    const alarms = Array.from({ length: NIGHTS }, (_, seed) => {
      const { solves, ...night } = { ...world(seed, 2, 100, (_, kind) => mixed(kind)), models: ['m0'], loadMs };
      const baseline = simulate({ ...night, solves, isRace: false });
      return judgeGates(simulate({ ...night, baseline, solves: (_, task) => solves('m1', task) }), {}).results[0];
    }).filter(({ status }) => status === 'missed').length;
    console.log(`false alarms: ${(100 * alarms) / NIGHTS}%`);
    expect(alarms / NIGHTS).toBeLessThanOrEqual(0.025 + 3 * Math.sqrt(0.025 / NIGHTS));
  },
  TIMEOUT_MS,
);
