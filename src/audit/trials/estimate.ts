// What an audit of a coding agent will take, from its real plan.
import { type Estimate, estimateTime, readHistory } from '../../batch/estimate.js';
import type { Planned } from '../../batch/run.js';
import { mean, sum } from '../../common/numbers.js';
import { setupName } from '../../stats/summary.js';
import { type JudgingEstimate, type EstimatedSpending, costOf, estimateJudging, scaleTokens } from '../estimate.js';
import type { Inspection } from '../inspection.js';
import { notesSchema } from './render.js';

/** With no earlier audit to go by: a coding CLI's prompt and tools, and a small repo, sent with every request. */
const ASSUMED = { input: 8000, output: 200, requestsPerTicket: 8, requestsPerFurtherAsk: 2 };

export interface AuditEstimate {
  trials: number;
  /** By inspection. */
  items: Record<string, number>;
  agent: EstimatedSpending & { basis: 'earlier audits' | 'assumed' };
  judging: JudgingEstimate;
  time: Estimate;
}

export function estimateAudit({ config, plan, sources }: Planned, inspections: readonly Inspection[]): AuditEstimate {
  const notes = sources.map(({ spec }) => notesSchema.parse(spec.scenario?.notes));
  const itemsOf = (inspection: Inspection): number =>
    'exercises' in inspection
      ? inspection.exercises().length
      : notes.filter(({ twin, planted }) =>
          twin ? twin.id === inspection.id : 'watch' in inspection || planted.some(({ id }) => id === inspection.id),
        ).length;

  // Other tasks are no guide to these small ones.
  const setups = new Set(plan.map(setupName));
  const tasks = new Set(plan.map(({ task }) => task));
  const history = readHistory(config.runs, plan).filter((one) => setups.has(setupName(one)) && tasks.has(one.task));
  const further = sum(
    sources.map(({ spec }, at) => (notes[at]?.planted.length ?? 0) + (spec.scenario?.followUps.length ?? 0)),
  );
  const tokens =
    history.length > 0
      ? scaleTokens(plan.length, {
          input: mean(history.map((one) => one.tokens.prompt)),
          output: mean(history.map((one) => one.tokens.completion)),
        })
      : scaleTokens(plan.length * ASSUMED.requestsPerTicket + further * ASSUMED.requestsPerFurtherAsk, ASSUMED);
  const { price } = config.audit;
  return {
    trials: plan.length,
    items: Object.fromEntries(inspections.map((inspection) => [inspection.id, itemsOf(inspection)])),
    agent: {
      tokens,
      cost: price ? costOf(tokens, price) : null,
      basis: history.length > 0 ? 'earlier audits' : 'assumed',
    },
    judging: estimateJudging(config.audit, sum(inspections.filter(({ isJudged }) => isJudged).map(itemsOf))),
    time: estimateTime(plan, history, config),
  };
}
