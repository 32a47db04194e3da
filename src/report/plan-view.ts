import type { Estimate } from '../batch/estimate.js';
import type { CostEstimate } from '../batch/spending.js';
import { groupBy } from '../stats/statistics.js';
import { setupName } from '../stats/setup-name.js';
import type { PlannedTrial, RunRecord } from '../bundle/run-schema.js';
import { listSome, plural } from '../common/text.js';
import { formatCost, formatDuration } from '../common/units.js';
import { type Screen, oneLine, sections, table, textFields } from './terminal.js';
import { formatCount } from './wording.js';

export interface PlanPreview extends Pick<RunRecord, 'seed' | 'shard' | 'plan'> {
  concurrency: number | 'auto';
  /** A race runs only as much of the plan as it needs. */
  isRace?: boolean | undefined;
  estimate: Estimate;
  /** Null if no model has a price. */
  cost: CostEstimate | null;
  /** The deadline, and how many trials should finish by then. Null trials if that cannot be told. */
  until: { time: Date; trials: number | null } | null;
}

const tasksIn = (plan: readonly PlannedTrial[]): string[] => [...new Set(plan.map(({ task }) => task))].sort();

function describeTime({ totalMs, estimatedTrials, unknownSetups }: Estimate): string {
  if (totalMs === null) return 'unknown: there are no earlier runs of these setups to estimate from';
  const time = `about ${formatDuration(totalMs)}`;
  return unknownSetups.length === 0
    ? `${time}, estimated from earlier runs`
    : `${time} for ${plural(estimatedTrials, 'trial')}; there are no earlier runs of ${listSome(unknownSetups)}`;
}

function describeCost({ total, unknownSetups }: CostEstimate): string {
  const lacking = `there are no earlier runs to estimate ${listSome(unknownSetups)} from`;
  if (unknownSetups.length === 0) return `about ${formatCost(total)}, estimated from earlier runs`;
  return total > 0 ? `over ${formatCost(total)}; ${lacking}` : `unknown: ${lacking}`;
}

function describeDeadline({ until, plan }: PlanPreview): string | null {
  if (until === null) return null;
  const time = until.time.toLocaleString();
  if (until.trials === null) return `${time}; it is not known how many trials fit`;
  if (until.trials === plan.length) return `${time}; every trial should fit`;
  return `${time}; about ${formatCount(until.trials)} of ${plural(plan.length, 'trial')} fit, and "resume" runs the rest`;
}

export function renderPlan(preview: PlanPreview, screen: Screen): string {
  const { plan, shard, seed, concurrency, estimate } = preview;
  const rows = [...groupBy(plan, setupName)].map(([name, trials]) => [
    oneLine(name),
    formatCount(tasksIn(trials).length),
    formatCount(trials.length),
  ]);
  const share = shard ? ` in shard ${shard.index}/${shard.count}` : '';
  const lines: [string, string | null][] = [
    [
      'Plan',
      `${plural(plan.length, 'trial')}${share}, ${concurrency === 'auto' ? '1 or more' : concurrency} at a time, in the order of seed ${seed}`,
    ],
    ['Tasks', listSome(tasksIn(plan), 20) || 'none'],
    ['Time', plan.length > 0 ? describeTime(estimate) : null],
    ['Budget', plan.length > 0 ? `${formatDuration(estimate.budgetMs)} if every agent uses all its time` : null],
    [
      'Race',
      preview.isRace ? 'these figures are the most that it can take, since it ends once the answer is clear' : null,
    ],
    ['Cost', preview.cost && describeCost(preview.cost)],
    ['Until', describeDeadline(preview)],
  ];
  const columns = [{ title: 'Setup' }, { title: 'Tasks', isNumber: true }, { title: 'Trials', isNumber: true }];
  return sections(
    textFields(lines, screen),
    rows.length > 0 && table(columns, rows, screen),
    'This is a dry run: nothing was started or written.',
  );
}
