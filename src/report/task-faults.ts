// What a run found wrong with its own tasks.
import { groupBy } from '../stats/statistics.js';
import type { Bundle, StoredTrial } from '../bundle/reader.js';
import type { DetailsOf } from './details.js';

export interface TaskFaults {
  /** `trials` were excluded for it. The reason is empty where content cannot be read. */
  setAsideTasks: { task: string; trials: number; reason: string }[];
  /** The names are content, so there may be none. */
  unstableTests: { task: string; tests: string[] }[];
}

export const UNSTABLE_TESTS = 'They fail at times whatever the patch, so a patch need only pass each of them once.';

export const isSetAside = ({ outcome }: StoredTrial): boolean => outcome === 'task_error';
const hasUnstableTests = ({ flags }: StoredTrial): boolean => flags.some(({ code }) => code === 'unstable_tests');

/** Whether `taskFaultsOf` reads this trial's details. */
export const showsTaskFault = (trial: StoredTrial): boolean => isSetAside(trial) || hasUnstableTests(trial);

export function taskFaultsOf({ trials }: Pick<Bundle, 'trials'>, detailsOf: DetailsOf): TaskFaults {
  const byTask = (has: (trial: StoredTrial) => boolean): [string, StoredTrial[]][] =>
    [...groupBy(trials.filter(has), ({ task }) => task)].sort(([a], [b]) => a.localeCompare(b, 'en'));
  return {
    setAsideTasks: byTask(isSetAside).map(([task, own]) => ({
      task,
      trials: own.length,
      reason: (own[0] && detailsOf(own[0])?.reason.split('\n', 1)[0]) ?? '',
    })),
    unstableTests: byTask(hasUnstableTests).map(([task, own]) => ({
      task,
      tests: [...new Set(own.flatMap((trial) => detailsOf(trial)?.evidence?.unstableTests ?? []))].sort(),
    })),
  };
}
