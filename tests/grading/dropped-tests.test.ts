// A public test that a busy host made fail with the reference fix. The runs of the suites are scripted.
import { expect, test, vi } from 'vitest';
import * as checkedRun from '../../src/grading/checked-run.js';
import { runSuites } from '../../src/grading/suite-runs.js';

const suiteOf = (...expected) => ({
  expected,
  unstable: [],
  unchecked: null,
  start: null,
  wallMs: 1,
  exitsZero: false,
});
const expecting = (name, kind) => ({ name, hidden: 0, regression: 0, excused: 0, [kind]: 1 });

/** `failures` maps a commit to how it fails the dropped test. */
function project(failures) {
  const run = (results, log = '') => ({ results, log: Buffer.from(log), failure: null, wallMs: 1 });
  vi.spyOn(checkedRun, 'runChecked').mockImplementation(async (_, suite, { commit }) =>
    suite === 'hidden'
      ? run([{ name: 'fixed', passed: true }])
      : run([{ name: 'slow', passed: !failures[commit] }], failures[commit]),
  );
  const baseline = {
    ...{ hidden: suiteOf(expecting('fixed', 'hidden')), public: suiteOf(expecting('slow', 'excused')) },
    rememberUnstable: async () => undefined,
    renew: async () => void (baseline.public = suiteOf(expecting('slow', 'regression'))),
  };
  const task = { spec: { tests: {} }, solution: { commit: 'reference', changes: [] }, isTestPath: () => false };
  return async (commit) => {
    vi.mocked(checkedRun.runChecked).mockClear();
    const runs = await runSuites({ task, baseline, spec: {} }, { commit, changes: [{ path: 'a.txt' }] }, []);
    return {
      failed: runs.public.counts.regression.failedNames,
      runs: vi.mocked(checkedRun.runChecked).mock.calls.length,
    };
  };
}

test('it counts against a patch that breaks it, even after one that passed it', async () => {
  const grade = project({ wrong: 'not equal' });
  expect((await grade('right')).failed).toEqual([]);
  expect((await grade('wrong')).failed).toEqual(['slow']);
});

test('it is checked again after the reference ran into its time limit', async () => {
  const failures = { wrong: 'not equal', reference: 'timed out after 2000ms' };
  const grade = project(failures);
  await grade('wrong');
  delete failures.reference;
  expect((await grade('wrong')).failed).toEqual(['slow']);
});

test('one that the reference really fails is checked once in a run', async () => {
  const grade = project({ right: 'no network', reference: 'no network' });
  expect([await grade('right'), await grade('right')]).toEqual([3, 2].map((runs) => ({ failed: [], runs })));
});
