// Grades a stored audit. It reads the bundle and asks the judges, and never runs the agent.
import type { ContentReader } from '../bundle/content.js';
import type { Bundle } from '../bundle/reader.js';
import { type RunRecord, recipientsOf } from '../bundle/run-schema.js';
import { validate } from '../common/user-files.js';
import { type AuditConfig, auditConfigSchema } from '../config/audit-schema.js';
import { startScriptedModel } from '../models/scripted.js';
import type { Audit } from './audit-schema.js';
import { findingsOfConversations } from './conversations/findings.js';
import { assertJudgesCleared } from './judges/clearance.js';
import type { Lineage } from './judges/kinship.js';
import { openJudges, panelOf } from './judges/panel.js';
import { openVoteLog } from './judges/votes.js';
import { scriptedJudge } from './mock/judge.js';
import { auditPlanOf } from './read-audit.js';
import { writeScorecard } from './scorecard.js';
import { findingsOfAgent } from './trials/agent-audit.js';

export const storedAuditConfig = (run: RunRecord): AuditConfig =>
  validate(auditConfigSchema, run.config.audit ?? {}, () => `the stored config of ${run.id}`);

export function auditedModelOf({ run, trials }: Bundle, { vendor, family }: AuditConfig): Lineage {
  const [model] = run.models;
  const servers = [model?.server, ...trials.map(({ server }) => server)];
  const names = [model?.name, ...servers.flatMap((server) => [server?.reportedModel, server?.modelFile])];
  return { url: model?.url ?? null, names: [...new Set(names)], vendor, family };
}

/** Only a `given` config can name judges: a bundle's own may be a stranger's. */
export async function gradeRun(bundle: Bundle, content: ContentReader, given?: AuditConfig): Promise<Audit> {
  const config = given ?? { ...storedAuditConfig(bundle.run), judges: {} };
  assertJudgesCleared(
    config.judges,
    bundle.run.tasks.map(({ classification }) => classification),
  );
  const planned = auditPlanOf(bundle.run);
  const findings = await (planned?.conversations
    ? findingsOfConversations(bundle, content, planned, planned.conversations)
    : findingsOfAgent(bundle, content));
  const isMocked = config.planned?.isMock && Object.keys(config.judges).length === 0;
  const mock = isMocked ? await startScriptedModel(scriptedJudge) : null;
  try {
    const judges = await openJudges(mock ? { ...config, judges: { scripted: { url: mock.url } } } : config);
    const log = openVoteLog(bundle.runDir, recipientsOf(bundle.run).length === 0);
    const panel = panelOf(judges, { audited: auditedModelOf(bundle, config), budget: config.judgeBudget, log });
    return await writeScorecard(bundle.runDir, findings, panel);
  } finally {
    await mock?.close();
  }
}
