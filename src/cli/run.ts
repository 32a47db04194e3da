import { shareOf } from '../batch/plan.js';
import { type PlanOptions, planRun, startRun } from '../batch/run.js';
import type { SessionOptions } from '../batch/session.js';
import { loadConfig } from '../config/load.js';
import { runBatch } from './batch-command.js';
import { type DryRunFlags, dryRun } from './dry-run.js';
import { type GateFlags, applyGates, gatesForRun } from './gates.js';
import type { CommonFlags } from './output.js';

export type RunFlags = CommonFlags & GateFlags & DryRunFlags & PlanOptions & Pick<SessionOptions, 'until' | 'shard'>;

export async function run(flags: RunFlags): Promise<number> {
  const planned = await planRun(await loadConfig(flags.config), flags);
  const gates = gatesForRun(flags, planned.config.runs, shareOf(planned.plan, flags.shard ?? null));
  if (flags.dryRun) return dryRun(planned, flags);
  const commandLine = ['trialbox', ...process.argv.slice(2)];
  return applyGates(gates, await runBatch(flags, (hooks) => startRun(planned, { ...flags, ...hooks, commandLine })));
}
