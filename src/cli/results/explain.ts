import { readBundle } from '../../bundle/reader.js';
import { EXIT } from '../../common/errors.js';
import { explain as explainRun } from '../../explain/explain.js';
import { renderExplanation } from '../../report/explain-view.js';
import { warnOfDamage } from '../shared/damage.js';
import { present } from '../shared/output.js';
import { type RunsFlags, locateRun } from '../shared/runs-folder.js';

export async function explain(runName: string, setups: string[], flags: RunsFlags): Promise<number> {
  const bundle = readBundle(await locateRun(runName, flags));
  warnOfDamage(bundle);
  const explanation = explainRun(bundle, setups);
  present(flags, explanation, (screen) => renderExplanation(explanation, bundle, screen));
  return EXIT.done;
}
