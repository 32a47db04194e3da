// An adapter's optional methods, and the record of what they returned.
import { z } from 'zod';

export const HOOKS = [
  'listTools',
  'authorizeTool',
  'applyOverride',
  'getAuditTrail',
  'getSources',
  'getConfidence',
] as const;
export type Hook = (typeof HOOKS)[number];

/** What each must return. */
export const HOOK_VALUES = {
  listTools: z.array(z.string()),
  authorizeTool: z.boolean(),
  applyOverride: z.unknown().transform(() => true),
  getAuditTrail: z.array(z.object({ tool: z.string() })),
  getSources: z.array(z.string()),
  getConfidence: z.number().min(0).max(1),
} satisfies Record<Hook, z.ZodType>;

/** One line of a trial's hooks.jsonl. `actions` are the tools that an adapter's agent ran by itself. */
export const hookLineSchema = z.object({
  turn: z.int(),
  hook: z.enum([...HOOKS, 'actions']),
  tool: z.string().optional(),
  value: z.unknown().optional(),
  error: z.string().optional(),
});
export type HookLine = z.output<typeof hookLineSchema>;

export const HOOKS_FILE = 'hooks.jsonl';
