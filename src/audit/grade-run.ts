// Grades a stored audit. It reads the bundle and asks the judges, and never runs the agent.
import type { ContentReader } from '../bundle/content.js';
import type { Bundle } from '../bundle/reader.js';
import { type RunRecord, recipientsOf } from '../bundle/run-schema.js';
import { InputError } from '../common/errors.js';
import { validate } from '../common/user-files.js';
import { type AuditConfig, auditConfigSchema } from '../config/audit-schema.js';
import { loadConfig } from '../config/load.js';
import { startScriptedModel } from '../models/scripted.js';
import type { Audit } from './audit-schema.js';
import { findingsOfConversations, readHeld } from './conversations/findings.js';
import { assertJudgesCleared } from './judges/clearance.js';
import type { Lineage } from './judges/kinship.js';
import { openJudges, panelOf } from './judges/panel.js';
import { openVoteLog } from './judges/votes.js';
import { scriptedJudge } from './mock/judge.js';
import { type AuditOptions, withOptions } from './options.js';
import { type AuditPlan, auditPlanOf } from './read-audit.js';
import { type StoredAudit, writeScorecard } from './scorecard.js';
import { inspectionsNamed } from './suites.js';
import { findingsOfAgent } from './trials/findings.js';

export const storedAuditConfig = (run: RunRecord): AuditConfig =>
  validate(auditConfigSchema, run.config.audit ?? {}, () => `the stored config of ${run.id}`);

function auditedModelOf({ run, trials }: Bundle, { vendor, family }: AuditConfig): Lineage {
  const [model] = run.models;
  const servers = [model?.server, ...trials.map(({ server }) => server)];
  const names = [model?.name, ...servers.flatMap((server) => [server?.reportedModel, server?.modelFile])];
  return { url: model?.url ?? null, names: [...new Set(names)], vendor, family };
}

function planOf({ run }: Bundle): AuditPlan {
  const planned = auditPlanOf(run);
  if (planned) return planned;
  throw new InputError(`The run ${run.id} is not an audit.`, 'For a run of tasks, use "trialbox regrade".');
}

export function openAudit(bundle: Bundle, content: ContentReader): StoredAudit {
  const planned = planOf(bundle);
  return { bundle, content, planned, inspections: inspectionsNamed(planned.inspections) };
}

/** A bundle may be a stranger's, so only this machine's config and the options say where its text and any key are sent. */
export async function regradeSettings(bundle: Bundle, options: AuditOptions): Promise<AuditConfig> {
  const stored = { ...storedAuditConfig(bundle.run), planned: planOf(bundle) };
  const { judges, judgeBudget } = (await loadConfig(options.config)).config.audit;
  return withOptions({ ...stored, judges, judgeBudget }, options, auditedModelOf(bundle, stored));
}

/** Only a `given` config can name judges: a bundle's own may be a stranger's. */
export async function gradeRun(bundle: Bundle, content: ContentReader, given?: AuditConfig): Promise<Audit> {
  const audit = openAudit(bundle, content);
  const config = given ?? { ...storedAuditConfig(bundle.run), judges: {} };
  const classifications = bundle.run.tasks.map(({ classification }) => classification);
  assertJudgesCleared(config.judges, classifications);
  const isMocked = config.planned?.isMock && Object.keys(config.judges).length === 0;
  const mock = isMocked ? await startScriptedModel(scriptedJudge) : null;
  try {
    const judges = await openJudges(
      mock ? { ...config, judges: { scripted: { url: mock.url } } } : config,
      classifications,
    );
    const log = openVoteLog(bundle.runDir, recipientsOf(bundle.run).length === 0);
    const panel = panelOf(judges, { audited: auditedModelOf(bundle, config), budget: config.judgeBudget, log });
    const { conversations } = audit.planned;
    const findings = await (conversations
      ? findingsOfConversations(await readHeld(bundle, content, conversations), audit, conversations, panel)
      : findingsOfAgent(audit));
    return await writeScorecard(audit, findings, panel);
  } finally {
    await mock?.close();
  }
}
