// The user's tasks, each with what is known of its worth.
import { mkdir, rename, rm } from 'node:fs/promises';
import path from 'node:path';
import { isCounted } from '../bundle/outcome.js';
import type { Bundle } from '../bundle/reader.js';
import { groupBy } from '../stats/statistics.js';
import { setupName } from '../stats/summary.js';
import { controlAgentsOf } from '../stats/unfair-tasks.js';
import type { TaskFolders, TaskSource } from '../task/load.js';
import { type Origin, weaknessOf } from '../task/origin.js';

/** Tasks are not looked for in a folder whose name starts with a dot. */
export const DROPPED = '.dropped';

export type Mark = 'weak' | 'nobody' | 'everybody';

export interface ListedTask {
  id: string;
  source: Origin['source'] | null;
  strength: Origin['strength'] | null;
  /** Why it is weak. */
  weakness: string | null;
  writer: string | null;
  /** Counted trials in all stored runs, less those of `reference` and `noop`. */
  trials: number;
  accepted: number;
  setups: number;
  marks: Mark[];
  prompt: string;
}

export function catalogOf(tasks: readonly TaskSource[], runs: readonly Pick<Bundle, 'run' | 'trials'>[]): ListedTask[] {
  const tried = runs.flatMap(({ run, trials }) => {
    const controls = controlAgentsOf(run);
    return trials.filter(({ agent, outcome }) => isCounted(outcome) && !controls.has(agent));
  });
  const byTask = groupBy(tried, ({ task }) => task);
  return tasks.map(({ id, prompt, spec: { origin } }) => {
    const trials = byTask.get(id) ?? [];
    const accepted = trials.filter(({ outcome }) => outcome === 'accepted').length;
    const setups = new Set(trials.map(setupName)).size;
    const weakness = origin?.strength ? weaknessOf(origin.strength) : null;
    const marks: Record<Mark, boolean> = {
      weak: weakness !== null,
      // With a single setup, the results may say more about that setup than about the task.
      nobody: setups > 1 && accepted === 0,
      everybody: setups > 1 && accepted === trials.length,
    };
    return {
      id,
      source: origin?.source ?? null,
      strength: origin?.strength ?? null,
      weakness,
      writer: origin?.writer ?? null,
      trials: trials.length,
      accepted,
      setups,
      marks: (Object.keys(marks) as Mark[]).filter((mark) => marks[mark]),
      prompt,
    };
  });
}

/** It replaces a task of that name that was dropped before. */
export async function dropTask({ tasks, hiddenTests }: TaskFolders, id: string): Promise<void> {
  for (const folder of [tasks, hiddenTests]) {
    await mkdir(path.join(folder, DROPPED), { recursive: true });
    await rm(path.join(folder, DROPPED, id), { recursive: true, force: true });
    await rename(path.join(folder, id), path.join(folder, DROPPED, id));
  }
}
