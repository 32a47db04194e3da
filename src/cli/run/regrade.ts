import { auditPlanOf } from '../../audit/read-audit.js';
import { type RegradeOptions, regradeRun } from '../../batch/regrade.js';
import { readRun } from '../../bundle/reader.js';
import { EXIT } from '../../common/errors.js';
import { plural } from '../../common/text.js';
import { loadConfig } from '../../config/load.js';
import { runBatch } from '../shared/batch-command.js';
import { tell } from '../shared/output.js';
import { type RunsFlags, locateRun } from '../shared/runs-folder.js';

export async function regrade(name: string, flags: RunsFlags & RegradeOptions): Promise<number> {
  const runDir = await locateRun(name, flags);
  const loaded = await loadConfig(flags.config);
  if (auditPlanOf(readRun(runDir))) return (await import('../audit/audit.js')).regradeAudit(runDir, flags);
  const { exitCode, result } = await runBatch(flags, (hooks) => regradeRun(runDir, loaded, { ...flags, ...hooks }));
  const grade = result?.regrades?.at(-1)?.grade;
  if (result === null) {
    if (exitCode === EXIT.interrupted) tell('No grade has changed.');
    return exitCode;
  }
  const trials = result.trials.filter((trial) => trial.grade === grade);
  const changed = trials.filter(({ outcome, earlierGrades }) => earlierGrades?.at(-1)?.outcome !== outcome);
  tell(`Regrade ${grade}: ${plural(trials.length, 'trial')} graded again, ${changed.length} with another outcome.`);
  return exitCode;
}
