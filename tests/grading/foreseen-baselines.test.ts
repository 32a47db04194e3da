// Baselines that take fewer runs, since their results are foreseen. The runs of the suites are scripted.
import { expect, test, vi } from 'vitest';
import { calibrateAtOnce } from '../../src/grading/calibrate.js';
import * as suites from '../../src/grading/suite.js';
import { trimSuite } from '../../src/grading/trimmed-suite.js';

const FILE = 'test_a.py';
/** A name with a dash before it fails. */
function script(names, verdicts = ['failed']) {
  vi.spyOn(suites, 'plantableFiles').mockResolvedValue([{ path: FILE, blob: Buffer.from('def test_a(): pass\n') }]);
  vi.spyOn(suites, 'runSuite').mockResolvedValue({
    ...{ failure: null, exitCode: 1, log: Buffer.from('') },
    results: names.map((name) => ({ name: name.replace('-', ''), passed: name[0] !== '-', skipped: false })),
    canaries: verdicts.map((verdict) => ({ file: FILE, form: 'function', verdict })),
  });
}

test.each([
  ['all is as foreseen', ['a', 'b'], ['a', 'b'], ['failed'], 0],
  ['a test fails that may', ['a'], ['a', '-old'], ['failed'], 1],
  ['no names are known, and every canary ran', [], ['a'], ['failed', 'failed'], 0],
  ['another test fails', ['a'], ['a', '-b'], ['failed'], undefined],
  ['a test is missing', ['a', 'b'], ['a'], ['failed'], undefined],
  ['no canary fails', ['a'], ['a'], ['passed'], undefined],
  ['no names are known, and the first canary may have ended the run', [], ['a'], ['failed', 'missing'], undefined],
])('one run is believed, or not, where %s', async (_, passing, names, verdicts, exitCode) => {
  script(names, verdicts);
  const plan = await calibrateAtOnce({}, 'public', {}, { passing, mayFail: (name) => name === 'old' }, 1);
  expect(plan?.run.exitCode).toBe(exitCode);
});

test.each([
  ['the lost tests are struck off', ['kept', 'twice'], 'failed', ['kept 1', 'twice 1', 'elsewhere 1']],
  ['a test that stays must not break', ['-kept'], 'failed', undefined],
  ['no test may get a new name', ['kept', 'renamed'], 'failed', undefined],
  ['a canary must still fail', ['kept'], 'missing', undefined],
])('in a trimmed suite, %s', async (_, names, verdict, expected) => {
  script(names, [verdict]);
  const suiteOf = (counts) => ({
    expected: Object.entries(counts).map(([name, regression]) => ({ name, regression, hidden: 0, excused: 0 })),
    inlineCanaries: [],
    separateCanaries: [],
  });
  const own = { kept: 1, twice: 2, gone: 1 };
  const trimmed = await trimSuite({}, {}, { baseline: suiteOf({ ...own, elsewhere: 1 }), command: 'x' }, suiteOf(own));
  expect(trimmed?.expected.map(({ name, regression }) => `${name} ${regression}`)).toEqual(expected);
});
