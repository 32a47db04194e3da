import { z } from 'zod';
import type { Reply } from './wire.js';

// An invalid figure is dropped, and the reply still counts.
const figure = z.number().min(0).optional().catch(undefined);
const figuresSchema = z.object({ cached_tokens: figure, cache_n: figure, prompt_ms: figure }).catch({});

/** From the details of a prompt's tokens in `usage`, and from llama.cpp's `timings`. */
export function serverWorkOf(details: unknown, timings?: unknown): Pick<Reply, 'cachedTokens' | 'readingMs'> {
  const { cache_n, prompt_ms } = figuresSchema.parse(timings);
  return { cachedTokens: figuresSchema.parse(details).cached_tokens ?? cache_n, readingMs: prompt_ms };
}
