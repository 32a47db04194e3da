// The runs of the suites are scripted.
import { expect, test, vi } from 'vitest';
import * as suiteRuns from '../../src/grading/suite-runs.js';
import { verifyPatch } from '../../src/grading/verify.js';
import { taskSchema } from '../../src/task/schema.js';

const run = { failure: null, exitCode: 0, results: [], canaries: [], log: Buffer.from(''), report: '' };
const judged = (total) => ({
  run,
  setAside: [],
  counts: { hidden: { passed: 0, total: 0, failedNames: [] }, regression: { passed: 0, total, failedNames: [] } },
});

test.each([
  ['touches no test', null, false],
  ['has tests of its own that pass', run, true],
])('where a public test is missing, a patch that %s is flagged, or not', async (_, own, isFlagged) => {
  vi.spyOn(suiteRuns, 'runSuites').mockResolvedValue({ hidden: judged(0), public: judged(1), own, lint: null });
  const spec = taskSchema.parse({ classification: 'public', tests: { hidden: 'true', format: 'exit-code' } });
  const task = { spec, solution: null, hiddenFiles: [], testFiles: [], isTestPath: () => false };
  const { flags } = await verifyPatch({ task, baseline: { unstable: [], public: null } }, { changes: [] });
  expect(flags.some(({ code }) => code === 'tests_weakened')).toBe(isFlagged);
});
