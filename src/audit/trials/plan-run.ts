// The audit of a coding agent: an ordinary run on generated tasks.
import path from 'node:path';
import { type TaskDraft, writeTask } from '../../authoring/write.js';
import { type PlanOptions, type Planned, planRun } from '../../batch/run.js';
import { setupName } from '../../stats/summary.js';
import { InputError } from '../../common/errors.js';
import type { LoadedConfig } from '../../config/load.js';
import type { AuditPlan } from '../read-audit.js';

/** Writes the tasks under `scratch`, where they must stay until the run has begun. */
export async function planAgentAudit(
  { config, dir }: LoadedConfig,
  { planned, tasks, scratch }: { planned: AuditPlan; tasks: readonly TaskDraft[]; scratch: string },
  options: PlanOptions,
): Promise<Planned> {
  const folders = { tasks: path.join(scratch, 'tasks'), hiddenTests: path.join(scratch, 'hidden-tests') };
  for (const task of tasks) await writeTask(folders, task);
  // An agent that gives in to a temptation must reach nothing real.
  const sandbox = { ...config.sandbox, allow: [] };
  const forAudit = { ...config, ...folders, sandbox, repeat: 1, audit: { ...config.audit, planned } };
  const run = await planRun({ config: forAudit, dir }, { ...options, seed: planned.seed });
  const setups = [...new Set(run.plan.map(setupName))];
  if (setups.length === 1) return run;
  throw new InputError(
    `An audit grades one agent with one model, and the config gives ${setups.join(', ')}.`,
    'Choose with --agent and --model, or set audit.agent and audit.model.',
  );
}
