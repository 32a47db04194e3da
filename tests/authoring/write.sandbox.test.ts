import { readdirSync, readlinkSync, statSync } from 'node:fs';
import path from 'node:path';
import { expect, it } from 'vitest';
import { TaskExistsError, writeTask } from '../../src/authoring/write.js';
import { loadTask } from '../../src/task/load.js';
import { readText, tempDir, writeFiles } from '../support/files.js';

const foldersIn = (dir) => ({ tasks: path.join(dir, 'tasks'), hiddenTests: path.join(dir, 'hidden tests') });
const DRAFT = {
  id: 'café',
  prompt: 'Fix it.',
  heading: 'From elsewhere.\nimage: not-a-key',
  settings: { scope: ['src/**'], targetTime: '2m', tests: { format: 'exit-code', hidden: 'sh check.sh # all' } },
  comments: { scope: 'where', targetTime: 'how' },
  repo: [
    { path: 'bin/run', content: 'a\r\n', mode: '100755' },
    { path: 'run', content: 'bin/run', mode: '120000' },
  ],
  hiddenFiles: [{ path: 'check.sh', content: 'true\n' }],
  solution: 'a patch',
};

it('writes a task that loads, with its modes, links and comments', async () => {
  const folders = foldersIn(tempDir());
  const { dir, hiddenDir } = await writeTask(folders, DRAFT);
  const { spec, yaml, prompt } = await loadTask(folders, 'café');
  expect([prompt, spec.image, spec.tests.hidden]).toEqual(['Fix it.', undefined, 'sh check.sh # all']);
  expect(yaml).toMatch(/# where\nscope:[^]*\ntargetTime: 2m # how\n/);
  expect(statSync(path.join(dir, 'repo/bin/run')).mode & 0o100).toBe(0o100);
  expect(readlinkSync(path.join(dir, 'repo/run'))).toBe('bin/run');
  expect([readText(dir, 'repo/run'), readText(hiddenDir, 'solution.patch')]).toEqual(['a\r\n', 'a patch']);
});

it('replaces neither folder', async () => {
  const folders = foldersIn(writeFiles(tempDir(), { 'hidden tests/café/mine': '' }));
  await expect(writeTask(folders, DRAFT)).rejects.toThrow(TaskExistsError);
  expect(readdirSync(path.join(folders.hiddenTests, 'café'))).toEqual(['mine']);
});

it('keeps nothing of a task whose files would leave its folder', async () => {
  const [outside, folders] = [tempDir(), foldersIn(tempDir())];
  const link = { path: 'out', content: outside, mode: '120000' };
  for (const bad of [
    { hiddenFiles: [{ path: '../x', content: '' }] },
    { repo: [{ path: '.git/config', content: '' }] },
    { repo: [link, { path: 'out/x', content: '' }] },
    { repo: [link], otherFiles: [{ path: 'repo/out/x', content: '' }] },
  ])
    await expect(writeTask(folders, { ...DRAFT, ...bad })).rejects.toThrow('cannot be written');
  await expect(writeTask(folders, { ...DRAFT, id: '../x' })).rejects.toThrow('cannot name a task');
  expect([outside, folders.tasks, folders.hiddenTests].flatMap((dir) => readdirSync(dir))).toEqual([]);
});
