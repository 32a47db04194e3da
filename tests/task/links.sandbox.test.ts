import { renameSync, rmSync, symlinkSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { loadTask } from '../../src/task/load.js';
import { freezeTask } from '../../src/task/task.js';
import { tempDir, writeFiles } from '../support/files.js';
import { ANSWER_TASK, writeTask } from '../support/tasks.js';

/** `links` maps a place in the project to where it leads. */
async function freezeWith(links, arrange = () => undefined) {
  const dir = writeFiles(tempDir(), { 'private/key': 'private', 'hidden-tests/.shared/helper.sh': 'true' });
  writeTask(dir, 'a', ANSWER_TASK);
  arrange(dir);
  for (const [place, target] of Object.entries(links)) {
    rmSync(path.join(dir, place), { recursive: true, force: true });
    symlinkSync(path.join(dir, target), path.join(dir, place));
  }
  const source = await loadTask({ tasks: `${dir}/tasks`, hiddenTests: `${dir}/hidden-tests` }, 'a');
  return freezeTask(source, tempDir());
}

test.each([
  { 'tasks/a/prompt.md': 'private/key' },
  { 'tasks/a/prompt.md': 'hidden-tests/a/solution.patch' },
  { 'tasks/a/task.yaml': 'private/key' },
  { 'tasks/a/repo': 'private' },
  { 'tasks/a/repo.tar': 'private/key' },
  { 'hidden-tests/a/solution.patch': 'private/key' },
  { 'hidden-tests/a/files': 'private' },
  { 'hidden-tests/a/files/hidden/key': 'private/key' },
  { 'hidden-tests/a/files/shared': 'hidden-tests/.shared', 'hidden-tests/.shared/key': 'private/key' },
])('refuses %j', async (links) => {
  await expect(freezeWith(links)).rejects.toMatchObject({
    exitCode: 2,
    message: expect.stringContaining('is a link that leads out of'),
  });
});

test('refuses a hidden file that is a link to nothing', async () => {
  await expect(freezeWith({ 'hidden-tests/a/files/gone.sh': 'hidden-tests/.shared/gone.sh' })).rejects.toMatchObject({
    exitCode: 2,
    message: expect.stringContaining('files/gone.sh is a link that leads nowhere'),
  });
});

test("tasks may share files, and a task's folder may itself be a link", async () => {
  const links = { 'hidden-tests/a/files/shared': 'hidden-tests/.shared', 'tasks/a': 'elsewhere' };
  const { hiddenFiles } = await freezeWith(links, (dir) => renameSync(`${dir}/tasks/a`, `${dir}/elsewhere`));
  expect(hiddenFiles.map((file) => file.path)).toContain('shared/helper.sh');
});
