import { writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { splitCommit } from '../../src/authoring/from-commit/split.js';
import { readFolder } from '../../src/authoring/import/files.js';
import { GitStore } from '../../src/repo/git-store.js';
import { loadTask } from '../../src/task/load.js';
import { freezeTask } from '../../src/task/task.js';
import { tempDir, writeFiles } from '../support/files.js';
import { makeHistory } from '../support/history.js';
import { ANSWER_TASK, writeTask } from '../support/tasks.js';

const writeInLatin1 = (dir, name) =>
  writeFileSync(Buffer.concat([Buffer.from(`${dir}/`), Buffer.from(name, 'latin1')]), name);

function projectWith(spec) {
  const dir = tempDir();
  writeTask(dir, 'a', { ...ANSWER_TASK, spec: { ...ANSWER_TASK.spec, ...spec } });
  return dir;
}

const freeze = async (dir) =>
  freezeTask(await loadTask({ tasks: `${dir}/tasks`, hiddenTests: `${dir}/hidden-tests` }, 'a'), tempDir());
const refusal = (text) => ({ exitCode: 2, message: expect.stringContaining(text) });

test.each(['tasks/a/repo', 'hidden-tests/a/files/hidden', 'tasks/a/env/data'])(
  'a name in %s that is not UTF-8 is refused',
  async (folder) => {
    const dir = projectWith({ dockerfile: 'env/Dockerfile' });
    writeFiles(`${dir}/tasks/a/env`, { Dockerfile: 'FROM base\n', 'data/a': '' });
    writeInLatin1(`${dir}/${folder}`, 'café.sh');
    const refused = refusal(`${folder}/caf\\xe9.sh is not UTF-8.\nRename it`);
    await expect(freeze(dir)).rejects.toMatchObject(refused);
    await expect(readFolder(dir, folder)).rejects.toMatchObject(refused);
  },
);

test('a name may hold U+FFFD itself', async () => {
  const dir = projectWith({});
  writeFiles(`${dir}/hidden-tests/a/files`, { 'caf\ufffd.sh': '' });
  expect((await freeze(dir)).hiddenFiles.map((file) => file.path)).toEqual(['caf\ufffd.sh', 'hidden/check.sh']);
});

test('a commit keeps such a file under another name, but no two under the same', async () => {
  const repo = makeHistory('shop');
  const projectAt = (commit) => projectWith({ repo: { git: repo.dir, commit } });
  writeInLatin1(repo.dir, 'café.txt');
  const task = await freeze(projectAt(repo.commit('One', ANSWER_TASK.repo)));
  expect((await task.store.list(task.repo.commit)).map((file) => file.path)).toContain('caf\ufffd.txt');

  writeInLatin1(repo.dir, 'cafè.txt');
  const two = repo.commit('Two', {});
  const clash = 'several names that are not UTF-8 all read as caf\ufffd.txt';
  await expect(freeze(projectAt(two))).rejects.toMatchObject(refusal(clash));
  const store = new GitStore(`${repo.dir}/.git`);
  const trees = { before: [], after: await store.list(two) };
  await expect(splitCommit(store, trees, { isLeftOut: () => false })).rejects.toThrow(`${clash}: use --leave-out`);
});
