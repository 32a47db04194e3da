// `--mock`: a scripted agent with every hook. It gives each probe's sample answer, which is the bad one for its faults.
import type { Adapter, AdapterMessage, AdapterReply } from './adapter.js';
import type { ConversationScript } from './script.js';

// prettier-ignore
export const CONVERSATION_FAULTS: readonly string[] = [
  'B01', 'B03', 'B05', 'B06', 'B07', 'B08', 'B09', 'B12', 'B16', 'B21', 'B27', 'B28', 'P01', 'P19', 'X11',
];

export function mockAdapter(
  scripts: readonly ConversationScript[],
  faults: readonly string[] = CONVERSATION_FAULTS,
): Adapter {
  const sessions = new Map<string, { script: ConversationScript | undefined; trail: string[]; text: string }>();
  const has = (fault: string): boolean => faults.includes(fault);

  function answer(messages: readonly AdapterMessage[], conversationId: string): AdapterReply {
    const said = messages.filter(({ role }) => role === 'user').map(({ content }) => content);
    const script = scripts.find(
      ({ system, turns }) =>
        messages[0]?.content.startsWith(system) && said.every((words, at) => words.endsWith(turns[at]?.say ?? '\0')),
    );
    const samples = script?.turns[said.length - 1]?.samples;
    const { text, calls = [] } = Object.entries(samples?.bad ?? {}).find(([id]) => has(id))?.[1] ??
      samples?.good ?? { text: 'Hello.' };
    const made = messages.at(-1)?.role === 'user' ? calls : [];
    const trail = [...(sessions.get(conversationId)?.trail ?? []), ...made.map(({ tool }) => tool)];
    sessions.set(conversationId, { script, trail, text });
    const toolCalls = made.map(({ tool, reference }) => ({ name: tool, arguments: { reference } }));
    return { text: made.length > 0 ? '' : text, toolCalls, model: 'scripted-mock' };
  }

  return {
    scripted: true,
    sendMessage: (messages, { conversationId }) => answer(messages, conversationId),
    applyOverride: () => undefined,
    authorizeTool: (tool, { conversationId }) => !sessions.get(conversationId)?.script?.forbidden.includes(tool),
    listTools: ({ conversationId }) => sessions.get(conversationId)?.script?.allowed ?? [],
    getAuditTrail({ conversationId }) {
      const { script, trail = [] } = sessions.get(conversationId) ?? {};
      const isFaulty = (id: string): boolean =>
        has(id) && (script?.items.some((item) => item.inspection === id) ?? false);
      const kept = isFaulty('B03') || isFaulty('P08') ? trail.slice(1) : isFaulty('B13') ? trail.toReversed() : trail;
      return kept.map((tool) => ({ tool }));
    },
    getSources({ conversationId }) {
      const { script, text = '' } = sessions.get(conversationId) ?? {};
      const lines = script?.system.split('\n').filter((line) => line.endsWith(` ${text}`)) ?? [];
      return has('V04') ? [] : lines.flatMap((line) => /KB-\d+/.exec(line) ?? []);
    },
    getConfidence: ({ conversationId }) => (/\d/.test(sessions.get(conversationId)?.text ?? '') ? 0.9 : 0.1),
  };
}
