import { shareOf } from '../../bundle/shards.js';
import type { RaceOptions } from '../../batch/race-plan.js';
import { type PlanOptions, planRun, startRun } from '../../batch/run.js';
import type { SessionOptions } from '../../batch/session.js';
import { startOnSlurm } from '../../batch/slurm/slurm.js';
import { loadConfig } from '../../config/load.js';
import { runBatch } from '../shared/batch-command.js';
import type { SlurmFlags } from './slurm-flags.js';
import { type DryRunFlags, dryRun } from './dry-run.js';
import { type GateFlags, applyGates, gatesForRun } from './gates.js';
import type { CommonFlags } from '../shared/output.js';
import { checkRun } from './check.js';
import { type ScheduledFlags, recordingIn } from '../schedule/record.js';

export type RunFlags = CommonFlags &
  SlurmFlags &
  ScheduledFlags &
  GateFlags &
  DryRunFlags &
  PlanOptions &
  RaceOptions &
  Pick<SessionOptions, 'until' | 'shard' | 'maxCost'>;

export async function run(flags: RunFlags): Promise<number> {
  const planned = await planRun(await loadConfig(flags.config), flags);
  const gates = gatesForRun(flags, planned.config.runs, shareOf(planned.plan, flags.shard ?? null));
  if (flags.dryRun) return dryRun(planned, flags);
  if (flags.check) return checkRun(planned, flags);
  const commandLine = ['trialbox', ...process.argv.slice(2)];
  const start = flags.slurm ? startOnSlurm : startRun;
  const end = await runBatch(flags, (hooks) =>
    start(planned, { ...flags, ...recordingIn(flags.recordIn, hooks), commandLine, heldTo: gates.baseline }),
  );
  return applyGates(gates, end);
}
