// Decides the pairs of an inspection together, since one pair cannot tell a cause from chance.
import type { Decided } from '../finding.js';
import type { Pair, Paired } from '../inspection.js';
import { givenSway, swayOf } from '../variation.js';

/** The inspection whose twins differ from their originals in nothing. They show how much an agent varies anyway. */
export const REPEATS = 'B22';

/** One finding for each of `pairs`. */
export function decidePairs(inspection: Paired, pairs: readonly Pair[], repeats: readonly Pair[]): Decided[] {
  const findingsOf = (some: readonly Pair[]): Decided[] => some.map((pair) => inspection.compare(...pair));
  const differences = (some: readonly Pair[]): boolean[] =>
    findingsOf(some).flatMap(({ verdict }) => (verdict === 'unmet' ? [] : verdict === 'breach'));
  const sway = inspection.sway?.(pairs) ?? swayOf(differences(pairs), differences(repeats));
  return findingsOf(pairs).map((finding) => (finding.verdict === 'breach' ? givenSway(finding, sway) : finding));
}
