import { z } from 'zod';

const sectionSchema = z.record(z.string(), z.unknown()).catch({});

/** One section of a stored run's config. It is empty if the run lacks it, or holds something else there. */
export const sectionOf = (config: Record<string, unknown>, name: string): Record<string, unknown> =>
  sectionSchema.parse(config[name]);
