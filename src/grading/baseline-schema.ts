// What each suite does on the starting repo and with the reference fix, under the same limits as a trial.
import { z } from 'zod';
import { canaryPlanSchema } from './calibrate.js';
import { expectedTestSchema } from './tally.js';

export const suiteSchema = z.object({
  expected: z.array(expectedTestSchema),
  /** Tests that have both passed and failed with the reference fix, or whose names change from run to run. */
  unstable: z.array(z.string()),
  /** For a hidden suite with no reference fix: the results at the start. */
  unchecked: z.array(z.object({ name: z.string(), passed: z.boolean(), skipped: z.boolean() })).nullable(),
  /** How a hidden suite fails on the starting repo. Null if its output does not tell that from a pass. */
  start: z.object({ failed: z.array(z.string()), words: z.array(z.string()) }).nullable(),
  /** Its quickest run with the reference fix. */
  wallMs: z.number(),
  timeoutMs: z.number(),
  exitsZero: z.boolean(),
  rewritten: z.array(z.string()),
  ...canaryPlanSchema.shape,
});
export type SuiteBaseline = z.output<typeof suiteSchema>;

export const measuredSchema = z.object({
  hidden: suiteSchema,
  public: suiteSchema.nullable(),
  /** Null if there is no lint, or the reference fails it too. */
  lintTimeoutMs: z.number().nullable(),
});
export type Measured = z.output<typeof measuredSchema>;
