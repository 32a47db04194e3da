// Removes the content of tasks whose retention period has passed. Metadata and decisions stay.
import { lstatSync, readdirSync, rmSync, rmdirSync } from 'node:fs';
import path from 'node:path';
import type { Classification } from '../common/classifications.js';
import { isoTime } from '../common/clock.js';
import { spellPeriod } from '../config/protection-schema.js';
import { appendLine } from './append.js';
import { readTree } from './integrity/tree.js';
import { RUN_FILES, isSumsFile, kindOf } from './layout.js';
import { type PruneRecord, goesWith, readPruneRecords } from './prune-record.js';
import { readRegrades, readRun } from './reader.js';
import { classifiedTasks } from './run-schema.js';

/** In milliseconds. A class with none is kept for ever. */
export type Retention = Partial<Record<Classification, number | undefined>>;

export interface Pruning {
  runDir: string;
  runId: string;
  /** The tasks whose retention period has passed. */
  tasks: PruneRecord['tasks'];
  /** From the root of the bundle, in the order of their removal. */
  files: string[];
  bytes: number;
  /** Files that are no part of any run. They may hold anything, and are not removed. */
  strangers: string[];
}

/** Reads only. A run's age counts from its start. */
export function planPruning(runDir: string, retention: Retention, now: number = Date.now()): Pruning {
  const run = readRun(runDir);
  const age = now - Date.parse(run.createdAt);
  // A regrade may have given a task another class. The first period to end is the one that counts.
  const due = [{ tasks: classifiedTasks(run) }, ...readRegrades(runDir)]
    .flatMap(({ tasks }) => tasks)
    .flatMap(({ id, classification }) => {
      const period = retention[classification];
      return period !== undefined && age >= period ? [{ id, classification, retention: spellPeriod(period) }] : [];
    });
  const tasks = [...new Map(due.map((task) => [task.id, task])).values()];
  const pruning: Pruning = { runDir, runId: run.id, tasks, files: [], bytes: 0, strangers: [] };
  if (tasks.length === 0) return pruning;

  const { files, others } = readTree(runDir);
  const content = [...files, ...others].filter((file) => kindOf(file) === 'content').sort();
  const earlier = readPruneRecords(runDir).flatMap((record) => record.tasks);
  const goesNow = goesWith(new Set([...tasks, ...earlier].map(({ id }) => id)), run);
  const goesEver = goesWith(new Set(classifiedTasks(run).map(({ id }) => id)), run);
  // A list goes after the files that it names, so that the run still verifies if this is cut short.
  pruning.files = content.filter(goesNow).sort((a, b) => Number(isSumsFile(a)) - Number(isSumsFile(b)));
  pruning.bytes = pruning.files.reduce((sum, file) => sum + lstatSync(path.join(runDir, file)).size, 0);
  pruning.strangers = content.filter(
    (file) => !goesEver(file) && file !== RUN_FILES.report && path.dirname(file) !== RUN_FILES.claims,
  );
  return pruning;
}

/** Cut short anywhere, it can be planned and run again. It removes report.html too, for the caller to write anew. */
export function applyPruning({ runDir, tasks, files }: Pruning): void {
  const recorded = new Set(readPruneRecords(runDir).flatMap((record) => record.tasks.map(({ id }) => id)));
  const fresh = tasks.filter(({ id }) => !recorded.has(id));
  if (fresh.length > 0)
    appendLine(path.join(runDir, RUN_FILES.pruned), { time: isoTime(), tasks: fresh } satisfies PruneRecord);
  for (const file of [RUN_FILES.report, ...files]) rmSync(path.join(runDir, file), { force: true });

  // The names of folders are content too. One of a trial stays, since it shows that the trial was started.
  const emptied = new Set<string>();
  for (const file of files) for (let dir = path.dirname(file); dir !== '.'; dir = path.dirname(dir)) emptied.add(dir);
  for (const dir of [...emptied].sort((a, b) => b.length - a.length)) {
    const isTrial = path.dirname(dir) === RUN_FILES.trials;
    if (!isTrial && readdirSync(path.join(runDir, dir)).length === 0) rmdirSync(path.join(runDir, dir));
  }
}
