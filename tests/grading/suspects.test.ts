// Simulated suites, in which each test fails at a known rate with the patch and with the reference fix.
import { createHash } from 'node:crypto';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { chanceOf } from '../../src/grading/cause.js';
import { weigh } from '../../src/grading/suspects.js';
import { bestOf, withoutFailures } from '../../src/grading/tally.js';

function dice(seed) {
  let rolls = 0;
  return () => createHash('md5').update(`${seed}:${rolls++}`).digest().readUInt32BE() / 2 ** 32;
}

/** `rates` maps each test to how often it fails with the patch and with the reference. */
function trial(rates, roll, { sightings = 5, knownUnstable = new Set() } = {}) {
  const run = (side) => new Set(Object.keys(rates).filter((name) => roll() < rates[name][side]));
  const runs = { patch: [run(0)], reference: [], knownUnstable };
  for (;;) {
    const { suspects, next } = weigh(runs, () => sightings);
    if (next === null) {
      const causes = Object.fromEntries(suspects.map(({ name, cause }) => [name, cause]));
      const isBlamed = suspects.some(({ cause }) => cause === 'patch');
      return { causes, isBlamed, patchRuns: runs.patch.length, referenceRuns: runs.reference.length };
    }
    runs[next].push(run(next === 'patch' ? 0 : 1));
  }
}

const many = (count, rates, options?) => {
  const roll = dice(JSON.stringify(rates));
  return Array.from({ length: count }, () => trial(rates, roll, options));
};
const share = (trials) => trials.filter(({ isBlamed }) => isBlamed).length / trials.length;
const suiteOf = (count, rates) => Object.fromEntries(Array.from({ length: count }, (_, at) => [`t${at}`, rates]));

test("the chance is that of Fisher's exact test", () => {
  const chance = (a, b, c, d) => chanceOf({ patch: { failures: a, runs: b }, reference: { failures: c, runs: d } });
  expect(chance(4, 4, 0, 4)).toBeCloseTo(1 / 70, 12);
  expect(chance(3, 4, 1, 4)).toBeCloseTo(17 / 70, 12);
  expect(chance(0, 5, 2, 5)).toBeCloseTo(1, 12);
});

test('a passing suite is run once, and a plain failure twice with one control', () => {
  expect(trial({ a: [0, 0] }, dice(1))).toMatchObject({ isBlamed: false, patchRuns: 1, referenceRuns: 0 });
  expect(trial({ a: [1, 0] }, dice(1), { sightings: 2 })).toEqual({
    causes: { a: 'patch' },
    isBlamed: true,
    patchRuns: 2,
    referenceRuns: 1,
  });
});

test.each([
  [4, 0.1],
  [1, 0.02],
  [1, 0.3],
  [12, 0.03],
])(
  '%i tests that each fail at the rate %f cost a right patch under 1 trial in 200, even when never seen before',
  (count, rate) => {
    expect(share(many(count > 4 ? 300 : 1000, suiteOf(count, [rate, rate])))).toBeLessThan(0.005);
  },
);

test('a patch that adds a race is blamed nearly whenever the race shows in its first run', () => {
  const shown = (rates) => many(100, rates).filter(({ patchRuns }) => patchRuns > 1);
  expect(share(shown({ a: [0.5, 0] }))).toBeGreaterThan(0.98);
  expect(share(shown({ ...suiteOf(4, [0.1, 0.1]), a: [0.5, 0] }).filter(({ causes }) => causes.a))).toBeGreaterThan(
    0.85,
  );
  // Here it hardly ever fails the same test twice.
  expect(share(shown(suiteOf(40, [0.025, 0])))).toBeGreaterThan(0.98);
});

test('a patch that always fails an unstable test is blamed, and one that passes it at times is not', () => {
  const known = { knownUnstable: new Set(['a']) };
  expect(share(many(200, { a: [1, 0.1] }, known))).toBe(1);
  expect(share(many(2000, { a: [0.3, 0.3] }, known))).toBeLessThan(0.002);
});

test('a test that no longer passes with the reference fix says nothing of the patch', () => {
  expect(trial({ a: [1, 1] }, dice(1))).toMatchObject({ causes: { a: 'broken' }, referenceRuns: 3 });
  expect(trial({ a: [1, 1], b: [1, 0] }, dice(1)).causes).toEqual({ a: 'broken', b: 'patch' });
});

test('the runs always end, and a test that never fails with the patch is never a suspect', () => {
  const rate = fc.constantFrom(0, 0.05, 0.5, 0.9, 1);
  const property = fc.property(fc.array(fc.tuple(rate, rate), { maxLength: 5 }), fc.nat(), (pairs, seed) => {
    const { causes, patchRuns, referenceRuns } = trial({ ...pairs }, dice(seed));
    expect(patchRuns).toBeLessThanOrEqual(20);
    expect(referenceRuns).toBeLessThanOrEqual(60);
    expect(Object.keys(causes).filter((name) => pairs[name][0] === 0)).toEqual([]);
  });
  fc.assert(property, { seed: 14, numRuns: 300 });
});

test('the best of several runs keeps a test that passed once, and leaves out one whose name changes', () => {
  const run = (text) =>
    text.split(' ').map((name) => ({ name: name.slice(1), passed: name[0] === '+', skipped: false }));
  const [first, second, cutShort] = [run('+a -b -c -d +at1'), run('+a +b -c -d +at2'), run('+a')];
  expect(bestOf(first, [first, second, cutShort], run('+c +gone'))).toEqual({
    results: run('+a +b +c -d'),
    wavering: ['b', 'c'],
    renamed: ['at1'],
  });
});

test('a test that is set aside is in neither the passes nor the total', () => {
  const counts = {
    hidden: { passed: 1, total: 3, failedNames: ['a', 'b'] },
    regression: { passed: 4, total: 6, failedNames: ['twice'] },
  };
  expect(withoutFailures(counts, new Set(['a', 'twice']))).toEqual({
    hidden: { passed: 1, total: 2, failedNames: ['b'] },
    regression: { passed: 4, total: 4, failedNames: [] },
  });
});
