import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { mean } from '../../src/common/numbers.js';
import { describeAnswer } from '../../src/report/answer-wording.js';
import { buildReport } from '../../src/report/run-report.js';
import { answerOf } from '../../src/stats/answer.js';
import { raceAfter, usableNights } from '../../src/stats/earlier-trials.js';
import { judgeGates } from '../../src/stats/gates.js';
import { progressOf } from '../../src/stats/race-state.js';
import { Sampler } from '../../src/stats/sampler.js';
import { wholeRun } from '../../src/stats/side.js';
import { unitsOf } from '../../src/stats/evidence.js';
import { setupName } from '../../src/stats/setup-name.js';
import { summarize } from '../../src/stats/summary.js';
import { appendDecision } from '../../src/bundle/decisions.js';
import { NO_FACTS } from '../../src/models/server-facts.js';
import { makeBundle, times, writeBundle } from '../support/bundles.js';
import { tempDir } from '../support/files.js';
import { simulate, world } from '../support/nights.js';

const RACE = { seed: 1, earlier: [], alikeTasks: [] };
const wantedBy = (bundle) => [...progressOf(bundle).wanted()].filter(({ length }) => length > 0);
const ranOf = ({ trials }, model) => trials.filter((trial) => trial.model === model);

describe('a race', () => {
  test('gives one answer, however it is batched or killed', () => {
    const pace = fc.record({
      loadMs: fc.integer({ min: 0, max: 3_000_000 }),
      killAfter: fc.integer({ min: 7, max: 60 }),
    });
    fc.assert(
      fc.property(fc.nat(), fc.integer({ min: 2, max: 4 }), pace, (seed, setups, options) => {
        const night = { ...world(seed, setups, 50, (at) => 0.8 - 0.25 * at), repeat: 1 + (seed % 2) };
        expect(answerOf(simulate({ ...night, ...options }))).toEqual(answerOf(simulate(night)));
      }),
      { seed: 1, numRuns: 15 },
    );
  });

  test('drops a beaten setup early, marks it as partial, and leaves nothing unfinished', () => {
    const night = simulate(world(1, 3, 200, (at) => [0.9, 0.6, 0][at]));
    const { answer, setups } = summarize(night);
    expect(answer).toMatchObject({ verdict: 'best', setups: [{ model: 'm0' }] });
    expect(setups.map(({ model, partial, unfinished }) => [model, partial, unfinished])).toEqual([
      ['m0', undefined, 0],
      ['m1', undefined, 0],
      ['m2', true, 0],
    ]);
    expect(setups[1].counted).toBe(setups[0].counted);
    expect(setups[2].counted).toBeLessThan(setups[1].counted);
    expect(answer.leads[1].tasks).toBeLessThanOrEqual(setups[2].counted);
    expect(setups[0].skipped).toBeGreaterThan(100);
  });

  test('marks a dropped setup as partial only if another has met a task that it has not', () => {
    const night = makeBundle({ strong: times(20, '1'), weak: times(20, '0') }, { run: { race: RACE } });
    const partials = (trials) => summarize({ ...night, trials }).setups.map(({ partial }) => partial);
    const last = unitsOf(night.run).at(-1).key;
    expect(answerOf(night).verdict).toBe('best');
    expect(partials(night.trials)).toEqual([undefined, undefined]);
    expect(partials(night.trials.filter(({ agent, task }) => agent === 'strong' || task !== last))).toEqual([
      undefined,
      true,
    ]);
  });

  test('ends early when setups are equal', () => {
    const night = simulate(world(1, 2, 200, (_, kind) => Math.round(kind)));
    expect(answerOf(night).verdict).toBe('equal');
    expect(night.trials.length).toBeLessThan(200);
  });

  test('gives up when its tasks are too few to decide it, but not while they can show that setups are equal', () => {
    const close = { ...world(2, 2, 300, () => 0.5), loadMs: 600_000 };
    const night = simulate(close);
    const { answer, setups } = summarize(night);
    expect(answer).toMatchObject({ verdict: 'undecided', untried: 300 - answer.leads[0].tasks });
    expect(answer.untried).toBeGreaterThan(100);
    expect(answer.needs.tasks).toBeGreaterThan(answer.untried);
    expect(describeAnswer(answer)).toContain(`The race left ${answer.untried} tasks untried, as too few to decide it.`);
    expect(setups[0].unfinished).toBe(0);
    expect(answerOf(simulate({ ...close, killAfter: 37 }))).toEqual(answer);
    const stored = simulate({ ...close, earlier: [simulate({ ...close, isRace: false })] });
    expect(answerOf(stored)).toMatchObject({ untried: 0, leads: [{ tasks: 300 }] });
    const alike = answerOf(simulate(world(2, 2, 400, (_, kind) => (kind < 0.1 ? 0.5 : 1))));
    expect(alike).toMatchObject({ verdict: 'equal', untried: 0 });
    expect(alike.leads[0].tasks).toBeGreaterThan(100);
  });

  test('makes its rounds longer when a load costs more, and ends by its deadline with the setups paired', () => {
    const close = world(1, 2, 120, () => 0.5);
    expect(simulate({ ...close, loadMs: 900_000 }).loads).toBeLessThan(simulate({ ...close, loadMs: 1000 }).loads / 3);
    const cut = simulate({ ...close, deadline: 4 * 3_600_000 });
    expect(cut.ms).toBeLessThanOrEqual(4 * 3_600_000);
    expect(cut.ms).toBeGreaterThan(3.7 * 3_600_000);
    expect(ranOf(cut, 'm0').length).toBe(ranOf(cut, 'm1').length);
    expect(summarize(cut).setups[0]).toMatchObject({ skipped: 0, unfinished: 120 - ranOf(cut, 'm0').length });
  });

  test("keeps to the plan's order of models, back and forth, so that cells with one server stay together", () => {
    const models = ['cold-q4', 'warm-q4', 'cold-q8', 'warm-q8'];
    const { trials } = simulate({ models, tasks: 6, seed: 1, solves: () => true });
    const turns = trials.map(({ model }) => model).filter((model, at, all) => model !== all[at - 1]);
    expect(turns).toEqual([...models, 'cold-q8', 'warm-q4', 'cold-q4']);
  });

  test('waits for a retry, goes on past an excluded trial, and is not held up by a setup that never runs', () => {
    const raced = (setups, retries) => makeBundle(setups, { run: { race: RACE }, config: { retries } });
    const flawed = { a: times(20, '1'), b: [...times(14, 'P'), ...times(6, '0')] };
    expect(wantedBy(raced(flawed, 1))).toHaveLength(14);
    expect(wantedBy(raced(flawed, 0))).toEqual([]);
    const third = raced({ a: times(20, '1'), b: times(20, '0'), c: times(20, '-') }, 0);
    expect([...progressOf(third).dropped.keys()]).toEqual(['b']);
    expect(answerOf(third).verdict).toBe('undecided');
  });

  test('reports no trial that it did not need as missing', () => {
    const marks = (mark) => times(30, mark);
    const bundle = makeBundle({ a: marks('1'), b: marks('0') }, { run: { race: RACE } });
    const first = new Set(
      wantedBy({ ...bundle, trials: [] })
        .slice(0, 12)
        .flat()
        .map(({ id }) => id),
    );
    const { trials, setups } = buildReport({ ...bundle, trials: bundle.trials.filter(({ id }) => first.has(id)) });
    expect(trials.map(({ status }) => status)).toEqual(times(24, 'counted'));
    expect(setups[0]).toMatchObject({ planned: 30, skipped: 18, unfinished: 0 });
  });
});

