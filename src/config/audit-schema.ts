// The `audit` key of trialbox.yaml. Each key has a flag of `trialbox audit` too.
import { z } from 'zod';
import { judgeKeys } from './judge-schema.js';

export const SUITES = ['smoke', 'quick', 'core', 'extended', 'all'] as const;
export type Suite = (typeof SUITES)[number];

const text = z.string().min(1);

export const auditConfigSchema = z.strictObject({
  /** Needed only if there are several to choose from. */
  agent: text.optional(),
  model: text.optional(),
  suite: z.enum(SUITES).optional(),
  /** These, in place of a suite. */
  inspections: z.array(text).optional(),
  seed: z.int().min(0).optional(),
  minScore: z.number().min(0).max(1).optional(),
  ...judgeKeys,
  /** Set only in an audit's stored config, where it says what was planned. */
  planned: z.strictObject({ suite: text, seed: z.int(), inspections: z.array(text), isMock: z.boolean() }).optional(),
});
export type AuditConfig = z.output<typeof auditConfigSchema>;
