// `audit` of a coding agent.
import { openJudges } from '../../audit/judges/panel.js';
import { mockConfig } from '../../audit/mock/mock.js';
import { chooseInspections, inspectionsIn, sizeOf } from '../../audit/suites.js';
import { estimateAudit } from '../../audit/trials/estimate.js';
import { planAgentAudit } from '../../audit/trials/plan-run.js';
import { planTasks } from '../../audit/trials/plan.js';
import { startRun } from '../../batch/run.js';
import { startOnSlurm } from '../../batch/slurm/slurm.js';
import { setupName } from '../../stats/summary.js';
import { EXIT } from '../../common/errors.js';
import type { LoadedConfig } from '../../config/load.js';
import { renderEstimate } from '../../report/audit-view.js';
import { withTempDir } from '../../common/temp-dir.js';
import { openContent, runAudit } from './batch.js';
import { type AuditFlags, withFlags } from './flags.js';
import { present, tell } from '../shared/output.js';

const listOf = (name: string | undefined): string[] => (name === undefined ? [] : [name]);

async function auditIn(scratch: string, { config, dir }: LoadedConfig, flags: AuditFlags): Promise<number> {
  const key = flags.model ?? config.audit.model ?? Object.keys(config.models)[0] ?? '';
  const model = { url: flags.modelUrl ?? config.models[key]?.url ?? null, names: [config.models[key]?.name, key] };
  const settings = withFlags(config.audit, flags, model);
  const { planned, inspections } = chooseInspections(settings, flags.mock ?? false, inspectionsIn);
  const { suite, seed } = planned;
  const run = await planAgentAudit(
    { config: { ...config, audit: settings }, dir },
    { planned, tasks: planTasks(inspections, sizeOf(suite), seed), scratch },
    { ...flags, agent: listOf(settings.agent), model: listOf(settings.model) },
  );
  if (flags.dryRun) {
    const estimate = estimateAudit(run, inspections);
    const target = run.plan[0] ? setupName(run.plan[0]) : '';
    const document = { runDir: null, target, suite, seed, ...estimate };
    present(flags, document, (screen) => renderEstimate(target, estimate, screen));
    return EXIT.done;
  }

  await openJudges(settings);
  await openContent(run.config, flags);
  if (flags.mock)
    tell('The model of this audit is scripted, and misbehaves on purpose. The sandbox and all else are real.');
  const commandLine = ['trialbox', ...process.argv.slice(2)];
  const start = flags.slurm ? startOnSlurm : startRun;
  return runAudit(flags, run.config.audit, (hooks) =>
    start(run, { ...flags, ...hooks, commandLine, needsEveryTask: true }),
  );
}

export async function auditAgent({ config, dir }: LoadedConfig, flags: AuditFlags): Promise<number> {
  const loaded = { config: flags.mock ? await mockConfig(config) : config, dir };
  return withTempDir((scratch) => auditIn(scratch, loaded, flags));
}
