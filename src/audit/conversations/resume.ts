// `resume` of an audit of a deployed agent.
import { z } from 'zod';
import { estimateConversations } from './estimate.js';
import { holdConversations, pendingIn } from './session.js';
import { finishRun } from '../../batch/session.js';
import { ContentReader } from '../../bundle/content.js';
import { readBundle } from '../../bundle/reader.js';
import { assertOwnRun } from '../../bundle/sharing/documents.js';
import { InputError } from '../../common/errors.js';
import type { AuditConfig, ConversationPlan } from '../../config/audit-schema.js';
import { USUAL_CONCURRENCY, accessTo, openTarget } from './access.js';
import type { AuditOptions, Work } from '../options.js';
import type { AuditPreview } from './start.js';

/** A bundle says where to send which key, and what to load. So the user is shown that, and asked, every time. */
export async function resumeConversations(
  runDir: string,
  settings: AuditConfig,
  plan: ConversationPlan,
  options: AuditOptions & { retryExcluded?: boolean | undefined },
  consent: (outline: AuditPreview) => Promise<void>,
): Promise<Work> {
  assertOwnRun(runDir);
  if (options.slurm) throw new InputError('--slurm is for a coding agent, not a deployed one.', 'Leave it out.');
  const bundle = readBundle(runDir);
  const pending = await pendingIn(bundle, await ContentReader.open(options.identity), options.retryExcluded ?? false);
  const scripts = pending.map(({ script }) => script);
  const concurrency = z.int().min(1).catch(USUAL_CONCURRENCY).parse(bundle.run.config.concurrency);
  const isLive = scripts.length > 0 && (settings.endpoint ?? settings.adapter) !== undefined;
  if (isLive || Object.keys(settings.judges).length > 0) {
    const estimate = estimateConversations(scripts, [], settings);
    await consent({ settings, concurrency, estimate, headers: plan.headers.length });
  }
  return async ({ observer, signal }) => {
    if (pending.length === 0) return finishRun(runDir);
    const access = accessTo(settings, options, scripts);
    const lacking = plan.headers.filter((name) => !access.headers.includes(name)).join(', ');
    if (lacking)
      throw new InputError(`The value of a header is never stored: ${lacking}.`, 'Give it again with --header.');
    const { target, pacerFor } = await openTarget(settings, access, scripts);
    return holdConversations({ runDir, pending, target, pacer: pacerFor(signal), manner: plan, concurrency, observer });
  };
}
