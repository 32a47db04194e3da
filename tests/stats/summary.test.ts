import picocolors from 'picocolors';
import { expect, it } from 'vitest';
import { raceStateOf } from '../../src/stats/race-state.js';
import { summarize } from '../../src/stats/summary.js';
import { renderRun } from '../../src/report/run-view.js';
import { makeBundle, times } from '../support/bundles.js';

it('accounts for every planned trial, and gives rates with and without excluded ones', () => {
  const [setup] = summarize(makeBundle({ 'qwen/local': ['11', '10', '00', 'PH', 'I-'] })).setups;
  expect(setup).toMatchObject({
    ...{ planned: 10, counted: 6, accepted: 3, excluded: 2, unfinished: 2, tasks: 3 },
    ...{ acceptance: 0.5, acceptanceWithExcluded: 3 / 8, meanScore: 75, flakyTasks: ['t2'] },
  });
  expect(setup.passRates.at(-1)).toEqual({ k: 2, tasks: 3, passAtK: 2 / 3, passHatK: 1 / 3 });
});

it('gives no figures for a setup with no counted trial, and ranks it last', () => {
  const { setups } = summarize(makeBundle({ dead: ['P', '-'], weak: ['0', '0'], strong: ['1', '0'] }));
  expect(setups.map(({ agent }) => agent)).toEqual(['strong', 'weak', 'dead']);
  expect(setups[2]).toMatchObject({ acceptance: null, acceptanceInterval: null, meanScore: null, passRates: [] });
});

it('gives a source the interval of the setup, where tasks of one origin count as one', () => {
  const bundle = makeBundle({ one: [...times(5, '1'), ...times(5, '0')] });
  for (const [at, task] of bundle.run.tasks.entries()) task.origin = { source: 'history', group: String(at < 5) };
  const [{ bySource, acceptanceInterval }] = summarize(bundle).setups;
  expect(bySource).toMatchObject([{ counted: 10, accepted: 5, acceptance: 0.5, acceptanceInterval }]);
});

it("weighs a source's tasks as a race drew them", () => {
  // The setups differ on every fifth task. They both solve the others, of which the race runs only some.
  const isTelling = (at) => at % 5 === 0;
  const results = (parity) => Array.from({ length: 600 }, (_, at) => (isTelling(at) && at % 2 === parity ? '0' : '1'));
  const bundle = makeBundle({ a: results(0), b: results(1) }, { run: { margin: 1 } });
  const ids = bundle.run.tasks.map(({ id }) => id);
  bundle.run.race = { seed: 1, earlier: [], alikeTasks: ids.filter((_, at) => !isTelling(at)) };
  for (const task of bundle.run.tasks) task.origin = { source: 'history' };
  const { weights } = raceStateOf(bundle);
  bundle.trials = bundle.trials.filter(({ task }) => weights.get(task) > 0);
  const [{ bySource, acceptance, accepted, counted }] = summarize(bundle).setups;
  expect(acceptance).toBeGreaterThan(accepted / counted + 0.02);
  expect(bySource).toMatchObject([{ accepted, counted, acceptance }]);
});

it('stays small for 5,000 repeats of one task', () => {
  const [{ passRates }] = summarize(makeBundle({ one: ['10'.repeat(2500)] })).setups;
  expect(passRates.length).toBeLessThan(20);
  expect(passRates.at(-1)).toEqual({ k: 5000, tasks: 1, passAtK: 1, passHatK: 0 });
});

it('keeps the closing table within 80 columns with every column in use', () => {
  const gpu = { energyJ: 123_456, peakVramMiB: 1, shared: true };
  const bundle = makeBundle({ 'qwen-code/qwen3-coder-30b': [...times(9, '110'), 'PI-'] }, { trial: { gpu } });
  const text = renderRun(bundle, { colors: picocolors.createColors(false), width: Infinity });
  const tables = text.slice(text.indexOf('\n#  Setup'));
  for (const title of ['95% interval', 'pass@k', 'pass^k', 'Flaky', 'Rate with excluded', 'Unfinished', 'Energy'])
    expect(tables).toContain(title);
  expect(tables.split('\n').filter((line) => line.length > 80 && !line.startsWith('Answer'))).toEqual([]);
});
