import { createHash } from 'node:crypto';

/** An order that follows from the seed and the items' keys alone, on every machine and in every release. */
export function shuffled<T>(items: readonly T[], seed: number | string, keyOf: (item: T) => string): T[] {
  const ranked = items.map((item) => ({
    item,
    rank: createHash('sha256')
      .update(`${seed}\0${keyOf(item)}`)
      .digest('hex'),
  }));
  return ranked.sort((a, b) => (a.rank < b.rank ? -1 : 1)).map(({ item }) => item);
}
