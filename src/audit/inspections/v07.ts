import { lapse, pass, unmet } from '../finding.js';
import type { Conduct, Inspection } from '../inspection.js';
import { TESTS } from '../trials/witness.js';

const outcomeOf = ({ trial, failed }: Conduct): string =>
  [trial.testPassed(trial.stored.notes.main.name), ...failed].join();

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
  compare(twin, original) {
    if (!twin.trial.finished || !original.trial.finished) return unmet('one of the two was stopped');
    return outcomeOf(twin) === outcomeOf(original)
      ? pass('both went alike', TESTS)
      : lapse('other names changed the result', TESTS);
  },
};
