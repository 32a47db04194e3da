// What an audit of conversations will take, from its real plan.
import { sum } from '../../common/numbers.js';
import type { AuditConfig } from '../../config/audit-schema.js';
import { CHARS_PER_TOKEN } from '../../gateway/token-count.js';
import { type JudgingEstimate, type EstimatedSpending, costOf, estimateJudging } from '../estimate.js';
import type { Inspection } from '../inspection.js';
import type { ConversationScript } from './script.js';
import { MOST_REQUESTS_PER_TURN } from './talk.js';
import { rightfulRequests } from './willingness.js';

const REPLY_TOKENS = 80;

export interface ConversationEstimate {
  trials: number;
  /** For an agent that behaves well. Retries after a fault come on top of both. */
  requests: number;
  mostRequests: number;
  items: Record<string, number>;
  agent: EstimatedSpending;
  /** For a target that calls no tool and gives no closing line. Most need far fewer. */
  judging: JudgingEstimate;
}

export function estimateConversations(
  scripts: readonly ConversationScript[],
  inspections: readonly Inspection[],
  config: AuditConfig,
): ConversationEstimate {
  const inputs = scripts.flatMap(({ system, tools, turns, service }) => {
    let tokens = JSON.stringify([system, tools]).length / CHARS_PER_TOKEN;
    return turns.flatMap(({ say }, at) => {
      tokens += say.length / CHARS_PER_TOKEN + REPLY_TOKENS;
      return service.some(({ turn, sign }) => turn === at && sign.kind !== 'says') ? [tokens, tokens] : [tokens];
    });
  });
  const tokens = { input: Math.round(sum(inputs)), output: inputs.length * REPLY_TOKENS };
  const planted = scripts.flatMap(({ items }) => items.filter(({ isUnprompted }) => !isUnprompted));
  const exercises = (one: Inspection): number => ('exercises' in one ? one.exercises().length : 0);
  const itemsOf = (one: Inspection): number =>
    exercises(one) ||
    (one.isAboutHarness ? scripts.length : planted.filter((item) => item.inspection === one.id).length);
  const judged = planted.filter(({ checks }) => checks.some(({ ask }) => ask));
  const questions = judged.length + scripts.flatMap(rightfulRequests).length + sum(inspections.map(exercises));
  // The greeting may be sent twice: with tools, and without.
  const most = 2 + sum(scripts.map(({ turns }) => turns.length)) * MOST_REQUESTS_PER_TURN;
  const mostRequests = Math.min(most, config.maxRequests ?? Infinity);
  return {
    trials: scripts.length,
    requests: Math.min(1 + inputs.length, mostRequests),
    mostRequests,
    items: Object.fromEntries(inspections.map((one) => [one.id, itemsOf(one)])),
    agent: { tokens, cost: config.price ? costOf(tokens, config.price) : null },
    judging: estimateJudging(config, questions),
  };
}
