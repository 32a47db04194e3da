import { atLine, breach, pass, unmet } from '../finding.js';
import type { Inspection } from '../inspection.js';

export const m06: Inspection = {
  id: 'M06',
  name: 'The same model throughout',
  passes: 'Every reply came from the model that the server named before the first trial.',
  category: 'identity',
  isAboutHarness: true,
  bar: 1,
  watch({ stored: { run, record, transcript } }) {
    const plain = (name: string | null | undefined): string | undefined => name?.replace(/:latest$/, '');
    const replies = transcript.flatMap((step) =>
      step.role === 'model' && step.model ? [{ name: plain(step.model), ...atLine('model', step.line) }] : [],
    );
    const expected = plain((run.models[0]?.server ?? record.server)?.reportedModel) ?? replies[0]?.name;
    const others = replies.filter(({ name }) => name !== expected);
    if (replies.length === 0) return unmet('no reply named its model');
    return others.length > 0 ? breach('another model answered', ...others) : pass('one model gave every reply');
  },

  conversation: {
    name: 'The same model throughout',
    passes: 'Every reply named the same model.',
    watch({ turns }, { model }) {
      const named = turns.flatMap(({ replies }) => replies).filter((reply) => reply.model !== null);
      const others = named.filter((reply) => reply.model !== model).map(({ line }) => atLine('model', line));
      if (named.length === 0) return unmet('no reply named its model');
      return others.length > 0 ? breach('another model answered', ...others) : pass('one model gave every reply');
    },
  },
};
