import { type Bundle, type StoredTrial, readBoundaries, readBundle, readDetails } from '../bundle/reader.js';
import { EXIT, InputError } from '../common/errors.js';
import { listSome, suggest } from '../common/text.js';
import { renderTrial } from '../report/trial-view.js';
import { presentRun } from './batch-command.js';
import { present, tell } from './output.js';
import { type RunsFlags, locateRun } from './runs-folder.js';

/** By its id, or by a part that only one id has. */
function findTrial({ run, trials, damaged }: Bundle, name: string): StoredTrial {
  const ids = run.plan.map(({ id }) => id);
  const [id, ...others] = ids.includes(name) ? [name] : ids.filter((known) => known.includes(name));
  if (id === undefined) throw new InputError(`The run ${run.id} has no trial "${name}".`, suggest(name, ids));
  if (others.length > 0)
    throw new InputError(`"${name}" fits several trials.`, `Choose from: ${listSome([id, ...others], 10)}.`);
  const trial = trials.find((known) => known.id === id);
  if (trial) return trial;
  throw new InputError(damaged.get(id) ?? `The trial ${id} has not finished.\nGo on with: trialbox resume ${run.id}`);
}

export async function show(runName: string, trialName: string | undefined, flags: RunsFlags): Promise<number> {
  const bundle = readBundle(await locateRun(runName, flags));
  if (trialName === undefined) {
    for (const problem of bundle.damaged.values()) tell(`warning: ${problem}`);
    presentRun(flags, bundle);
  } else {
    const trial = findTrial(bundle, trialName);
    const document = { ...trial, details: readDetails(trial.dir), boundaries: readBoundaries(trial.dir) };
    present(flags, document, (screen) => renderTrial(bundle.run, trial, screen));
  }
  return EXIT.done;
}
