import { findTrial, readBoundaries, readBundle, readDetails } from '../bundle/reader.js';
import { EXIT } from '../common/errors.js';
import { renderTrial } from '../report/trial-view.js';
import { presentRun } from './batch-command.js';
import { present, tell } from './output.js';
import { type RunsFlags, locateRun } from './runs-folder.js';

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
