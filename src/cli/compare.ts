import { compareSides } from '../batch/compare.js';
import { readSide } from '../batch/side.js';
import { EXIT } from '../common/errors.js';
import { renderComparison } from '../report/compare-view.js';
import { present, tell } from './output.js';
import { type RunsFlags, runsFolder } from './runs-folder.js';

export async function compare(a: string, b: string, flags: RunsFlags): Promise<number> {
  const runsDir = await runsFolder(flags);
  const comparison = compareSides(readSide(a, runsDir), readSide(b, runsDir));
  // In text the warnings are part of the result, so that they travel with a copy of it.
  if (flags.json) for (const warning of comparison.warnings) tell(`warning: ${warning}`);
  present(flags, comparison, (screen) => renderComparison(comparison, screen));
  return EXIT.done;
}
