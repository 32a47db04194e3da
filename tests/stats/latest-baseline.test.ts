import { expect, it } from 'vitest';
import { judgeGates } from '../../src/stats/gates.js';
import { chooseBaseline, earlierNights } from '../../src/stats/latest-baseline.js';
import { wholeRun } from '../../src/stats/side.js';
import { NO_FACTS } from '../../src/models/server-facts.js';
import { makeBundle, times, writeBundle } from '../support/bundles.js';
import { tempDir, writeFiles } from '../support/files.js';

const FULL = { 'x/m': times(8, '11') };
const on = (modelFile) => ({ trial: { server: { ...NO_FACTS, modelFile } } });
const night = (setups, options = on('a')) => wholeRun(makeBundle(setups, options));
const allEdited = Object.fromEntries(times(8).map((_, at) => [`t${at + 1}`, 'old']));

// Each list is newest first.
it.each([
  ['a spot check of one task', 1, [night({ 'x/m': ['1'] }), night(FULL), night(FULL)]],
  ['a spot check of another agent', 1, [night({ reference: times(8, '11') }), night(FULL)]],
  ['a spot check of another model at the same URL', 1, [night(FULL, on('b')), night(FULL)]],
  ['a night that was stopped early', 1, [night({ 'x/m': ['11', '1I', ...times(6, '--')] }), night(FULL)]],
  ['a run of tasks that were edited for it', 1, [night(FULL, { digests: allEdited }), night(FULL)]],
  ['a night with one excluded trial', 0, [night({ 'x/m': ['1P', ...times(7, '11')] }), night(FULL)]],
  ['a new model', 1, [night({ 'x/m': ['1'] }), night(FULL, on('b')), night(FULL, on('c'))]],
  ['new tasks', 1, [night({ 'x/m': ['1'] }), night({ 'x/m': times(4, '11') })]],
  ['a lone setup was renamed', 1, [night({ y: ['1'] }), night({ y: times(8, '11') })]],
  ['runs that share nothing', -1, [night({ y: ['1'], z: ['1'] }), night({ 'x/m': { other: '1' } })]],
])('after %s, "latest" is the run at %i', (_, at, earlier) => {
  const tonight = night(FULL);
  expect(earlier.indexOf(chooseBaseline(earlier, tonight.plan, tonight))).toBe(at);
});

it('passes over later runs, damaged ones and those without the setup', () => {
  const runs = tempDir();
  const [first, damaged, , tonight] = [FULL, FULL, { y: ['1'] }, FULL, FULL].map((setups) => writeBundle(runs, setups));
  writeFiles(runs, { [`${damaged}/run.json`]: '{' });
  expect([...earlierNights(runs, tonight, 'x')].map(({ run }) => run.id)).toEqual([first]);
});

it('leaves the gate unjudged if there is no such run', () => {
  expect(judgeGates(makeBundle(FULL), { baseline: () => null }).results).toMatchObject([{ status: 'unjudged' }]);
});
