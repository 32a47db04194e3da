import { auditedModelOf, storedAuditConfig } from '../../audit/grade-run.js';
import { auditPlanOf, readAudit } from '../../audit/read-audit.js';
import { readBundle } from '../../bundle/reader.js';
import type { RunRecord } from '../../bundle/run-schema.js';
import { InputError } from '../../common/errors.js';
import { loadConfig } from '../../config/load.js';
import { type Work, applyMinScore, runAudit } from './batch.js';
import { type AuditFlags, readMinShare, withFlags } from './flags.js';
import { isConversational } from './target.js';
import { type ClosingFlags, closeRun } from '../shared/batch-command.js';
import type { GateFlags } from '../run/gates.js';
import { locateRun } from '../shared/runs-folder.js';

export async function resumeAudit(run: RunRecord, flags: ClosingFlags & GateFlags, work: Work): Promise<number> {
  if (flags.baseline !== undefined)
    throw new InputError('--baseline does not apply to an audit.', 'Use "trialbox compare" on two audits.');
  const config = storedAuditConfig(run);
  return runAudit(flags, { ...config, minScore: readMinShare(flags.minScore) ?? config.minScore }, work);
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

export async function audit(given: AuditFlags): Promise<number> {
  const flags = { ...given, isAuditCommand: true };
  if (flags.regrade !== undefined) return regradeAudit(await locateRun(flags.regrade, flags), flags);
  if (flags.mock && (flags.model ?? flags.modelUrl) !== undefined)
    throw new InputError('--mock brings its own scripted model.', 'Leave out --model and --model-url, or --mock.');
  const loaded = await loadConfig(flags.config);
  return isConversational(flags, loaded.config.audit)
    ? (await import('./conversations.js')).auditConversations(loaded, flags)
    : (await import('./agent.js')).auditAgent(loaded, flags);
}
