import { auditPlanOf } from '../../audit/read-audit.js';
import { type ResumeOptions, resumeRun } from '../../batch/run.js';
import type { RunResult } from '../../batch/session.js';
import { resumeOnSlurm } from '../../batch/slurm/slurm.js';
import { readRun } from '../../bundle/reader.js';
import { runBatch } from '../shared/batch-command.js';
import type { SlurmFlags } from './slurm-flags.js';
import { type GateFlags, applyGates, gatesForResume } from './gates.js';
import { type RunsFlags, locateRun } from '../shared/runs-folder.js';

export async function resume(name: string, flags: RunsFlags & GateFlags & SlurmFlags & ResumeOptions): Promise<number> {
  const runDir = await locateRun(name, flags);
  const work = (hooks: ResumeOptions): Promise<RunResult> =>
    (flags.slurm ? resumeOnSlurm : resumeRun)(runDir, { ...flags, ...hooks });
  if (auditPlanOf(readRun(runDir))) return (await import('../audit/audit.js')).resumeAudit(runDir, flags, work);
  const gates = await gatesForResume(flags, runDir);
  return applyGates(gates, await runBatch(flags, work));
}
