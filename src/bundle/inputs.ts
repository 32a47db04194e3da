// The tasks that a run or a regrade keeps under its inputs/.
import { rm } from 'node:fs/promises';
import path from 'node:path';
import { pipeline } from 'node:stream/promises';
import tar from 'tar-fs';
import { extract } from 'tar-stream';
import { LIMITS, collectLimited } from '../common/limited-read.js';
import { makeTempDir } from '../common/temp-dir.js';
import type { TaskFolders } from '../task/load.js';
import type { Task } from '../task/task.js';
import type { ContentReader } from './content.js';
import { RUN_FILES, TASK_ARCHIVE } from './layout.js';
import type { Bundle } from './reader.js';
import { recipientsOf } from './run-schema.js';
import { storeTask } from './stored-task.js';
import { FolderWriter } from './writer.js';

const archiveOf = (taskId: string): string => path.join(RUN_FILES.tasks, taskId, TASK_ARCHIVE);
const promptOf = (taskId: string): string => path.join(RUN_FILES.tasks, taskId, 'prompt.md');
const foldersIn = (dir: string): TaskFolders => ({
  tasks: path.join(dir, RUN_FILES.tasks),
  hiddenTests: path.join(dir, RUN_FILES.hiddenTests),
});

/** The name of a task's file is content too, so it shows neither in the run's sums nor in an encrypted bundle. */
export async function storeInputs(writer: FolderWriter, tasks: readonly Task[]): Promise<void> {
  for (const task of tasks) {
    if (writer.recipients.length === 0) {
      await storeTask(writer, task);
      await writer.listApart(path.join(RUN_FILES.hiddenTests, task.id));
      continue;
    }
    const dir = await makeTempDir();
    try {
      await storeTask(new FolderWriter(dir, writer.mask), task);
      await writer.copy(archiveOf(task.id), tar.pack(dir, { entries: ['inputs'] }) as AsyncIterable<Buffer>);
    } finally {
      await rm(dir, { recursive: true, force: true });
    }
  }
}

/**
 * Where a stored task can be loaded from. `dir` is that of a run or a regrade, and an encrypted task is unpacked into
 * `tempDir`. Null if it was pruned, or is encrypted with no identity at hand.
 */
export async function storedTaskFolders(
  dir: string,
  taskId: string,
  content: ContentReader,
  tempDir: string,
): Promise<TaskFolders | null> {
  if (content.stateOf(path.join(foldersIn(dir).tasks, taskId, 'task.yaml')) === 'readable') return foldersIn(dir);
  const archive = path.join(dir, archiveOf(taskId));
  if (content.stateOf(archive) !== 'readable') return null;
  // Anyone who knows a recipient can make such an archive, and trialbox puts no link in one.
  const ignore = (_: string, header?: tar.Headers): boolean => header?.type !== 'file' && header?.type !== 'directory';
  await pipeline(content.stream(archive), tar.extract(tempDir, { ignore, chown: false } as tar.ExtractOptions));
  return foldersIn(tempDir);
}

/** The file that holds a task's prompt. Null for an id that run.json lacks: only those are known to lead nowhere else. */
export function promptFileOf({ runDir, run }: Pick<Bundle, 'runDir' | 'run'>, taskId: string): string | null {
  if (!run.tasks.some(({ id }) => id === taskId)) return null;
  return path.join(runDir, recipientsOf(run).length > 0 ? archiveOf(taskId) : promptOf(taskId));
}

/** `file` is from `promptFileOf`. Nothing that is decrypted touches the disk. Null unless the file is readable. */
export async function readPrompt(file: string, content: ContentReader): Promise<string | null> {
  if (path.basename(file) !== TASK_ARCHIVE) return content.text(file);
  if (content.stateOf(file) !== 'readable') return null;
  const [wanted, entries] = [promptOf(path.basename(path.dirname(file))), extract()];
  // A failure ends the loop below as well, with the same error.
  pipeline(content.stream(file), entries).catch(() => undefined);
  for await (const entry of entries) {
    if (entry.header.name === wanted) return (await collectLimited(file, entry, LIMITS.document)).toString();
    entry.resume();
  }
  return null;
}
