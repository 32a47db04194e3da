import { rmSync } from 'node:fs';
import path from 'node:path';
import { expect, it } from 'vitest';
import { InputError } from '../../src/common/errors.js';
import { loadTasks } from '../../src/task/load.js';
import { ROOT, tempDir, writeFiles } from '../support/files.js';

const TESTS = 'tests:\n  hidden: sh check.sh\n';
const foldersIn = (dir) => ({ tasks: path.join(dir, 'tasks'), hiddenTests: path.join(dir, 'hidden-tests') });
function project(ids, files = {}) {
  const dir = path.join(tempDir(), 'my projé');
  for (const id of ids) {
    writeFiles(path.join(dir, 'tasks', id), { 'prompt.md': 'Fix it.', 'task.yaml': TESTS, 'repo/a': '', ...files });
    writeFiles(path.join(dir, 'hidden-tests', id), {});
  }
  return foldersIn(dir);
}

it('loads the shipped tasks', async () => {
  const ids = (await loadTasks(foldersIn(ROOT))).map(({ id }) => id);
  expect(ids).toEqual(expect.arrayContaining(['activities-import', 'candidates-pagination', 'orders-export']));
});

it('fills in the defaults, and reads files as Windows saves them', async () => {
  const files = {
    'prompt.md': Buffer.from('\ufeffRépare\r\nça.\r\n', 'utf16le'),
    'task.yaml': '\ufefftests:\r\n  hidden: |\r\n    cd a\r\n    make\r\n',
  };
  expect(await loadTasks(project(['tâche 1'], files))).toMatchObject([
    {
      id: 'tâche 1',
      prompt: 'Répare\nça.',
      spec: { classification: 'internal', scope: ['**'], tests: { format: 'junit', hidden: 'cd a\nmake' } },
    },
  ]);
});

it('keeps a commit, a name and a command that YAML would read as something else', async () => {
  const yaml = 'repo: { git: a, commit: 0123e45 }\npublicNames: [404]\nscope: [.]\ntests: { hidden: true }';
  const [{ spec }] = await loadTasks(project(['a'], { 'task.yaml': yaml }));
  expect(spec).toMatchObject({ repo: { commit: '0123e45' }, publicNames: ['404'], scope: ['**'] });
  expect(spec.tests.hidden).toBe('true');
});

it('picks by name or glob, each task once, and passes over hidden folders', async () => {
  const folders = project(['b-1', 'a [x]', 'b-2', 'é'.normalize('NFD'), '.git']);
  const pick = async (...wanted) => (await loadTasks(folders, wanted)).map(({ id }) => id.normalize());
  expect(await pick()).toEqual(['a [x]', 'b-1', 'b-2', 'é']);
  expect(await pick('b-*', 'b-1', 'a [x]', 'é')).toEqual(['a [x]', 'b-1', 'b-2', 'é']);
  expect(await pick('b-2')).toEqual(['b-2']);
  await expect(pick('b1')).rejects.toThrow('Did you mean "b-1"?');
});

it.each([
  [{ 'prompt.md': null }, 'prompt.md is missing.\nWrite there'],
  [{ 'prompt.md': ' \n' }, 'prompt.md is empty.'],
  [{ 'task.yaml': null }, 'task.yaml is missing.\nCreate it'],
  [{ 'task.yaml': '' }, 'task.yaml: tests: is missing. Add it.'],
  [{ 'task.yaml': '\ntests:\n  public: a' }, 'task.yaml:2: tests.hidden: is missing. Add it.'],
  [{ 'task.yaml': `${TESTS}  fromat: junit` }, 'task.yaml:3: unknown key "tests.fromat". Did you mean "format"?'],
  [{ 'task.yaml': `${TESTS}  lint: ! grep -r TODO .` }, 'task.yaml:3: YAML drops a leading "!".\nPut the value in'],
  [{ 'task.yaml': `${TESTS}targetTime: 60` }, 'task.yaml:3: targetTime: must be a time with its unit'],
  [{ 'task.yaml': `${TESTS}scope: src/**` }, 'scope: must be a list'],
  [{ 'task.yaml': `${TESTS}scope: []` }, 'scope: must not be empty'],
  [{ 'task.yaml': `${TESTS}scope: [src, "!src/gen"]` }, 'scope.1: cannot start with "!"'],
  [{ 'task.yaml': `${TESTS}scope: [/workspace/src]` }, 'scope.0: must be a path from the root of the repo'],
])('explains %j', async (files, words) => {
  const folders = project(['a'], files);
  const error = await loadTasks(folders).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(InputError);
  expect(error.message).toContain(path.join(folders.tasks, 'a'));
  expect(error.message).toContain(words);
});

it.each([
  ['tasks/a/repo', 'repo is missing.\nPut the starting files there'],
  ['hidden-tests/a', 'hidden-tests/a is missing.\nCreate it'],
  ['tasks', 'There are no tasks in'],
])('explains a missing %s', async (folder, words) => {
  const folders = project(['a']);
  rmSync(path.join(folders.tasks, '..', folder), { recursive: true });
  await expect(loadTasks(folders)).rejects.toThrow(words);
});
