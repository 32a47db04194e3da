import type { RunObserver } from '../../batch/observer.js';
import {
  type TaskPreparer,
  type TaskPreparerOptions,
  chooseEngine,
  openTaskPreparer,
} from '../../batch/task-preparer.js';
import type { TaskSource } from '../../task/load.js';
import type { ImportSandboxes } from './import-tasks.js';

/** No engine is opened until a task needs one, and most of Aider's exercises never do. */
export function openImportSandboxes(options: TaskPreparerOptions & { observer: RunObserver }): ImportSandboxes {
  const preparers = new Map<string, TaskPreparer>();
  const preparerFor = async (source: TaskSource): Promise<TaskPreparer> => {
    const engine = await chooseEngine({ ...options, sources: [source] });
    const preparer = preparers.get(engine.name) ?? (await openTaskPreparer(options, engine));
    preparers.set(engine.name, preparer);
    return preparer;
  };
  return {
    sandboxFor: async (source) => (await preparerFor(source)).bareSpec(source),
    prove: async (source) => {
      const preparer = await preparerFor(source);
      await preparer.ready(source);
    },
  };
}
