import { z } from 'zod';
import { ask, besideApi, bodyOf } from './endpoint.js';
import type { OpenModel } from './model-server.js';

const propsSchema = z.object({ total_slots: z.int() });

/** Null unless trials that run at once may overfill llama.cpp's cache. It does not say whether its slots share one. */
export async function sharedCacheWarning(
  { key, config, apiKey, name, facts }: OpenModel,
  concurrency: number,
  signal: AbortSignal,
): Promise<string | null> {
  const { kind, servedContext } = facts;
  if (kind !== 'llama.cpp' || concurrency < 2) return null;
  const context = config.context ?? servedContext;
  if (context !== null && servedContext !== null && concurrency * context <= servedContext) return null;
  const endpoint = { key, config, apiKey, signal };
  const props = await ask(endpoint, besideApi(endpoint, `/props?model=${encodeURIComponent(name)}&autoload=false`));
  const slots = bodyOf(props, propsSchema)?.total_slots ?? 1;
  if (slots < 2) return null;
  const size = context === null ? `${concurrency} times the --ctx-size` : `--ctx-size ${concurrency * context}`;
  return (
    `Unless llama-server was started with --parallel, the ${slots} slots of model "${key}" share one cache, and ` +
    `${concurrency} trials at once can fail each other's requests. Start it with --parallel ${concurrency} and ${size}, ` +
    'or set concurrency to 1.'
  );
}
