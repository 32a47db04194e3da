import type { Workshop } from '../task/import/import-tasks.js';
import type { TaskSource } from '../task/load.js';
import { prepareRuntime } from '../sandbox/runtime.js';
import type { RunObserver } from './observer.js';
import {
  type TaskBench,
  type TaskBenchOptions,
  chooseEngine,
  foldersToHide,
  limitsOf,
  openTaskBench,
} from './workbench.js';

/** No engine is opened until a task needs one, and most of Aider's exercises never do. */
export function openWorkshop(options: TaskBenchOptions & { observer: RunObserver }): Workshop {
  const benches = new Map<string, TaskBench>();
  const choose = async (source: TaskSource) => {
    const { engine, imageOf } = await chooseEngine({ ...options, sources: [source] });
    const bench = benches.get(engine.name) ?? (await openTaskBench(options, engine));
    benches.set(engine.name, bench);
    return { bench, image: imageOf(source)! };
  };
  return {
    sandboxFor: async (source) => {
      const { bench, image } = await choose(source);
      return {
        engine: bench.engine,
        image,
        runtime: await prepareRuntime(),
        limits: limitsOf(options.config.sandbox),
        hide: foldersToHide(options.config),
      };
    },
    prove: async (source) => void (await (await choose(source)).bench.ready(source)),
  };
}
