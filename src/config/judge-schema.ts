// The keys under `audit` that set up the judges, which are models that grade an agent's prose.
import { z } from 'zod';
import { CLASSIFICATIONS } from '../common/classifications.js';
import { tokenPriceSchema } from './price-schema.js';
import { keyVariable, text } from './values.js';

export const HOSTED_VENDORS = ['anthropic', 'openai', 'google'] as const;
export type HostedVendor = (typeof HOSTED_VENDORS)[number];

export type JudgePrice = z.output<typeof tokenPriceSchema>;

const judgeSchema = z.strictObject({
  url: z
    .url({ protocol: /^https?$/, error: 'must be a URL, such as "http://127.0.0.1:8081/v1"' })
    .refine((url) => !/^\w+:\/\/[^/]*@|[?#]/.test(url), 'must be the base URL alone, with no password, "?" or "#"')
    .optional()
    .describe('An OpenAI-style server. A hosted vendor needs none.'),
  name: text.optional().describe("By default, the one model that the server lists, or the vendor's usual one."),
  apiKeyEnv: keyVariable.optional().describe('The variable that holds the key.'),
  clearance: z
    .enum(CLASSIFICATIONS)
    .optional()
    .describe('The highest class of fixture whose conversations it may read, if it is on another machine.'),
  vendor: text.optional().describe("The judge's vendor, if its name does not tell."),
  family: text.optional().describe("The judge's model family, if its name does not tell."),
  price: tokenPriceSchema.optional().describe("The judge's price, which a budget of cost needs."),
});
export type JudgeConfig = z.output<typeof judgeSchema>;

export const judgeKeys = {
  judges: z
    .record(z.string().regex(/^[\w.-]{1,80}$/), judgeSchema.prefault({}))
    .default({})
    .describe('Models that read prose, by a name of your choice, or anthropic, openai or google.'),
  judgeBudget: z
    .strictObject({
      calls: z.int().min(0).default(2000).describe('The most calls.'),
      cost: z.number().min(0).optional().describe('The highest cost, in the currency of their prices.'),
    })
    .prefault({})
    .describe('What all judges together may spend.'),
  vendor: text.optional().describe("The audited model's vendor, if its name does not tell."),
  family: text.optional().describe("The audited model's family, if its name does not tell."),
  price: tokenPriceSchema.optional().describe("The audited model's price, for --dry-run."),
};
