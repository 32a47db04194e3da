import { type ResumeOptions, resumeRun } from '../batch/run.js';
import { resumeOnSlurm } from '../batch/slurm.js';
import { runBatch } from './batch-command.js';
import { type GateFlags, applyGates, gatesForResume } from './gates.js';
import { type RunsFlags, locateRun } from './runs-folder.js';
import type { SlurmFlags } from './commands/slurm-flags.js';

export async function resume(name: string, flags: RunsFlags & GateFlags & SlurmFlags & ResumeOptions): Promise<number> {
  const runDir = await locateRun(name, flags);
  const gates = await gatesForResume(flags, runDir);
  return applyGates(
    gates,
    await runBatch(flags, (hooks) => (flags.slurm ? resumeOnSlurm : resumeRun)(runDir, { ...flags, ...hooks })),
  );
}
