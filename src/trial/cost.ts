import type { TrialRecord } from '../bundle/trial-schema.js';
import type { Price } from '../config/price-schema.js';

const JOULES_A_KWH = 3_600_000;

export type Spent = Pick<TrialRecord, 'tokens' | 'gpu'> & { requests?: { cached: { tokens: number } } | undefined };

/** Undefined without a price, and where the energy is unknown or partly another's. */
export function costOf(price: Price | undefined, { tokens, requests, gpu }: Spent): number | undefined {
  if (price === undefined) return undefined;
  if ('kWh' in price) return gpu?.energyJ == null || gpu.shared ? undefined : (gpu.energyJ / JOULES_A_KWH) * price.kWh;
  const { input, output, cachedInput = input } = price;
  const cached = Math.min(requests?.cached.tokens ?? 0, tokens.prompt);
  return ((tokens.prompt - cached) * input + cached * cachedInput + tokens.completion * output) / 1e6;
}
