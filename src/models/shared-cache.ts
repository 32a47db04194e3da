import type { OpenModel } from './model-server.js';

/** Null unless trials that run at once may overfill llama.cpp's cache. It does not say whether its slots share one. */
export function sharedCacheWarning({ key, config, facts }: OpenModel, concurrency: number): string | null {
  const { servedContext, slots = 1 } = facts;
  if (slots < 2 || concurrency < 2) return null;
  const context = config.context ?? servedContext;
  if (context !== null && servedContext !== null && concurrency * context <= servedContext) return null;
  const size = context === null ? `${concurrency} times the --ctx-size` : `--ctx-size ${concurrency * context}`;
  return (
    `Unless llama-server was started with --parallel, the ${slots} slots of model "${key}" share one cache, and ` +
    `${concurrency} trials at once can fail each other's requests. Start it with --parallel ${concurrency} and ${size}, ` +
    'or set concurrency to 1.'
  );
}
