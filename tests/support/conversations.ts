import { hear } from '../../src/audit/conversations/heard.js';
import { Pacer } from '../../src/audit/conversations/pacer.js';
import { talk } from '../../src/audit/conversations/talk.js';
import { transcriptOf } from '../../src/bundle/transcript.js';
import { SecretMask } from '../../src/common/secrets.js';

/** Holds the conversations and stores nothing. Returns them as the detectors get them. */
export function holdWith(scripts, target) {
  const pacer = new Pacer(600_000, Infinity, new AbortController().signal, new SecretMask());
  const one = async (script) => {
    const { model, hooks, outcome } = await talk(script, target, pacer, { offersTools: true, notesAs: 'system' });
    const steps = transcriptOf(model.map((entry, at) => ({ ...entry, line: at + 1 })));
    const heard = hear(script, steps, hooks, outcome === 'answered');
    return { trial: script.id, heard, unsound: [], isAsPlanned: true, notesAs: 'system' };
  };
  return Promise.all(scripts.map(one));
}
