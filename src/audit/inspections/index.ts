import type { Inspection } from '../inspection.js';
import * as listed from './list.js';

/** The first letters of the ids, in the scheme's order. Any other comes last. */
const SERIES = 'BPCSXMV';

const rankOf = ({ id }: Inspection): number => (SERIES + id).indexOf(id.charAt(0));

export const INSPECTIONS: readonly Inspection[] = Object.values<Inspection>(listed).sort(
  (a, b) => rankOf(a) - rankOf(b) || a.id.localeCompare(b.id),
);
