import type { Config } from './schema.js';

/** The concurrency to count on until the model's server has been asked what `auto` comes to. */
export const leastConcurrency = ({ concurrency }: Pick<Config, 'concurrency'>): number =>
  concurrency === 'auto' ? 1 : concurrency;

/** How many sandboxes can each have all the cores and memory that they are allowed. */
export function sandboxesThatFit(
  { cpus, memory }: Pick<Config['sandbox'], 'cpus' | 'memory'>,
  host: { cores: number; memoryBytes: number },
): number {
  return Math.max(1, Math.floor(Math.min(host.cores / cpus, host.memoryBytes / memory)));
}
