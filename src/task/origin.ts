import { z } from 'zod';
import { text } from './environment-schema.js';

export const ORIGIN_SOURCES = ['history', 'rebuild', 'bug'] as const;

/** How a task was made. Tasks of one group, such as those of one file, tend to be solved or failed together. */
export const originSchema = z.strictObject({
  source: z.enum(ORIGIN_SOURCES),
  group: text.optional(),
  /** The model that wrote its prompt. */
  writer: text.optional(),
  /** How many wrong variants of the fix were tried and rejected, and how many failing cases the prompt does not show. */
  strength: z.strictObject({ variants: z.int().min(0), rejected: z.int().min(0), unseen: z.int().min(0) }).optional(),
});
export type Origin = z.output<typeof originSchema>;

/** Why a patch might pass without being right, or null if nothing shows that. */
export function weaknessOf({ variants, rejected, unseen }: NonNullable<Origin['strength']>): string | null {
  if (rejected < variants) return 'a wrong fix passes';
  if (unseen === 0) return 'the prompt shows every failing case';
  return variants === 0 ? 'no wrong fix could be tried' : null;
}
