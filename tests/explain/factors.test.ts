import { expect, test } from 'vitest';
import { runMetadata } from '../../src/bundle/sharing/metadata.js';
import { factorEffects } from '../../src/explain/factors.js';
import { render } from '../../src/report/formats/html.js';
import { buildReport } from '../../src/report/run-report.js';
import { makeBundle, times } from '../support/bundles.js';

const config = { models: { m: { serve: 'run $file', sweep: { file: ['q4', 'q8'], context: [8, 32] } } } };
const solves = (count) => [...times(count, '1'), ...times(10 - count, '0')];
const effectsOf = (bundle) =>
  factorEffects(bundle).map(({ factor, levels: [, { acceptance, effect }] }) => [factor, acceptance, effect]);

test('a cell with no result tilts no factor', () => {
  // Pooled, 32 would look worse than 8, only because the better file never ran with it.
  const results = { 'a/m-q4-8': solves(1), 'a/m-q4-32': solves(1), 'a/m-q8-8': solves(9), 'a/m-q8-32': times(10, 'P') };
  const bundle = makeBundle(results, { config });
  expect(effectsOf(bundle)).toEqual([
    ['file', 0.9, { difference: 0.8, pValue: 2 / 2 ** 8, isClear: true }],
    ['context', 0.1, { difference: 0, pValue: 1, isClear: false }],
  ]);
  expect(effectsOf({ ...bundle, run: runMetadata(bundle.run) })).toEqual(effectsOf(bundle));
});

test('an effect is clear only after a correction for the number of them', () => {
  const results = { 'a/m-q4-8': solves(1), 'a/m-q4-32': solves(1), 'a/m-q8-8': solves(7), 'a/m-q8-32': solves(7) };
  const [[, , effect]] = effectsOf(makeBundle(results, { config }));
  expect(effect).toMatchObject({ pValue: 2 / 2 ** 6, isClear: false });
});

test('tasks of one origin count as one', () => {
  const bundle = makeBundle({ 'a/m-q4-8': solves(0), 'a/m-q8-8': solves(10) }, { config });
  bundle.run.tasks.forEach((task, at) => (task.origin = { source: 'bug', group: `function ${at % 2}` }));
  expect(factorEffects(bundle)[0]).toMatchObject({ tasks: 2, levels: [{}, { effect: { isClear: false } }] });
});

test("a race's effects count its earlier trials, and are tested in a way that allows for its stopping", () => {
  const result = (_, at) => ({ task: `t${at + 1}`, accepted: 0, counted: 1, agentMs: 1, energyJ: 1, peakVramMiB: 1 });
  const earlier = [{ agent: 'a', model: 'm-q4-8', runs: ['monday'], results: times(10).map(result) }];
  const run = { race: { seed: 1, alikeTasks: [], earlier } };
  const [[, , effect]] = effectsOf(makeBundle({ 'a/m-q4-8': times(10, '-'), 'a/m-q8-8': solves(10) }, { config, run }));
  expect(effect).toMatchObject({ difference: 1, pValue: expect.closeTo(2 / 1.9 ** 10, 6), isClear: true });
});

test('a value that never ran is not measured, and the others still are', () => {
  const results = { 'a/m-q4-8': solves(2), 'a/m-q4-32': solves(4), 'a/m-q8-8': times(10, 'P') };
  expect(effectsOf(makeBundle(results, { config }))).toMatchObject([
    ['file', null, null],
    ['context', 0.4, { difference: 0.2 }],
  ]);
});

test('the HTML report plots each cost that has figures, and fills only the points that no other beats', () => {
  const trial = { gpu: { peakVramMiB: 8000, energyJ: null } };
  const page = render(buildReport(makeBundle({ '<a>/m-q4-8': solves(2), '<a>/m-q8-8': solves(4) }, { config, trial })));
  expect(page.match(/(?<=<figcaption>)[^<]+/g)).toEqual([
    'Acceptance against peak VRAM',
    'Acceptance against time for each accepted task',
  ]);
  expect(page.match(/(?<=<circle[^>]*fill=")[^"]+/g).map((fill) => fill === 'transparent')).toEqual([
    false,
    true,
    false,
    true,
  ]);
  expect(page).not.toContain('<a>');
});
