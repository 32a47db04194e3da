// A price has no currency: all of a config's prices are in the same one.
import { z } from 'zod';

const amount = z.number().min(0);

export const tokenPriceSchema = z.strictObject({
  input: amount.describe('For a million prompt tokens.'),
  output: amount.describe('For a million generated tokens.'),
});

/** A model's price, for each million tokens or for the GPU's energy. */
export const priceSchema = z.union(
  [
    tokenPriceSchema.extend({
      cachedInput: amount
        .optional()
        .describe('For a million prompt tokens that the server had cached. By default the same as input.'),
    }),
    z.strictObject({ kWh: amount.describe("For a kWh of the GPU's energy.") }),
  ],
  { error: 'must be like { input: 3, output: 15, cachedInput: 0.3 } for each million tokens, or { kWh: 0.25 }' },
);
export type Price = z.output<typeof priceSchema>;
