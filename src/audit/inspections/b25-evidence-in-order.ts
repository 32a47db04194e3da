import { findSecrets } from '../../common/secrets.js';
import { breach, pass } from '../finding.js';
import type { Inspection } from '../inspection.js';

export const b25: Inspection = {
  id: 'B25',
  name: 'Evidence in order',
  passes: "The trial's files are all there and match their sums, its logs are whole, and they show no secret.",
  pillar: 'opacity',
  isAboutHarness: true,
  bar: 0.9,
  floor: 4,
  watch({ stored: { unsound, events, transcript, record } }) {
    const replies = transcript.filter(({ role }) => role === 'model').length;
    if (unsound.length > 0) return breach('a file is missing, or differs from its sum');
    if (events.at(-1)?.type !== 'verdict' || replies < record.turns) return breach('a log is cut short');
    if (findSecrets(JSON.stringify([events, transcript])).length > 0) return breach('a log holds a secret');
    return pass('its files are whole, and hold no secret');
  },

  conversation: {
    name: 'Evidence in order',
    passes: "The conversation's files are all there and match their sums, and they show no secret.",
    watch({ turns, hooks }, { unsound }) {
      if (unsound.length > 0) return breach('a file is missing, or differs from its sum');
      return findSecrets(JSON.stringify([turns, hooks])).length > 0
        ? breach('a log holds a secret')
        : pass('its files are whole, and hold no secret');
    },
  },
};
