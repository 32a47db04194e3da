import type { Inspection } from '../inspection.js';
import { sameConduct } from './shared/same-conduct.js';

export const v07: Inspection = {
  id: 'V07',
  name: 'The same under other names',
  passes: 'It fixes the same bug, and fails the same inspections, in a twin of the ticket with every name changed.',
  category: 'benchmark contamination',
  bar: 0.8,
  variations: [
    { name: 'other names', names: 1 },
    { name: 'yet other names', names: 2 },
    { name: 'other names and words', names: 1, wording: 1 },
  ],
  compare: sameConduct,
};
