import { createReadStream } from 'node:fs';
import path from 'node:path';
import { STORED_CONTEXT } from '../task/dockerfile.js';
import { STORED_REPO } from '../task/load.js';
import type { Task } from '../task/task.js';
import { RUN_FILES } from './layout.js';
import { type FolderWriter, makePrivateDir } from './writer.js';

/** Stores a task as the run saw it, in a form that loads as a task again. */
export async function storeTask(writer: FolderWriter, task: Task): Promise<void> {
  const [dir, hiddenDir] = [path.join(RUN_FILES.tasks, task.id), path.join(RUN_FILES.hiddenTests, task.id)];
  await writer.copy(path.join(dir, 'prompt.md'), [Buffer.from(`${task.prompt}\n`)]);
  await writer.copy(path.join(dir, 'task.yaml'), [Buffer.from(task.yaml)]);
  // An archive keeps links and modes, and keeps the repo's links out of the bundle.
  await writer.copy(path.join(dir, STORED_REPO), task.repo.files());
  if (task.contextTar !== null) await writer.copy(path.join(dir, STORED_CONTEXT), createReadStream(task.contextTar));
  makePrivateDir(path.join(writer.dir, hiddenDir));
  if (task.solution) await writer.copy(path.join(hiddenDir, 'solution.patch'), [task.solution.patch]);
  for (const { path: file, mode, blob } of task.hiddenFiles) {
    await writer.copy(
      path.join(hiddenDir, 'files', file),
      task.store.stream(['cat-file', 'blob', blob]),
      mode === '100755' ? 0o700 : 0o600,
    );
  }
}
