import path from 'node:path';
import { beforeEach, expect, test, vi } from 'vitest';
import { appendDecision } from '../../src/bundle/decisions.js';
import { readBundle } from '../../src/bundle/reader.js';
import { applyGates, gatesForRun } from '../../src/cli/run/gates.js';
import { describeSetups } from '../../src/report/notice.js';
import { makeBundle, times, writeBundle } from '../support/bundles.js';
import { tempDir } from '../support/files.js';

vi.mock('../../src/cli/shared/output.js', () => ({ tell: () => undefined, TRIALBOX: 'trialbox' }));

const wins = (count, of = 12) => [...times(count, '1'), ...times(of - count, '0')];
let runsDir, last;
beforeEach(() => void (runsDir = tempDir()));

const ungated = (setups) => (last = path.join(runsDir, writeBundle(runsDir, setups)));
function night(setups) {
  const gates = gatesForRun({ baseline: 'latest' }, runsDir, makeBundle(setups).run.plan);
  return applyGates(gates, { exitCode: 0, result: readBundle(ungated(setups)) });
}
const accept = (dir) => appendDecision(dir, { trial: null, decision: 'accept', author: 'x', reason: 'It is cheaper.' });

test('a fall stays red until it is mended', async () => {
  ungated({ a: wins(12), b: wins(6) });
  expect(await night({ a: wins(0), b: wins(7) })).toBe(3);
  const since = path.basename(last);
  expect(await night({ a: wins(0), b: wins(7) })).toBe(3);
  expect(describeSetups(readBundle(last))).toEqual([
    'b: 58% (7 of 12), unchanged at 58% on 12 shared tasks.',
    `a: 0% (0 of 12), down 100 points from 100% on 12 shared tasks. Its gate is red since ${since}.`,
  ]);
  // None of these is a mend: a run with no gate, a fall too small to be significant, and a spot check.
  ungated({ a: wins(0), b: wins(7) });
  expect(await night({ a: wins(8), b: wins(7) })).toBe(3);
  expect(await night({ a: wins(2, 2) })).toBe(1);
  expect(await night({ a: wins(0), b: wins(7) })).toBe(3);
  expect(await night({ a: wins(12), b: wins(7) })).toBe(0);
  expect(await night({ a: wins(11), b: wins(7) })).toBe(0);
});

test('a reviewer accepts the fall of one night, and no further one', async () => {
  ungated({ a: wins(20, 20) });
  expect(await night({ a: wins(10, 20) })).toBe(3);
  const fallen = last;
  expect(await night({ a: wins(0, 20) })).toBe(3);
  accept(fallen);
  expect(await night({ a: wins(0, 20) })).toBe(3);
  expect(await night({ a: wins(10, 20) })).toBe(0);
});

test('an accepted night is the baseline even if it stopped early', async () => {
  ungated({ a: wins(20, 20) });
  expect(await night({ a: [...wins(0, 8), ...times(12, '-')] })).toBe(3);
  accept(last);
  expect(await night({ a: wins(0, 20) })).toBe(0);
});

test('with no gate, the notice gives the change from the last run of each setup', () => {
  ungated({ a: wins(3) });
  expect(describeSetups(readBundle(ungated({ a: wins(9), b: wins(1) })))).toEqual([
    'a: 75% (9 of 12), up 50 points from 25% on 12 shared tasks.',
    'b: 8% (1 of 12), with no earlier run to compare.',
  ]);
});
