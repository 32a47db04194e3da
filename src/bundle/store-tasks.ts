// Stores tasks as a run saw them, in a form that loads as tasks again. Each becomes a patch to a snapshot, and the tasks
// of one class, which have one retention period, share one archive.
import { readFile } from 'node:fs/promises';
import path from 'node:path';
import { Readable } from 'node:stream';
import { createGzip } from 'node:zlib';
import { pack } from 'tar-stream';
import { LIMITS } from '../common/limited-read.js';
import { sha256 } from '../common/text.js';
import { OverCapsError, diff } from '../repo/changes.js';
import { GitError } from '../repo/git-process.js';
import { GitStore, type StoredEntry } from '../repo/git-store.js';
import { chunksOf } from '../repo/incoming-files.js';
import { withTempDir } from '../common/temp-dir.js';
import { STORED_CONTEXT } from '../task/dockerfile.js';
import { STORED_SNAPSHOT } from '../task/load.js';
import { SOLUTION_PATCH } from '../task/patches.js';
import { START_PATCH } from '../task/snapshot.js';
import type { Task } from '../task/task.js';
import { TASKS_ARCHIVE, inputsOfClass } from './layout.js';
import type { RunRecord } from './run-schema.js';
import { storeShared } from './shared-files.js';
import type { FolderWriter } from './writer.js';

interface Start {
  task: Task;
  snapshot: string;
  patch: Buffer | undefined;
}

const gzipped = (chunks: AsyncIterable<unknown>): AsyncIterable<Buffer> =>
  Readable.from(chunks).compose<Readable>(createGzip());
const identityOf = ({ path: file, blob }: StoredEntry): string => `${blob} ${file}`;

/** The patch from the repo of `base` to that of `task`. Undefined unless applying it gives exactly that repo. */
function patchFrom(base: Task, task: Task): Promise<Buffer | undefined> {
  return withTempDir(async (dir) => {
    const store = GitStore.create(dir, base.store, task.store);
    const from = base.repo.commit;
    const to = task.repo.commit;
    const { patch } = await diff(store, from, to, LIMITS.solution);
    return (await store.apply(from, patch, to)) === to ? patch : undefined;
  }).catch((error: unknown) => {
    if (error instanceof OverCapsError || error instanceof GitError) return undefined;
    throw error;
  });
}

/** A task with a repo of its own starts from that of an earlier task that has at least half of its files, if one does. */
async function startsOf(tasks: readonly Task[]): Promise<Start[]> {
  const bases: { task: Task; files: Set<string> }[] = [];
  const starts: Start[] = [];
  for (const task of tasks) {
    if (task.shared) {
      starts.push({ task, snapshot: task.shared.snapshot.sum, patch: task.shared.start?.bytes });
      continue;
    }
    const files = task.files.map(identityOf);
    const base = bases.findLast((one) => 2 * files.filter((file) => one.files.has(file)).length >= files.length)?.task;
    const patch = base && (await patchFrom(base, task));
    if (!patch) bases.push({ task, files: new Set(files) });
    starts.push({ task, snapshot: (base && patch ? base : task).repo.commit, patch });
  }
  return starts;
}

/** With no times or owners, so that the same tasks give the same bytes. */
function archiveOf(starts: readonly Start[]): AsyncIterable<Buffer> {
  const tar = pack();
  const mtime = new Date(0);
  const add = (name: string, content: Buffer | string | undefined, mode?: string): Promise<void> =>
    new Promise((resolve) => {
      if (content === undefined) resolve();
      else tar.entry({ name, mtime, mode: mode === '100755' ? 0o700 : 0o600 }, content, () => resolve());
    });
  const fill = async (): Promise<void> => {
    for (const { task, snapshot, patch } of starts) {
      const dir = `tasks/${task.id}`;
      const hiddenDir = `hidden-tests/${task.id}`;
      await add(`${dir}/prompt.md`, `${task.prompt}\n`);
      await add(`${dir}/task.yaml`, task.yaml);
      await add(`${dir}/${STORED_SNAPSHOT}`, `${snapshot}\n`);
      if (task.contextTar !== null) await add(`${dir}/${STORED_CONTEXT}`, await readFile(task.contextTar));
      for (const file of task.serviceTars) await add(`${dir}/${path.basename(file)}`, await readFile(file));
      // Even an empty patch is stored, since a task needs its hidden folder.
      await add(`${hiddenDir}/${START_PATCH}`, patch ?? '');
      await add(`${hiddenDir}/${SOLUTION_PATCH}`, task.shared?.solution?.bytes ?? task.solution?.patch);
      for (const file of task.shared?.ownHidden ?? task.hiddenFiles) {
        const content = 'content' in file ? file.content : await task.store.read(file.blob);
        await add(`${hiddenDir}/files/${file.path}`, content, file.mode);
      }
    }
    tar.finalize();
  };
  fill().catch((error: Error) => tar.destroy(error));
  return gzipped(tar);
}

/** `run` is as run.json has it: a regrade files a task under its first class, by which pruning finds it. */
export async function storeTasks(
  writer: FolderWriter,
  tasks: readonly Task[],
  run: Pick<RunRecord, 'tasks'>,
  runsDir: string,
): Promise<void> {
  const classes = new Map(run.tasks.map(({ id, classification }) => [id, classification]));
  for (const classification of new Set(classes.values())) {
    const starts = await startsOf(tasks.filter(({ id }) => classes.get(id) === classification));
    if (starts.length === 0) continue;
    const store = (name: string, facts: unknown, content: () => AsyncIterable<Buffer>): Promise<void> =>
      storeShared(writer, runsDir, { name: path.join(inputsOfClass(classification), name), facts, content });
    const facts = starts.map(({ task, snapshot }) => [task.id, task.digest, sha256(task.yaml), snapshot]);
    await store(TASKS_ARCHIVE, facts, () => archiveOf(starts));
    // The first task with a snapshot is the one that brought it.
    const owners = new Map(starts.toReversed().map((one) => [one.snapshot, one.task]));
    for (const [snapshot, { shared, store: git }] of owners)
      await store(`${snapshot}.tar.gz`, null, () =>
        shared ? chunksOf(shared.snapshot.file) : gzipped(git.stream(['archive', '--format=tar', snapshot])),
      );
  }
}
