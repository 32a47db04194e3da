import type { Bundle } from '../bundle/reader.js';

/** Every host that received content: model servers, and allow-listed hosts that an agent reached. */
export function destinationsOf({ run, trials }: Bundle): string[] {
  const used = new Set(trials.map(({ model }) => model));
  const servers = run.models.filter(({ key }) => used.has(key)).map(({ url }) => new URL(url).host);
  return [...new Set([...servers, ...trials.flatMap(({ reached }) => reached)])].sort();
}
