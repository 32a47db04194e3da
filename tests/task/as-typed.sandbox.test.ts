import path from 'node:path';
import { expect, test } from 'vitest';
import { readTexts } from '../../src/authoring/check/source-text.js';
import { loadTask } from '../../src/task/load.js';
import { freezeTask } from '../../src/task/task.js';
import { readText, tempDir, writeFiles } from '../support/files.js';
import { ANSWER_TASK, writeTask } from '../support/tasks.js';

const bigEndian = (text) => Buffer.from(`\ufeff${text}`, 'utf16le').swap16();

test('a task that is typed loosely and saved as big-endian UTF-16 has the digest of the clean one', async () => {
  const dir = tempDir();
  const folders = { tasks: path.join(dir, 'tasks'), hiddenTests: path.join(dir, 'hidden-tests') };
  const frozen = async () => freezeTask(await loadTask(folders, 't'), tempDir());
  writeTask(dir, 't', { ...ANSWER_TASK, hidden: { 'a.txt': bigEndian('été\n') } });
  const clean = await frozen();
  writeFiles(dir, {
    'tasks/t/task.yaml': bigEndian(readText(dir, 'tasks/t/task.yaml').replace('synthetic', 'Synthetic')),
    'hidden-tests/t/solution.patch': bigEndian(readText(dir, 'hidden-tests/t/solution.patch')),
  });
  expect((await frozen()).digest).toBe(clean.digest);
  expect(await readTexts(clean.store, clean.hiddenFiles)).toEqual([{ path: 'a.txt', text: 'été\n' }]);
});
