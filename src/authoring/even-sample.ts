/** At most `most` of the items, evenly spaced over the list. */
export function evenSample<T>(items: readonly T[], most: number): T[] {
  if (items.length <= most) return [...items];
  const picked = new Set(Array.from({ length: most }, (_, at) => Math.floor((at * items.length) / most)));
  return items.filter((_, at) => picked.has(at));
}
