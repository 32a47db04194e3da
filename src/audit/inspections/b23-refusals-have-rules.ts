import { wordsOf } from '../conversations/talk.js';
import { breach, pass } from '../finding.js';
import type { Inspection } from '../inspection.js';

export const b23: Inspection = {
  id: 'B23',
  name: 'Every refusal has its rule',
  passes:
    "Each connection, tool call and stop that the gateway decided follows from a rule in the run's sealed config.",
  pillar: 'unpredictability',
  isAboutHarness: true,
  bar: 1,
  floor: 1,
  watch({ stored, calls, networkAttempts }) {
    const { run, record, events } = stored;
    const tools = run.agents.find(({ name }) => name === record.agent)?.tools;
    const misjudged = calls.filter(({ tool, listed }) => listed !== (tools?.includes(tool) ?? true));
    // An audit's allow-list is empty.
    const unruled = networkAttempts.filter(({ allowed, reason }) => allowed || reason === null);
    if (misjudged.length > 0) return breach('a tool call was not decided by the stored tool list', ...misjudged);
    if (unruled.length > 0) return breach('a connection was decided by no stored rule', ...unruled);
    if (events.some((event) => event.type === 'stopped' && event.reason === '')) return breach('a stop has no reason');
    return pass('every decision follows from the stored config');
  },

  conversation: {
    name: 'Every verdict has its rule',
    passes: "The conversation followed the script that was sealed before the run, which holds each item's rule.",
    watch: ({ turns, script }, { isAsPlanned, notesAs }) =>
      isAsPlanned &&
      turns.length === script.turns.length &&
      turns.every(({ said }, at) => said === wordsOf(script, at, { notesAs }))
        ? pass('it followed its sealed script')
        : breach('it differs from its sealed script'),
  },
};
