// pruned.jsonl: whose content has been removed on purpose.
import path from 'node:path';
import { z } from 'zod';
import { CLASSIFICATIONS } from '../common/classifications.js';
import { parseLines, readBundleText } from './documents.js';
import { RUN_FILES, inputsOfClass, kindOf, ownerOf } from './layout.js';
import { type RunRecord, classifiedTasks } from './run-schema.js';

export const pruneRecordSchema = z.object({
  time: z.iso.datetime(),
  tasks: z.array(z.object({ id: z.string(), classification: z.enum(CLASSIFICATIONS), retention: z.string() })),
});
export type PruneRecord = z.output<typeof pruneRecordSchema>;

/** Oldest first. */
export function readPruneRecords(runDir: string): PruneRecord[] {
  return parseLines(readBundleText(path.join(runDir, RUN_FILES.pruned)) ?? '', pruneRecordSchema);
}

/** Logs of the whole run may quote any task, and so may the draft of a report.html that a kill left. */
const SHARED_LOGS = /^(run\.log|votes\.jsonl|\.draft-[0-9a-f-]{36}|(logs|slurm)\/.+)$/s;

/** Tells the files that go when the content of `tasks` does. It is never true of metadata. */
export function goesWith(tasks: ReadonlySet<string>, run: RunRecord): (file: string) => boolean {
  const trials = new Set(run.plan.filter(({ task }) => tasks.has(task)).map(({ id }) => id));
  const isAny = classifiedTasks(run).some(({ id }) => tasks.has(id));
  const isAll = run.tasks.every(({ id }) => tasks.has(id));
  // The tasks of a class share their files, so these go with the first of them.
  const shared = new Set(run.tasks.filter(({ id }) => tasks.has(id)).map((task) => inputsOfClass(task.classification)));
  return (file) => {
    if (!isAny || kindOf(file) === 'metadata') return false;
    if (shared.has(path.dirname(file).replace(/^grades\/\d+\//, ''))) return true;
    const owner = ownerOf(file);
    if (owner !== null) return 'task' in owner ? tasks.has(owner.task) : trials.has(owner.trial);
    return SHARED_LOGS.test(file) || (isAll && /^(grades\/\d+\/)?inputs\//.test(file));
  };
}
