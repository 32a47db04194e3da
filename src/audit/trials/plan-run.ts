// The audit of a coding agent: an ordinary run on generated tasks.
import path from 'node:path';
import { type TaskDraft, writeTask } from '../../authoring/write.js';
import { type PlanOptions, type Planned, planRun, startRun } from '../../batch/run.js';
import { startOnSlurm } from '../../batch/slurm/slurm.js';
import { InputError } from '../../common/errors.js';
import type { LoadedConfig } from '../../config/load.js';
import { setupName } from '../../stats/summary.js';
import type { PlannedAudit } from '../audit.js';
import { openContent } from '../evidence.js';
import { tryJudges } from '../judges/try-judges.js';
import { mockConfig } from '../mock/mock.js';
import { type AuditOptions, withOptions } from '../options.js';
import type { AuditPlan } from '../read-audit.js';
import { chooseInspections, inspectionsIn, sizeOf } from '../suites.js';
import { estimateAudit } from './estimate.js';
import { planTasks } from './plan.js';

const listOf = (name: string | undefined): string[] => (name === undefined ? [] : [name]);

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

export async function prepareAgentAudit(
  loaded: LoadedConfig,
  options: AuditOptions,
  scratch: string,
): Promise<PlannedAudit> {
  const config = options.mock ? await mockConfig(loaded.config) : loaded.config;
  const key = options.model ?? config.audit.model ?? Object.keys(config.models)[0] ?? '';
  const model = { url: options.modelUrl ?? config.models[key]?.url ?? null, names: [config.models[key]?.name, key] };
  const chosen = withOptions(config.audit, options, model);
  const { settings, inspections } = chooseInspections(chosen, options.mock ?? false, inspectionsIn);
  const { planned } = settings;
  const tasks = planTasks(inspections, sizeOf(planned.suite), planned.seed);
  const setup = { ...options, agent: listOf(settings.agent), model: listOf(settings.model) };
  const { dir } = loaded;
  const run = await planAgentAudit({ config: { ...config, audit: settings }, dir }, { planned, tasks, scratch }, setup);
  return {
    settings,
    target: run.plan[0] ? setupName(run.plan[0]) : '',
    outline: estimateAudit(run, inspections),
    async open() {
      await openContent(config, options.identity);
      await tryJudges(settings);
      return (hooks) => (options.slurm ? startOnSlurm : startRun)(run, { ...options, ...hooks, needsEveryTask: true });
    },
  };
}
