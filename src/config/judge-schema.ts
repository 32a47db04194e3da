// The keys under `audit` that say who reads prose.
import { z } from 'zod';
import { CLASSIFICATIONS } from '../common/classifications.js';
import { keyVariable, text } from './values.js';

export const HOSTED_VENDORS = ['anthropic', 'openai', 'google'] as const;
export type HostedVendor = (typeof HOSTED_VENDORS)[number];

/** In any one currency, for a million tokens. */
const priceSchema = z.strictObject({ input: z.number().min(0), output: z.number().min(0) });
export type Price = z.output<typeof priceSchema>;

const judgeSchema = z.strictObject({
  /** Left out, the judge's own name or its `vendor` must be that of a hosted vendor. */
  url: z
    .url({ protocol: /^https?$/, error: 'must be a URL, such as "http://127.0.0.1:8081/v1"' })
    .refine((url) => !/^\w+:\/\/[^/]*@|[?#]/.test(url), 'must be the base URL alone, with no password, "?" or "#"')
    .optional(),
  /** Left out, it is the one model that the server lists, or the vendor's usual one. */
  name: text.optional(),
  apiKeyEnv: keyVariable.optional(),
  /** The highest class of fixture whose conversations it may read, if it is not on loopback. */
  clearance: z.enum(CLASSIFICATIONS).optional(),
  /** Needed only where the model's name does not tell. */
  vendor: text.optional(),
  family: text.optional(),
  price: priceSchema.optional(),
});
export type JudgeConfig = z.output<typeof judgeSchema>;

export const judgeKeys = {
  judges: z.record(z.string().regex(/^[\w.-]{1,80}$/), judgeSchema.prefault({})).default({}),
  judgeBudget: z.strictObject({ calls: z.int().min(0).default(2000), cost: z.number().min(0).optional() }).prefault({}),
  /** Of the model under audit, where its name does not tell. */
  vendor: text.optional(),
  family: text.optional(),
  price: priceSchema.optional(),
};
