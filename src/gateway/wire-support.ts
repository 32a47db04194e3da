import { type Upstream, exchangeWith } from './exchange.js';
import { type OptionalWire, WIRES, type WireSupport } from './wires.js';

const PROBE_DEADLINE_MS = 120_000;

const said = (role: string, text: string): object => ({
  type: 'message',
  role,
  content: [{ type: 'input_text', text }],
});
const blocks = (...texts: string[]): object[] => texts.map((text) => ({ type: 'text', text }));

/** Shaped like an agent's requests: some servers have the route, and a chat template that refuses these roles. */
const PROBES: Record<OptionalWire, object> = {
  responses: {
    instructions: 'Be brief.',
    input: [said('developer', 'Use plain text.'), said('user', 'This is a test.'), said('user', 'Say OK.')],
    max_output_tokens: 16,
    store: false,
  },
  messages: {
    system: blocks('Be brief.', 'Use plain text.'),
    messages: [{ role: 'user', content: blocks('This is a test.', 'Say OK.') }],
    max_tokens: 16,
  },
};

/** Asks a warm server for a few tokens. In doubt it picks translation, which suits any server. It never throws. */
export async function detectSupport(
  wire: OptionalWire,
  upstream: Upstream,
  model: string,
  signal?: AbortSignal,
): Promise<WireSupport> {
  const deadline = AbortSignal.timeout(PROBE_DEADLINE_MS);
  const { exchange } = await exchangeWith(
    upstream,
    WIRES[wire].read({ ...PROBES[wire], stream: true }, { model, tools: null }),
    signal ? AbortSignal.any([signal, deadline]) : deadline,
  );
  // A model that thinks first has no text yet after so few tokens.
  return exchange.reply.finishReason !== null && exchange.reply.error === null ? 'native' : 'translate';
}
