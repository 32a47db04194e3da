// `resume` of an audit of a deployed agent.
import { z } from 'zod';
import { estimateConversations } from '../../audit/conversations/estimate.js';
import { holdConversations, pendingIn } from '../../audit/conversations/session.js';
import { storedAuditConfig } from '../../audit/grade-run.js';
import { finishRun } from '../../batch/session.js';
import { ContentReader } from '../../bundle/content.js';
import { readBundle } from '../../bundle/reader.js';
import { assertOwnRun } from '../../bundle/sharing/documents.js';
import { InputError } from '../../common/errors.js';
import type { ConversationPlan } from '../../config/audit-schema.js';
import { USUAL_CONCURRENCY, accessTo, openTarget, pacerFor } from './access.js';
import { runAudit } from './batch.js';
import { askToGoOn, showPlan } from './consent.js';
import { type AuditFlags, readMinShare } from './flags.js';

/** A bundle says where to send which key, and what to load. So the user is shown that, and asked, every time. */
export async function resumeConversations(
  runDir: string,
  plan: ConversationPlan,
  flags: AuditFlags & { retryExcluded?: boolean | undefined },
): Promise<number> {
  assertOwnRun(runDir);
  if (flags.slurm) throw new InputError('--slurm is for a coding agent, not a deployed one.', 'Leave it out.');
  const bundle = readBundle(runDir);
  const stored = storedAuditConfig(bundle.run);
  const settings = {
    ...stored,
    maxRequests: flags.maxRequests ?? stored.maxRequests,
    minScore: readMinShare(flags.minScore) ?? stored.minScore,
  };
  const pending = await pendingIn(bundle, await ContentReader.open(flags.identity), flags.retryExcluded ?? false);
  const scripts = pending.map(({ script }) => script);
  const concurrency = z.int().min(1).catch(USUAL_CONCURRENCY).parse(bundle.run.config.concurrency);
  const isLive = scripts.length > 0 && (settings.endpoint ?? settings.adapter) !== undefined;
  if (isLive || Object.keys(settings.judges).length > 0) {
    const estimate = estimateConversations(scripts, [], settings);
    showPlan({ settings, concurrency, estimate, headers: plan.headers.length });
    await askToGoOn(flags);
  }
  return runAudit(flags, settings, async ({ observer, signal }) => {
    if (pending.length === 0) return finishRun(runDir);
    const access = accessTo(settings, flags, scripts);
    const lacking = plan.headers.filter((name) => !access.headers.includes(name)).join(', ');
    if (lacking)
      throw new InputError(`The value of a header is never stored: ${lacking}.`, 'Give it again with --header.');
    const { target } = await openTarget(settings, access, scripts);
    const pacer = pacerFor(settings, access, signal);
    const { mask } = access;
    return holdConversations({ runDir, pending, target, pacer, manner: plan, concurrency, mask, observer });
  });
}
