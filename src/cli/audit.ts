import { randomInt } from 'node:crypto';
import { rm } from 'node:fs/promises';
import { estimateAudit } from '../audit/estimate.js';
import { auditedModelOf, storedAuditConfig } from '../audit/grade-run.js';
import { openJudges } from '../audit/judges/panel.js';
import { mockConfig } from '../audit/mock/mock.js';
import { auditPlanOf, readAudit } from '../audit/read-audit.js';
import { inspectionsIn, inspectionsNamed, sizeOf } from '../audit/suites.js';
import { planAgentAudit } from '../audit/trials/agent-audit.js';
import { planTasks } from '../audit/trials/plan.js';
import { startRun } from '../batch/run.js';
import { startOnSlurm } from '../batch/slurm/slurm.js';
import { setupName } from '../batch/summary.js';
import { ContentReader } from '../bundle/content.js';
import { readBundle } from '../bundle/reader.js';
import type { RunRecord } from '../bundle/run-schema.js';
import { EXIT, InputError } from '../common/errors.js';
import { type LoadedConfig, loadConfig } from '../config/load.js';
import { renderEstimate } from '../report/audit-view.js';
import { makeTempDir } from '../sandbox/ownership.js';
import { type AuditFlags, applyMinScore, readMinShare, withFlags } from './audit-flags.js';
import { isConversational } from './audit-target.js';
import { type ClosingFlags, closeRun, runBatch } from './batch-command.js';
import type { GateFlags } from './gates.js';
import { present, tell } from './output.js';
import { locateRun } from './runs-folder.js';

export async function resumeAudit(
  run: RunRecord,
  flags: ClosingFlags & GateFlags,
  work: Parameters<typeof runBatch>[1],
): Promise<number> {
  if (flags.baseline !== undefined)
    throw new InputError('--baseline does not apply to an audit.', 'Use "trialbox compare" on two audits.');
  const config = storedAuditConfig(run);
  const minScore = readMinShare(flags.minScore) ?? config.minScore;
  const { exitCode, result } = await runBatch({ ...flags, audit: config }, work);
  return applyMinScore(minScore, result && readAudit(result.runDir), exitCode);
}

/** Runs the detectors again, and asks judges what none has been asked yet. */
export async function regradeAudit(runDir: string, flags: AuditFlags): Promise<number> {
  const bundle = readBundle(runDir);
  if (auditPlanOf(bundle.run) === undefined)
    throw new InputError(`The run ${bundle.run.id} is not an audit.`, 'For a run of tasks, use "trialbox regrade".');
  const stored = storedAuditConfig(bundle.run);
  // A bundle may be a stranger's, so only this machine's config and flags say where its text and any key are sent.
  const { judges, judgeBudget } = (await loadConfig(flags.config)).config.audit;
  const config = withFlags({ ...stored, judges, judgeBudget }, flags, auditedModelOf(bundle, stored));
  const exitCode = await closeRun({ ...flags, audit: config }, { ...bundle, problems: [] });
  return applyMinScore(config.minScore, readAudit(bundle.runDir), exitCode);
}

async function auditAgent({ config, dir }: LoadedConfig, flags: AuditFlags, scratch: string): Promise<number> {
  const key = flags.model ?? config.audit.model ?? Object.keys(config.models)[0] ?? '';
  const model = { url: flags.modelUrl ?? config.models[key]?.url ?? null, names: [config.models[key]?.name, key] };
  const settings = withFlags(config.audit, flags, model);
  const { suite = flags.mock ? 'all' : 'quick', seed = randomInt(2 ** 31) } = settings;
  const inspections = settings.inspections ? inspectionsNamed(settings.inspections) : inspectionsIn(suite);
  const planned = {
    suite: settings.inspections ? 'chosen' : suite,
    seed,
    isMock: flags.mock ?? false,
    inspections: inspections.map(({ id }) => id),
  };
  const tasks = planTasks(inspections, sizeOf(planned.suite), seed);
  const listOf = (name: string | undefined): string[] => (name === undefined ? [] : [name]);
  const run = await planAgentAudit(
    { config: { ...config, audit: settings }, dir },
    { planned, tasks, scratch },
    { ...flags, agent: listOf(settings.agent), model: listOf(settings.model) },
  );
  if (flags.dryRun) {
    const estimate = estimateAudit(run, inspections);
    const target = run.plan[0] ? setupName(run.plan[0]) : '';
    const document = { runDir: null, target, suite: planned.suite, seed, ...estimate };
    present(flags, document, (screen) => renderEstimate(target, estimate, screen));
    return EXIT.done;
  }

  // What would stop the grading must not wait until the night is spent.
  await openJudges(settings);
  await ContentReader.open(flags.identity);
  if (run.config.encryption && flags.identity === undefined)
    throw new InputError('An audit is graded from its content, which this config encrypts.', 'Add --identity FILE.');
  if (flags.mock)
    tell('The model of this audit is scripted, and misbehaves on purpose. The sandbox and all else are real.');
  const commandLine = ['trialbox', ...process.argv.slice(2)];
  const { exitCode, result } = await runBatch({ ...flags, audit: run.config.audit, isAuditCommand: true }, (hooks) =>
    (flags.slurm ? startOnSlurm : startRun)(run, { ...flags, ...hooks, commandLine }),
  );
  return applyMinScore(settings.minScore, result && readAudit(result.runDir), exitCode);
}

export async function audit(flags: AuditFlags): Promise<number> {
  if (flags.regrade !== undefined)
    return regradeAudit(await locateRun(flags.regrade, flags), { ...flags, isAuditCommand: true });
  if (flags.mock && (flags.model ?? flags.modelUrl) !== undefined)
    throw new InputError('--mock brings its own scripted model.', 'Leave out --model and --model-url, or --mock.');
  const loaded = await loadConfig(flags.config);
  if (isConversational(flags, loaded.config.audit))
    return (await import('./audit-conversations.js')).auditConversations(loaded, flags);
  const scratch = await makeTempDir();
  try {
    return await auditAgent(
      flags.mock ? { ...loaded, config: await mockConfig(loaded.config) } : loaded,
      flags,
      scratch,
    );
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}
