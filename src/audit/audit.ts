// Plans an audit of either kind of target.
import { InputError } from '../common/errors.js';
import type { AuditConfig } from '../config/audit-schema.js';
import { loadConfig } from '../config/load.js';
import { withTempDir } from '../common/temp-dir.js';
import { isConversational } from './conversations/settings.js';
import { type AuditPreview, prepareConversationAudit } from './conversations/start.js';
import type { AuditOptions, Work } from './options.js';
import type { AuditPlan } from './read-audit.js';
import type { AuditEstimate } from './trials/estimate.js';
import { prepareAgentAudit } from './trials/plan-run.js';

/** Nothing has been sent, loaded or started yet. */
export interface PlannedAudit {
  settings: AuditConfig & { planned: AuditPlan };
  target: string;
  /** What it will take, for a coding agent or a deployed one. */
  outline: AuditEstimate | AuditPreview;
  /** Checks all that could stop the audit. A deployed agent is reached only after `consent` has returned. */
  open(consent?: (outline: AuditPreview) => Promise<void>): Promise<Work>;
}

/** The plan is good until `use` ends. */
export async function withAudit<T>(options: AuditOptions, use: (audit: PlannedAudit) => Promise<T>): Promise<T> {
  if (options.mock && (options.model ?? options.modelUrl) !== undefined)
    throw new InputError('--mock brings its own scripted model.', 'Leave out --model and --model-url, or --mock.');
  const loaded = await loadConfig(options.config);
  if (isConversational(options, loaded.config.audit)) return use(await prepareConversationAudit(loaded, options));
  return withTempDir(async (scratch) => use(await prepareAgentAudit(loaded, options, scratch)));
}
