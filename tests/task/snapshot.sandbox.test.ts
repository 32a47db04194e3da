import { execSync } from 'node:child_process';
import { existsSync, rmSync } from 'node:fs';
import path from 'node:path';
import { buffer } from 'node:stream/consumers';
import { expect, it } from 'vitest';
import { writeTask as writeDraft } from '../../src/authoring/write.js';
import { loadTask } from '../../src/task/load.js';
import { saveSnapshot } from '../../src/task/snapshot.js';
import { freezeTask } from '../../src/task/task.js';
import { tempDir, writeFiles } from '../support/files.js';
import { ANSWER_TASK, patchBetween, writeTask } from '../support/tasks.js';

const { prompt, spec, repo, hidden, solution } = ANSWER_TASK;
const WHOLE = { ...repo, ...solution, ...hidden };

async function project(hiddenPaths = Object.keys(hidden)) {
  const dir = tempDir();
  const folders = { tasks: path.join(dir, 'tasks'), hiddenTests: path.join(dir, 'hidden-tests') };
  const freeze = async (id) => freezeTask(await loadTask(folders, id), tempDir());
  writeTask(dir, 'plain', ANSWER_TASK);
  writeTask(dir, 'whole', { ...ANSWER_TASK, repo: WHOLE, solution: null });
  const whole = (await freeze('whole')).repo;
  const id = await saveSnapshot(folders.hiddenTests, whole.store, whole.commit);
  await writeDraft(folders, {
    id: 'shared',
    prompt,
    settings: { ...spec, snapshot: { id, hidden: hiddenPaths }, origin: { source: 'bug', group: 'answer.txt' } },
    startPatch: patchBetween(WHOLE, { ...repo, 'hidden/check.sh': null }),
    hiddenFiles: [],
    solution: patchBetween(repo, solution),
  });
  return { folders, freeze };
}

it('is the same task as one with folders, and its repo holds no object of the snapshot', async () => {
  const { freeze } = await project();
  const [plain, shared] = [await freeze('plain'), await freeze('shared')];
  expect(shared.digest).toBe(plain.digest);
  expect(String(await shared.store.read(shared.hiddenFiles[0].blob))).toBe(hidden['hidden/check.sh']);
  const objects = async (task) => {
    const [cwd, input] = [tempDir(), await buffer(task.repo.gitFolder())];
    return execSync('tar x && git cat-file --batch-all-objects --batch', { cwd, input }).toString();
  };
  expect(await objects(shared)).toBe(await objects(plain));
  expect(shared.files).toEqual(plain.files);
});

it('is read again with no work for git, and is still frozen against later edits', async () => {
  const { folders, freeze } = await project();
  const [first, again] = [await freeze('shared'), await freeze('shared')];
  expect([existsSync(again.store.dir), again.digest, again.solution]).toEqual([false, first.digest, first.solution]);
  writeFiles(folders.hiddenTests, { 'shared/solution.patch': patchBetween(repo, { 'answer.txt': '43\n' }) });
  expect((await freeze('shared')).digest).not.toBe(first.digest);
  rmSync(folders.hiddenTests, { recursive: true });
  expect(String(await again.store.branchOff(tempDir()).read(`${again.solution.commit}:answer.txt`))).toBe('42\n');
});

it('names a hidden test that the snapshot lacks, and a snapshot that is missing', async () => {
  const { folders, freeze } = await project(['hidden/other.sh']);
  await expect(freeze('shared')).rejects.toThrow(/\.tar\.gz has no file hidden\/other\.sh/);
  rmSync(path.join(folders.hiddenTests, '.snapshots'), { recursive: true });
  await expect(freeze('shared')).rejects.toThrow(/\.tar\.gz is missing/);
});
