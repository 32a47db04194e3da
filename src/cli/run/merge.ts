import { auditPlanOf } from '../../audit/read-audit.js';
import { mergeRuns } from '../../batch/merge.js';
import { findRun } from '../../bundle/reader.js';
import { listSome } from '../../common/text.js';
import { runsFolder } from '../../config/load.js';
import { closeRun } from '../shared/batch-command.js';
import { tell } from '../shared/output.js';
import type { RunsFlags } from '../shared/runs-folder.js';

export async function merge(names: string[], flags: RunsFlags): Promise<number> {
  const runsDir = await runsFolder(flags);
  const runDirs = names.map((name) => findRun(runsDir, name));
  const merged = await mergeRuns(runDirs, runsDir, ['trialbox', ...process.argv.slice(2)]);
  for (const warning of merged.warnings) tell(`warning: ${warning}`);
  const missing = merged.missingShards.length > 0 ? [`Missing shards: ${listSome(merged.missingShards, 20)}.`] : [];
  const conclusion =
    auditPlanOf(merged.run) && (await (await import('../audit/conclusion.js')).concludeAudit(merged, {}));
  return closeRun(flags, { ...merged, problems: [...merged.problems, ...missing] }, conclusion);
}
