// Reads the tasks that a run or a regrade keeps under its inputs/.
import { createWriteStream, existsSync } from 'node:fs';
import path from 'node:path';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { createGunzip } from 'node:zlib';
import tar from 'tar-fs';
import { CLASSIFICATIONS } from '../common/classifications.js';
import { ExplainedError, InputError, messageOf } from '../common/errors.js';
import { LIMITS, collectLimited } from '../common/limited-read.js';
import { Once } from '../common/once.js';
import { sha256 } from '../common/text.js';
import { entriesOf } from '../repo/incoming-files.js';
import type { TaskFolders } from '../task/load.js';
import { snapshotPath } from '../task/snapshot.js';
import type { ContentReader } from './content.js';
import { namesIn } from './documents.js';
import { RUN_FILES, TASKS_ARCHIVE, TASK_ARCHIVE, inputsOfClass, plainName } from './layout.js';
import { type Bundle, readRun } from './reader.js';
import { recipientsOf } from './run-schema.js';
import { openArchive, unpackArchive } from './sharing/unpack.js';
import { makePrivateDir } from './writer.js';

const RESTORE = 'Restore it from a copy.';

const foldersIn = (dir: string): TaskFolders => ({
  tasks: path.join(dir, 'tasks'),
  hiddenTests: path.join(dir, 'hidden-tests'),
});

async function copyOut(file: string, content: ContentReader, copy: string): Promise<string> {
  makePrivateDir(path.dirname(copy));
  await pipeline(content.stream(file), createWriteStream(copy, { mode: 0o600 }));
  return copy;
}

/** A bundle may come from anyone, so its archives are held to the same rules as an import. */
async function unpack(file: string, content: ContentReader, dir: string): Promise<void> {
  const copy = await copyOut(file, content, `${dir}.archive`);
  await unpackArchive(openArchive(copy), dir).catch((error: unknown) => {
    if (!(error instanceof InputError)) throw error;
    throw new InputError(error.message.split('\n', 1).join().replace(copy, file), RESTORE);
  });
}

/** Format 1 has folders for each task, or if it is encrypted, a tar of them. */
async function foldersOfFormat1(
  dir: string,
  taskId: string,
  content: ContentReader,
  tempDir: string,
): Promise<TaskFolders | null> {
  const own = path.join(dir, RUN_FILES.tasks, taskId);
  if (content.stateOf(path.join(own, 'task.yaml')) === 'readable') return foldersIn(path.join(dir, 'inputs'));
  if (content.stateOf(path.join(own, TASK_ARCHIVE)) !== 'readable') return null;
  // Anyone who knows a recipient can make such an archive, and trialbox puts no link in one.
  const ignore = (_: string, header?: tar.Headers): boolean => header?.type !== 'file' && header?.type !== 'directory';
  const options = { ignore, chown: false } as tar.ExtractOptions;
  await pipeline(content.stream(path.join(own, TASK_ARCHIVE)), tar.extract(tempDir, options));
  return foldersIn(path.join(tempDir, 'inputs'));
}

/**
 * Where a stored task can be loaded from. `dir` is that of a run or a regrade. Archives are unpacked into `tempDir`, once for
 * all calls that share it. Null if the task was pruned, or is encrypted with no identity at hand.
 */
export async function storedTaskFolders(
  dir: string,
  taskId: string,
  content: ContentReader,
  tempDir: string,
): Promise<TaskFolders | null> {
  for (const folder of CLASSIFICATIONS.map((name) => path.join(dir, inputsOfClass(name)))) {
    const archive = path.join(folder, TASKS_ARCHIVE);
    const copy = path.join(tempDir, sha256(folder).slice(0, 16));
    if (content.stateOf(archive) !== 'readable') continue;
    const folders = foldersIn(copy);
    if (!existsSync(copy)) {
      await unpack(archive, content, copy);
      for (const name of namesIn(folder).map(plainName)) {
        const [, id] = /^([0-9a-f]+)\.tar\.gz$/.exec(name) ?? [];
        if (id) await copyOut(path.join(folder, name), content, path.join(folders.hiddenTests, snapshotPath(id)));
      }
    }
    if (existsSync(path.join(folders.tasks, taskId))) return folders;
  }
  return foldersOfFormat1(dir, taskId, content, tempDir);
}

/** The file that holds a task's prompt. Null for an id that run.json lacks, since that could lead out of the bundle. */
export function promptFileOf({ runDir, run }: Pick<Bundle, 'runDir' | 'run'>, taskId: string): string | null {
  // A regrade may have given the task another class.
  const { tasks } = existsSync(path.join(runDir, RUN_FILES.grades)) ? readRun(runDir) : run;
  const task = tasks.find(({ id }) => id === taskId);
  if (task === undefined) return null;
  if (run.schemaVersion > 1) return path.join(runDir, inputsOfClass(task.classification), TASKS_ARCHIVE);
  return path.join(runDir, RUN_FILES.tasks, taskId, recipientsOf(run).length > 0 ? TASK_ARCHIVE : 'prompt.md');
}

/** The prompts in an archive, by task. Together they are held to the limit of one document. */
async function promptsIn(file: string, content: ContentReader): Promise<Map<string, string>> {
  const prompts = new Map<string, string>();
  const stored = Readable.from(content.stream(file));
  let room = LIMITS.document;
  try {
    for await (const entry of entriesOf(file.endsWith('.gz') ? stored.compose<Readable>(createGunzip()) : stored)) {
      const [, id] = /^(?:inputs\/)?tasks\/([^/]+)\/prompt\.md$/.exec(entry.header.name) ?? [];
      if (id === undefined) continue;
      const prompt = await collectLimited(file, entry.content, room);
      room -= prompt.length;
      prompts.set(id, prompt.toString());
    }
  } catch (error) {
    throw error instanceof ExplainedError
      ? error
      : new InputError(`${file} is damaged (${messageOf(error)}).`, RESTORE);
  }
  return prompts;
}

const promptsRead = new WeakMap<ContentReader, Once<Map<string, string>>>();

/** `file` is from `promptFileOf`. Nothing that is decrypted touches the disk. Null unless the file is readable. */
export async function readPrompt(file: string, taskId: string, content: ContentReader): Promise<string | null> {
  if (file.endsWith('.md')) return content.text(file);
  if (content.stateOf(file) !== 'readable') return null;
  const read = promptsRead.get(content) ?? new Once();
  promptsRead.set(content, read);
  return (await read.of(file, () => promptsIn(file, content))).get(taskId) ?? null;
}
