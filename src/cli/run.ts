import { type PlanOptions, planRun, startRun } from '../batch/run.js';
import type { SessionOptions } from '../batch/session.js';
import { loadConfig } from '../config/load.js';
import { runBatch } from './batch-command.js';
import type { CommonFlags } from './output.js';

export type RunFlags = CommonFlags & PlanOptions & Pick<SessionOptions, 'until' | 'shard'>;

export async function run(flags: RunFlags): Promise<number> {
  const planned = await planRun(await loadConfig(flags.config), flags);
  const commandLine = ['trialbox', ...process.argv.slice(2)];
  const { exitCode } = await runBatch(flags, (hooks) => startRun(planned, { ...flags, ...hooks, commandLine }));
  return exitCode;
}
