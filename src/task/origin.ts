import { z } from 'zod';
import { text } from './environment-schema.js';

export const ORIGIN_SOURCES = ['history', 'rebuild', 'bug'] as const;

/** How a task was made. Tasks of one group, such as those of one file, tend to be solved or failed together. */
export const originSchema = z.strictObject({ source: z.enum(ORIGIN_SOURCES), group: text.optional() });
export type Origin = z.output<typeof originSchema>;
