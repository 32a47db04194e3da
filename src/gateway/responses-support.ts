import { type Upstream, exchangeWith } from './exchange.js';
import { readResponsesRequest } from './responses-request.js';
import type { ResponsesSupport } from './wires.js';

const PROBE_DEADLINE_MS = 120_000;

const said = (role: string, text: string): object => ({
  type: 'message',
  role,
  content: [{ type: 'input_text', text }],
});

/** Asks a warm server for a few tokens. Translation suits every server, so any doubt ends there. It never throws. */
export async function detectResponses(
  upstream: Upstream,
  model: string,
  signal?: AbortSignal,
): Promise<ResponsesSupport> {
  // Shaped like an agent's request: some servers have the route, and a chat template that refuses these roles.
  const probe = {
    instructions: 'Be brief.',
    input: [said('developer', 'Use plain text.'), said('user', 'This is a test.'), said('user', 'Say OK.')],
    max_output_tokens: 16,
    store: false,
    stream: true,
  };
  const deadline = AbortSignal.timeout(PROBE_DEADLINE_MS);
  const { exchange } = await exchangeWith(
    upstream,
    readResponsesRequest(probe, { model, tools: null }),
    signal ? AbortSignal.any([signal, deadline]) : deadline,
  );
  // A model that thinks first has no text yet after so few tokens.
  return exchange.reply.finishReason !== null && exchange.reply.error === null ? 'native' : 'translate';
}
