// What the estimates for both kinds of target share: tokens, their cost, and the judges.
import { sum } from '../common/numbers.js';
import type { AuditConfig } from '../config/audit-schema.js';
import type { JudgePrice } from '../config/judge-schema.js';

const PER_JUDGE_CALL = { input: 700, output: 100 };

interface Tokens {
  input: number;
  output: number;
}

export interface EstimatedSpending {
  tokens: Tokens;
  /** Null where a price is missing. */
  cost: number | null;
}

export interface JudgingEstimate extends EstimatedSpending {
  judges: string[];
  questions: number;
  calls: number;
}

/** A price is for a million tokens. */
export const costOf = (tokens: Tokens, price: JudgePrice | undefined): number =>
  price ? (tokens.input * price.input + tokens.output * price.output) / 1e6 : 0;

export const scaleTokens = (count: number, { input, output }: Tokens): Tokens => ({
  input: Math.round(count * input),
  output: Math.round(count * output),
});

export function estimateJudging({ judges, judgeBudget }: AuditConfig, questions: number): JudgingEstimate {
  const prices = Object.values(judges).map(({ price }) => price);
  const calls = Math.min(judgeBudget.calls, questions * prices.length);
  const costs = prices.map((price) => costOf(scaleTokens(calls / prices.length, PER_JUDGE_CALL), price));
  const cost = prices.includes(undefined) && calls > 0 ? null : Math.min(sum(costs), judgeBudget.cost ?? Infinity);
  return { judges: Object.keys(judges), questions, calls, tokens: scaleTokens(calls, PER_JUDGE_CALL), cost };
}
