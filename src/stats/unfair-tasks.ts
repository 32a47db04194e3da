import { isCounted } from '../bundle/outcome.js';
import type { Bundle } from '../bundle/reader.js';
import { groupBy } from './statistics.js';
import { setupName } from './setup-name.js';

/** What the mark means, for a report to print once. */
export const POSSIBLY_UNFAIR =
  'Every setup failed it, so its hidden tests may ask for more than its prompt says. "trialbox task check" looks for that.';

/** `reference` and `noop` pass and fail whatever a prompt says. They check tasks, and are nobody's rivals. */
export const controlAgentsOf = ({ agents }: Bundle['run']): Set<string> =>
  new Set(agents.filter(({ kind }) => /^(reference|noop)$/.test(kind)).map(({ name }) => name));

/**
 * The tasks that every setup failed, in each of its counted trials. It takes two setups, since one alone may only be
 * weak, and a counted trial from each.
 */
export function possiblyUnfairTasks({ run, trials }: Pick<Bundle, 'run' | 'trials'>): string[] {
  const controls = controlAgentsOf(run);
  const isTried = ({ agent }: { agent: string }): boolean => !controls.has(agent);
  const counted = groupBy(
    trials.filter((trial) => isTried(trial) && isCounted(trial.outcome)),
    ({ task }) => task,
  );
  return [...groupBy(run.plan.filter(isTried), ({ task }) => task)]
    .filter(([task, planned]) => {
      const own = counted.get(task) ?? [];
      const setups = new Set(planned.map(setupName));
      const judged = new Set(own.map(setupName));
      return setups.size >= 2 && judged.size === setups.size && own.every(({ outcome }) => outcome !== 'accepted');
    })
    .map(([task]) => task)
    .sort();
}