describe('nights that add up', () => {
  test('run no stored trial again, and give the answer of one long night', () => {
    const all = world(3, 3, 150, (at) => [0.7, 0.3, 0.45][at]);
    const first = simulate({ ...all, models: ['m0', 'm1'] });
    const second = simulate({ ...all, seed: 99, earlier: [first] });
    const before = new Set(first.trials.map(({ id }) => id));
    expect(second.trials.filter(({ id }) => before.has(id))).toEqual([]);
    const { verdict, setups, leads } = answerOf(simulate(all));
    expect(answerOf(second)).toMatchObject({ verdict, setups, leads });
    expect(simulate({ ...all, earlier: [second, first] }).trials).toEqual([]);
  });

  test('rank a champion that was not run again by its earlier trials', () => {
    const all = world(1, 2, 5, (at) => at);
    const night = simulate({ ...all, earlier: [simulate({ ...all, models: ['m1'], isRace: false })] });
    expect(summarize(night).setups[0]).toMatchObject({ model: 'm1', counted: 0, earlier: { accepted: 5, counted: 5 } });
  });

  test('pass over most tasks that never told setups apart, and weigh the rest so that rates stay true', () => {
    // No setup solves 70% of the tasks, so each one's true rate is 15%.
    const all = world(5, 4, 1200, (_, kind) => (kind < 0.7 ? 0 : 0.5));
    const nights = [true, false].map((isKnown) => {
      // Two other setups stand for the earlier nights, which call a task alike only if nobody can solve it.
      const known = world(5, 2, 1200, (at, kind) => Number(kind >= 0.7 && at === 0));
      const earlier = isKnown ? [simulate({ ...known, isRace: false })] : [];
      return simulate({ ...all, models: ['m2', 'm3'], earlier, loadMs: 600_000 });
    });
    const [{ acceptance, accepted, counted, unfinished }] = summarize(nights[0]).setups;
    expect(nights[0].trials.length).toBeLessThan(0.8 * nights[1].trials.length);
    expect(accepted / counted).toBeGreaterThan(0.21);
    expect(Math.abs(acceptance - mean(summarize(nights[1]).setups.map((one) => one.acceptance)))).toBeLessThan(0.035);
    expect(unfinished).toBe(0);
  });

  test('draw new lots, so that tasks which an earlier race passed over still count', () => {
    const units = times(2000).map((_, at) => ({ key: `t${at}`, tasks: [`t${at}`] }));
    const race = { ...RACE, alikeTasks: units.map(({ key }) => key) };
    const weights = (record, stored) => {
      const sampler = new Sampler(units, record);
      return units.map((unit) => sampler.weightOf(unit, 4, [{ stored }]));
    };
    const first = weights(race, new Set());
    const stored = new Set(race.alikeTasks.filter((_, at) => first[at] > 0));
    const second = weights({ ...race, earlier: [{ runs: ['first'] }] }, stored);
    for (const night of [first, second]) expect(Math.abs(mean(night) - 1)).toBeLessThan(0.1);
  });

  const served = (facts = {}) => ({ ...NO_FACTS, modelFile: 'q4.gguf', servedContext: 8192, ...facts });
  const options = ({ facts, models = {}, config, ...rest } = {}) => ({
    config: { models: { m: { url: 'http://127.0.0.1:8080/v1', ...models } }, ...config },
    trial: { server: served(facts) },
    ...rest,
  });
  function takenOver(change, setups = { 'a/m': times(3, '-'), b: times(3, '-') }, afterwards = () => undefined) {
    const runsDir = tempDir();
    const id = writeBundle(runsDir, { 'a/m': ['1', '0', 'P'], c: times(3, '0') }, options());
    afterwards(`${runsDir}/${id}`);
    const tonight = wholeRun(makeBundle(setups, options(change)));
    for (const model of tonight.run.models) model.server = change?.facts === null ? null : served(change?.facts);
    const reasons = [];
    const { earlier } = raceAfter(usableNights(runsDir, tonight), tonight, (_, why) => reasons.push(why));
    return [
      ...earlier.map((one) => `${setupName(one)}: ${one.results.map(({ task }) => task).join()}`),
      ...reasons,
    ].join();
  }

  test.each([
    ['nothing', {}, /^a\/m: t1,t2$/],
    ['a task', { digests: { t1: 'edited' } }, /^a\/m: t2$/],
    ['the weights', { facts: { modelFile: 'q8.gguf' } }, /^the model "m" was "q4.gguf"/],
    ['the context', { facts: { servedContext: 4096 } }, /^the model "m" has another/],
    ['the serve command', { models: { serve: 'llama-server -ctk q4_0' } }, /^the model "m" has another/],
    ['the temperature', { models: { temperature: 0.1 } }, /^the model "m" has other settings/],
    ['the budget', { config: { budget: { time: '1m' } } }, /^the limit budget.time differs$/],
    ['agents that share the GPU', { config: { concurrency: 4 } }, /^the concurrency differs$/],
    ['agents that take turns at it', { config: { concurrency: 'auto' } }, /^a\/m: t1,t2$/],
    ['a model that cannot be looked at', { facts: null }, /could not be looked at$/],
  ])('take over only what is unchanged: %s', (_, change, expected) => expect(takenOver(change)).toMatch(expected));

  test('take nothing from a run that a reviewer rejected', () => {
    const reject = (dir) => appendDecision(dir, { trial: null, decision: 'reject', author: 'x', reason: 'Bad night.' });
    expect(takenOver({}, undefined, reject)).toBe('');
  });

  test('give a lone setup every stored one that is not beaten, since the leader alone may only have been lucky', () => {
    const rivalsAfter = (setups) => {
      const [runsDir, tonight] = [tempDir(), wholeRun(makeBundle({ fresh: times(12, '-') }))];
      writeBundle(runsDir, setups);
      return raceAfter(usableNights(runsDir, tonight), tonight, () => undefined).earlier.map(setupName);
    };
    const [all, none] = [times(12, '1'), times(12, '0')];
    expect(rivalsAfter({ a: all, b: ['0', ...times(11, '1')], c: none })).toEqual(['a', 'b']);
    expect(rivalsAfter({ a: all, c: none })).toEqual(['a']);
    expect(rivalsAfter({ fresh: all, c: none })).toEqual(['fresh', 'c']);
  });
});

test('a raced gate stops each setup once its fall is found or ruled out', () => {
  const baseline = simulate({ ...world(1, 3, 200, () => 1), models: ['m0', 'm1'], isRace: false });
  const night = simulate({ ...world(1, 3, 200, (at) => Number(at > 0)), baseline, earlier: [baseline] });
  const [fallen, same, added] = night.run.models.map(({ key }) => ranOf(night, key).length);
  expect([fallen < 20, same < 90, added]).toEqual([true, true, 200]);
  const { results, entries } = judgeGates(night, {});
  expect(results).toMatchObject([
    { status: 'missed', message: expect.stringContaining('m0 went from 100% to 0%') },
    { status: 'passed', message: expect.stringContaining('rules out a drop of 5 points') },
  ]);
  expect(entries.map(({ fall }) => fall?.baseline)).toEqual([[baseline.run.id], undefined]);
});
