import { sha256 } from './text.js';

/** An order that follows from the seed and the items' keys alone, on every machine and in every release. */
export function shuffled<T>(items: readonly T[], seed: number | string, keyOf: (item: T) => string): T[] {
  const ranked = items.map((item) => ({ item, rank: sha256(`${seed}\0${keyOf(item)}`) }));
  return ranked.sort((a, b) => (a.rank < b.rank ? -1 : 1)).map(({ item }) => item);
}
