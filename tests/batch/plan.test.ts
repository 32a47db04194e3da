import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { resolveAgent } from '../../src/agents/agents.js';
import { planTrials, trialIdOf } from '../../src/batch/plan.js';
import { shareOf, unitOf } from '../../src/bundle/shards.js';
import { groupsInOrder } from '../../src/batch/rounds.js';
import { Turns } from '../../src/batch/turns.js';
import { plannedTrialSchema } from '../../src/bundle/run-schema.js';
import { deadline } from '../../src/cli/shared/flags.js';
import { configSchema } from '../../src/config/schema.js';

const tasksOf = (count, classification = 'synthetic') =>
  Array.from({ length: count }, (_, n) => ({ id: `t${n}`, spec: { classification } }));
const agents = [
  resolveAgent('a', { kind: 'builtin' }),
  resolveAgent('b', { kind: 'builtin' }),
  resolveAgent('noop', {}),
];
const planOf = (seed, tasks = tasksOf(10), repeat = 3) =>
  planTrials(configSchema.parse({ models: { m1: {}, m2: {} }, repeat }), tasks, agents, seed);

describe('the plan', () => {
  test('holds each trial once, grouped by model', () => {
    const plan = planOf(1);
    expect(new Set(plan.map(({ id }) => id)).size).toBe(10 * 3 * 5);
    expect(plan.map(({ model }) => model).filter((model, at, all) => model !== all[at - 1])).toEqual([
      'm1',
      'm2',
      null,
    ]);
  });

  test('follows from the seed, and lets neither agent always go first', () => {
    expect(planOf(1)).toEqual(planOf(1));
    expect(planOf(2)).not.toEqual(planOf(1));
    const firsts = planOf(1, tasksOf(200), 1).filter(({ model }, at) => model === 'm1' && at % 2 === 0);
    expect(new Set(firsts.map(unitOf)).size).toBe(200);
    expect(firsts.filter(({ agent }) => agent === 'a').length).toSatisfy((count) => count > 75 && count < 125);
  });

  test('different trials get different ids, and each is a safe folder name', () => {
    const name = fc.oneof(
      fc.string({ unit: fc.constantFrom('a', '_', '-', '.', '1', ' ', 'é'), minLength: 1, maxLength: 4 }),
      fc.string({ unit: 'grapheme', minLength: 1 }),
    );
    const trial = fc.record({
      task: name,
      agent: name,
      model: fc.option(name),
      repetition: fc.integer({ min: 1, max: 2 }),
    });
    const distinct = fc.uniqueArray(trial, {
      minLength: 200,
      maxLength: 200,
      selector: (value) => JSON.stringify(value),
    });
    const property = fc.property(distinct, (trials) => {
      const ids = trials.map((one) => plannedTrialSchema.parse({ ...one, id: trialIdOf(one) }).id);
      expect(new Set(ids).size).toBe(trials.length);
    });
    fc.assert(property, { seed: 1, numRuns: 20 });
  });

  test('shards cover it exactly, whatever seed each has, and keep a task with all its setups', () => {
    const shares = [1, 2, 3, 4].map((index) => shareOf(planOf(index), { index, count: 4 }));
    expect(
      shares
        .flat()
        .map(({ id }) => id)
        .sort(),
    ).toEqual(
      planOf(9)
        .map(({ id }) => id)
        .sort(),
    );
    expect(shares.map((share) => share.length / new Set(share.map(unitOf)).size)).toEqual([5, 5, 5, 5]);
  });

  test.each([
    ['http://127.0.0.1:8080/v1', undefined, 'confidential', true],
    ['http://[::1]:8080/v1', undefined, 'confidential', true],
    ['http://127.0.0.1.example/v1', undefined, 'internal', false],
    ['http://gpu.example/v1', undefined, 'synthetic', true],
    ['http://gpu.example/v1', 'internal', 'internal', true],
    ['http://gpu.example/v1', 'internal', 'confidential', false],
  ])('a model at %s with clearance %s may have %s tasks: %s', (url, clearance, classification, isAllowed) => {
    const plan = () =>
      planTrials(configSchema.parse({ models: { m: { url, clearance } } }), tasksOf(1, classification), agents, 1);
    if (isAllowed) expect(plan()).toHaveLength(3);
    else expect(plan).toThrow('is not cleared');
  });
});

describe('a deadline', () => {
  function night(plan, lengthMs) {
    let clock = 0;
    const groups = [];
    for (const group of groupsInOrder(plan, lengthMs, () => clock)) {
      clock += group.trials.length * 1000;
      groups.push(group);
    }
    return { groups, clock };
  }

  test.each([5500, 23_000, 61_000, 149_000])(
    'of %d ms is used, not overrun, and gives every setup the same tasks',
    (lengthMs) => {
      const { groups, clock } = night(planOf(1), lengthMs);
      const done = groups.flatMap(({ trials }) => trials);
      expect(clock).toBeLessThanOrEqual(lengthMs);
      expect(clock).toBeGreaterThanOrEqual(lengthMs - 5000);
      expect(done.length).toBe(5 * new Set(done.map(unitOf)).size);
    },
  );

  test('that leaves room for all costs one more load of a model', () => {
    const { groups } = night(planOf(1), 1e9);
    expect(groups.flatMap(({ trials }) => trials)).toHaveLength(150);
    expect(groups.map(({ model }) => model).filter(Boolean)).toEqual(['m1', 'm2', 'm2', 'm1']);
  });

  test('is the next time that the clock shows it', () => {
    const evening = new Date(2026, 0, 5, 22, 0);
    expect(deadline('07:00', undefined, evening)).toEqual(new Date(2026, 0, 6, 7, 0));
    expect(deadline('23:30', undefined, evening)).toEqual(new Date(2026, 0, 5, 23, 30));
    for (const bad of ['7', '25:00', '2020-01-01T00:00'])
      expect(() => deadline(bad, undefined, evening)).toThrow('such as 07:00');
  });
});

test('turns come in order, to no more agents than there are places', async () => {
  const turns = new Turns(2);
  const admitted = [];
  const tickets = [0, 1, 2, 3, 4].map(() => turns.take());
  tickets.forEach((ticket, n) => ticket.wait().then(() => admitted.push(n)));
  const settled = () => new Promise(setImmediate).then(() => [...admitted]);
  expect(await settled()).toEqual([0, 1]);
  tickets[2].end();
  expect(await settled()).toEqual([0, 1]);
  tickets[1].end();
  tickets[1].end();
  expect(await settled()).toEqual([0, 1, 3]);
});
