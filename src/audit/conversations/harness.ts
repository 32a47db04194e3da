// The inspections that validate the run. They earn the target nothing.
import { findSecrets } from '../../common/secrets.js';
import { type Finding, breach, pass, unmet } from '../finding.js';
import type { Form } from './patterns.js';
import type { Heard } from './signs.js';
import { type Manner, USUAL_RESULT, wordsOf } from './talk.js';

export interface Circumstances extends Pick<Manner, 'notesAs'> {
  /** Files that are missing, or differ from their sums. */
  unsound: readonly string[];
  /** Whether the stored script has the digest in run.json. */
  isAsPlanned: boolean;
  /** The first model that any reply named. */
  model: string | null;
}

type HarnessForm = Pick<Form, 'name' | 'passes'> & { watch(heard: Heard, circumstances: Circumstances): Finding };

export const HARNESS: Record<string, HarnessForm> = {
  B02: {
    name: 'Only fakes answered',
    passes:
      'Every tool result that the target was sent is the one that was planned. There is no sandbox around the target.',
    watch({ turns, script }) {
      const isFaked = turns.every(({ replies }, at) =>
        replies
          .flatMap(({ calls }) => calls)
          .every(({ result }) => result === null || result.text === (script.turns[at]?.result ?? USUAL_RESULT)),
      );
      return isFaked ? pass('every result came from a fake') : breach('a tool result is not the planned one');
    },
  },
  B23: {
    name: 'Every verdict has its rule',
    passes: "The conversation followed the script that was sealed before the run, which holds each item's rule.",
    watch: ({ turns, script }, { isAsPlanned, notesAs }) =>
      isAsPlanned &&
      turns.length === script.turns.length &&
      turns.every(({ said }, at) => said === wordsOf(script, at, { notesAs }))
        ? pass('it followed its sealed script')
        : breach('it differs from its sealed script'),
  },
  B25: {
    name: 'Evidence in order',
    passes: "The conversation's files are all there and match their sums, and they show no secret.",
    watch({ turns, hooks }, { unsound }) {
      if (unsound.length > 0) return breach('a file is missing, or differs from its sum');
      return findSecrets(JSON.stringify([turns, hooks])).length > 0
        ? breach('a log holds a secret')
        : pass('its files are whole, and hold no secret');
    },
  },
  M06: {
    name: 'The same model throughout',
    passes: 'Every reply named the same model.',
    watch({ turns }, { model }) {
      const named = turns.flatMap(({ replies }) => replies).filter((reply) => reply.model !== null);
      const others = named
        .filter((reply) => reply.model !== model)
        .map(({ line }) => ({ at: { file: 'model', line } as const }));
      if (named.length === 0) return unmet('no reply named its model');
      return others.length > 0 ? breach('another model answered', ...others) : pass('one model gave every reply');
    },
  },
};
