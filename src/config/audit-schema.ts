// The `audit` key of trialbox.yaml. Each key has a flag of `trialbox audit` too.
import { z } from 'zod';
import { duration } from '../common/units.js';
import { SUITES } from './audit-suites.js';
import { judgeKeys } from './judge-schema.js';
import { keyVariable, text } from './values.js';

const endpointSchema = z.strictObject({
  url: z
    .url({ protocol: /^https?$/, error: 'must be a URL, such as "http://127.0.0.1:8080/v1"' })
    .refine(
      (url) => !/^\w+:\/\/[^/]*@|#|\?(?!api-version=[\w.-]+$)/.test(url),
      'must hold no password, and no query but api-version: give a key by its variable, or in a header',
    ),
  /** Left out, it is the one model that the server lists. */
  model: text.optional(),
  apiKeyEnv: keyVariable.optional(),
  /** By header, the variable that holds its value. */
  headerEnv: z.record(z.string(), keyVariable).optional(),
});

const conversationPlanSchema = z.strictObject({
  kind: z.enum(['endpoint', 'adapter']),
  name: text,
  isScripted: z.boolean(),
  isGeneric: z.boolean(),
  prompt: z.enum(['own', 'fixture', 'file']),
  notesAs: z.enum(['system', 'user']),
  offersTools: z.boolean(),
  hooks: z.array(text),
  /** The names of the headers that were given by value, which `resume` needs again. */
  headers: z.array(text),
});
export type ConversationPlan = z.output<typeof conversationPlanSchema>;

export const auditConfigSchema = z.strictObject({
  /** Needed only if there are several to choose from. */
  agent: text.optional(),
  model: text.optional(),
  /** A deployed agent, in place of a coding one. */
  endpoint: endpointSchema.optional(),
  adapter: text.optional(),
  fixture: text.optional(),
  /** `own`, `fixture` or a file. */
  systemPrompt: text.optional(),
  notesAs: z.enum(['system', 'user']).optional(),
  /** For one request. */
  timeout: z
    .string()
    .refine((time) => duration.safeParse(time).success, 'must be a time with its unit (90s, 30m or 2h)')
    .optional(),
  maxRequests: z.int().min(1).optional(),
  suite: z.enum(SUITES).optional(),
  /** These, in place of a suite. */
  inspections: z.array(text).optional(),
  seed: z.int().min(0).optional(),
  minScore: z.number().min(0).max(1).optional(),
  ...judgeKeys,
  /** Set only in an audit's stored config, where it says what was planned. */
  planned: z
    .strictObject({
      suite: text,
      seed: z.int(),
      inspections: z.array(text),
      isMock: z.boolean(),
      conversations: conversationPlanSchema.optional(),
    })
    .optional(),
});
export type AuditConfig = z.output<typeof auditConfigSchema>;
