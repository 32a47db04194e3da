import { estimateTime, readHistory } from '../../batch/estimate.js';
import { shareOf } from '../../bundle/shards.js';
import type { Planned } from '../../batch/run.js';
import type { SessionOptions } from '../../batch/session.js';
import { estimateCost } from '../../batch/spending.js';
import { EXIT } from '../../common/errors.js';
import { type PlanPreview, renderPlan } from '../../report/plan-view.js';
import { type CommonFlags, present } from '../shared/output.js';

export interface DryRunFlags extends CommonFlags, Pick<SessionOptions, 'until' | 'shard'> {
  dryRun?: boolean;
  untilClear?: boolean | undefined;
}

/** Only reads: no engine, no model server and no new file. */
export function dryRun(planned: Planned, flags: DryRunFlags): number {
  const { config, seed } = planned;
  const { shard = null, until } = flags;
  const plan = shareOf(planned.plan, shard);
  const estimate = estimateTime(plan, readHistory(config.runs, plan), config);
  const leftMs = until ? until.getTime() - Date.now() : 0;
  const isKnown = estimate.totalMs !== null && estimate.unknownSetups.length === 0;
  const shareInTime = Math.min(1, leftMs / (estimate.totalMs || 1));
  const preview: PlanPreview = {
    seed,
    shard,
    concurrency: config.concurrency,
    isRace: flags.untilClear,
    estimate,
    cost: estimateCost(plan, config),
    until: until ? { time: until, trials: isKnown ? Math.floor(plan.length * shareInTime) : null } : null,
    plan,
  };
  present(flags, { runDir: null, trials: [], ...preview }, (screen) => renderPlan(preview, screen));
  return EXIT.done;
}
