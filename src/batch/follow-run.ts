import path from 'node:path';
import { namesIn } from '../bundle/documents.js';
import { RUN_FILES, trialDir } from '../bundle/layout.js';
import { isCounted } from '../bundle/outcome.js';
import { type Bundle, readTrial } from '../bundle/reader.js';
import { messageOf } from '../common/errors.js';

/** Returns a function that gives the run as it stands. A counted trial is read once, since it never runs again. */
export function followRun(bundle: Bundle): () => Bundle {
  const trials = new Map(bundle.trials.map((trial) => [trial.id, trial]));
  const damaged = new Map(bundle.damaged);
  const planned = new Set(bundle.run.plan.map(({ id }) => id));
  return () => {
    for (const id of namesIn(path.join(bundle.runDir, RUN_FILES.trials))) {
      if (!planned.has(id) || damaged.has(id) || isCounted(trials.get(id)?.outcome ?? 'interrupted')) continue;
      const dir = trialDir(bundle.runDir, id);
      try {
        const record = readTrial(dir);
        if (record) trials.set(id, { ...record, dir });
        else trials.delete(id);
      } catch (error) {
        damaged.set(id, messageOf(error));
      }
    }
    return { ...bundle, damaged, trials: [...trials.values()] };
  };
}
