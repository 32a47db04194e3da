import { readdirSync } from 'node:fs';
import { expect, it } from 'vitest';
import { mergeRuns } from '../../src/batch/merge.js';
import { verifyBundle } from '../../src/bundle/integrity/verify.js';
import { newResourceName } from '../../src/common/ownership.js';
import { tempDir, writeFiles } from '../support/files.js';
import { copyRun } from '../support/stored-runs.js';

it('a merge removes the draft that a killed one left, and leaves that of a live process', async () => {
  const live = `.${newResourceName()}`;
  // The same process id with another start time names a process that has ended.
  const dead = live.replace(/-\d+(-[0-9a-f]{8})$/, '-0$1');
  const runsDir = writeFiles(tempDir(), { [`${dead}/inputs/a`]: 'hidden tests', [`${live}/inputs/a`]: 'hidden tests' });
  const { run, runDir } = await mergeRuns([copyRun()], runsDir);
  expect(readdirSync(runsDir).sort()).toEqual([live, run.id]);
  expect(run.mergedFrom).toHaveLength(1);
  expect((await verifyBundle(runDir)).problems).toEqual([]);
});
