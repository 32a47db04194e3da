import path from 'node:path';
import pLimit from 'p-limit';
import type { RunObserver } from '../../batch/observer.js';
import { type TaskPreparer, openTaskPreparer } from '../../batch/task-preparer.js';
import { messageOf } from '../../common/errors.js';
import type { LoadedConfig } from '../../config/load.js';
import { loadTask } from '../../task/load.js';
import type { ReadyTask } from '../../trial/context.js';
import { type CheckResult, findingOf } from './finding.js';
import { checkHunks } from './hunks.js';
import { type Need, interfaceSection } from './interface.js';
import { readTask } from './reading.js';
import { checkVerdicts } from './verdicts.js';

const TASKS_AT_ONCE = 2;

/** How much is tried. */
export interface CheckDepth {
  /** How often the reference fix and the empty patch are each graded. */
  repeat: number;
  /** The most hunks to remove, one at a time. */
  hunks: number;
}

export interface TaskCheck {
  id: string;
  dir: string;
  /** No check failed. Some may have warned. */
  ok: boolean;
  checks: CheckResult[];
  /** What the hidden tests need and only the reference fix holds, and a section for the prompt that says it. */
  interface: { needs: Need[]; section: string } | null;
}

export interface CheckOptions extends LoadedConfig, CheckDepth {
  ids: readonly string[];
  observer: RunObserver;
  signal: AbortSignal;
  onChecked(check: TaskCheck): void;
}

async function examine(ready: ReadyTask, options: CheckOptions, checks: CheckResult[]): Promise<Need[]> {
  const { task, baseline } = ready;
  const hiddenNames = baseline.hidden.expected.filter(({ hidden }) => hidden > 0).map(({ name }) => name);
  const read = await readTask(task, hiddenNames);
  if (task.solution === null) {
    const missing = `${path.join(task.hiddenDir, 'solution.patch')} is missing, so nothing shows that the task can be solved`;
    checks.push(findingOf('reference', '', { problems: [missing] }), read.leaks);
    return [];
  }
  const grading = { ...ready, store: task.store, signal: options.signal };
  checks.push(...(await checkVerdicts(grading, task.solution, options.repeat)));
  // Tests that cannot be relied on say nothing about a hunk.
  const isSound = checks.every(({ status }) => status !== 'fail');
  checks.push(
    read.leaks,
    ...(isSound ? [await checkHunks(grading, task.solution, options.hunks)] : []),
    read.interface,
  );
  return read.needs;
}

async function checkOne(preparer: TaskPreparer, id: string, options: CheckOptions): Promise<TaskCheck[]> {
  const { config, signal } = options;
  const checks: CheckResult[] = [];
  let needs: Need[] = [];
  try {
    signal.throwIfAborted();
    needs = await examine(await preparer.ready(await loadTask(config, id)), options, checks);
  } catch (error) {
    if (signal.aborted) return [];
    checks.push(findingOf('valid', '', { problems: [messageOf(error)] }));
  }
  const check = {
    id,
    dir: path.join(config.tasks, id),
    ok: checks.every(({ status }) => status !== 'fail'),
    checks,
    interface: needs.length > 0 ? { needs, section: interfaceSection(needs) } : null,
  };
  options.onChecked(check);
  return [check];
}

/** Checks each task, whatever is wrong with the others. Those that `signal` cuts short have no result. */
export async function checkTasks(options: CheckOptions): Promise<TaskCheck[]> {
  const cleanUps: (() => Promise<void> | void)[] = [];
  const limit = pLimit(TASKS_AT_ONCE);
  try {
    const preparer = await openTaskPreparer({
      ...options,
      configDir: options.dir,
      defer: (one) => cleanUps.unshift(one),
    });
    return (await Promise.all(options.ids.map((id) => limit(checkOne, preparer, id, options)))).flat();
  } finally {
    for (const cleanUp of cleanUps) await cleanUp();
  }
}
