import type { RunObserver } from '../../batch/observer.js';
import { type TaskBench, type TaskBenchOptions, chooseEngine, openTaskBench } from '../../batch/task-bench.js';
import type { TaskSource } from '../../task/load.js';
import type { Workshop } from './import-tasks.js';

/** No engine is opened until a task needs one, and most of Aider's exercises never do. */
export function openWorkshop(options: TaskBenchOptions & { observer: RunObserver }): Workshop {
  const benches = new Map<string, TaskBench>();
  const benchFor = async (source: TaskSource): Promise<TaskBench> => {
    const engine = await chooseEngine({ ...options, sources: [source] });
    const bench = benches.get(engine.name) ?? (await openTaskBench(options, engine));
    benches.set(engine.name, bench);
    return bench;
  };
  return {
    sandboxFor: async (source) => (await benchFor(source)).bareSpec(source),
    prove: async (source) => {
      const bench = await benchFor(source);
      await bench.ready(source);
    },
  };
}
