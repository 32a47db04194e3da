// Whether a run's patches can be graded by other tests, and still be the work on the same task.
import path from 'node:path';
import type { ContentReader } from '../bundle/content.js';
import { SUMS, gradeDir } from '../bundle/layout.js';
import type { Bundle } from '../bundle/reader.js';
import { sumsIn } from '../bundle/run-folder.js';
import type { RunRecord } from '../bundle/run-schema.js';
import { CLASSIFICATIONS } from '../common/classifications.js';
import { InputError } from '../common/errors.js';
import { listSome, suggest } from '../common/text.js';
import { withTempDir } from '../common/temp-dir.js';
import type { TaskSource } from '../task/load.js';
import { matcherFor } from '../task/paths.js';
import { freezeTask } from '../task/task.js';
import type { ReadyTask } from '../trial/context.js';
import { describeTask } from './run-record.js';
import { storedTask } from './stored-inputs.js';

const OR_LEAVE_OUT = 'Restore it, leave the task out with --task, or start a new run.';

/** Every task of the run, or those that the names or globs pick. */
export function chooseTasks({ run, damaged }: Bundle, wanted: readonly string[]): string[] {
  const ids = run.tasks.map(({ id }) => id);
  const picked = wanted.flatMap((pattern) => {
    const matches = ids.includes(pattern) ? [pattern] : ids.filter((id) => pattern !== '' && matcherFor([pattern])(id));
    if (matches.length === 0)
      throw new InputError(`The run ${run.id} has no task "${pattern}".`, suggest(pattern, ids));
    return matches;
  });
  const chosen = ids.filter((id) => wanted.length === 0 || picked.includes(id));
  // Once restored, such a trial would have its old grade under the task's new digest.
  const unreadable = run.plan.filter(({ id, task }) => damaged.has(id) && chosen.includes(task)).map(({ id }) => id);
  if (unreadable.length > 0) throw new InputError(`The record of ${listSome(unreadable)} is damaged.`, OR_LEAVE_OUT);
  return chosen;
}

export function nextGrade({ runDir, regrades = [] }: Bundle): number {
  const grade = (regrades.at(-1)?.grade ?? 0) + 1;
  if (!sumsIn(runDir).has(path.join(gradeDir('', grade), SUMS))) return grade;
  throw new InputError(`The record in ${gradeDir(runDir, grade)} is missing.`, 'Restore it from a copy.');
}

/** The task as it is now, with the list of files that the agents were given. Throws if its prompt has changed. */
export async function asGivenToAgents(
  bundle: Bundle,
  source: TaskSource,
  content: ContentReader,
  tempDir: string,
): Promise<TaskSource> {
  const stored = await storedTask(bundle, source.id, content, tempDir);
  if (stored === null)
    throw new InputError(
      `The bundle's copy of the task "${source.id}" is encrypted or pruned.`,
      'Add --identity FILE, or pick other tasks with --task.',
    );
  if (stored.prompt !== source.prompt)
    throw new InputError(
      `${path.join(source.dir, 'prompt.md')} is not the prompt that the agents were given.`,
      OR_LEAVE_OUT,
    );
  if (source.snapshotFile !== undefined) return source;
  const { files } = await withTempDir((dir) => freezeTask(stored, dir));
  return { ...source, givenFiles: new Set(files.map((file) => file.path)) };
}

/** The task's entry in the regrade's record. Its patches keep the class of the code that they were made from. */
export function describeRegraded(ready: ReadyTask, run: RunRecord): RunRecord['tasks'][number] {
  const now = describeTask(ready);
  const before = run.tasks.find(({ id }) => id === ready.task.id);
  if (now.commit !== before?.commit)
    throw new InputError(
      `The starting repo of ${ready.task.dir} is not the one that the patches were made on.`,
      OR_LEAVE_OUT,
    );
  const stricter = CLASSIFICATIONS.findLast((name) => name === now.classification || name === before.classification);
  return { ...now, classification: stricter ?? now.classification };
}
