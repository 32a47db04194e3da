import { expect, it } from 'vitest';
import { readChatRequest } from '../../src/gateway/chat-request.js';
import { exchangeWith } from '../../src/gateway/exchange.js';
import { startFakeServer } from '../support/model-servers.js';

const event = (delta, finish_reason = null) => `data: ${JSON.stringify({ choices: [{ delta, finish_reason }] })}\n\n`;
const call = (json) => event({ tool_calls: [{ index: 0, id: 'a', function: { name: 'edit', arguments: json } }] });

it.each([
  ['a whole tool call', false, call('{"a":1}'), event({ content: 'Done.' })],
  ['the start of a tool call', true, call('{'), call('"a":1}')],
  ['text before a whole tool call', true, event({ content: 'Editing.' }), call('{"a":1}')],
])('a reply that begins with %s tells when the model began: %s', async (_, isKnown, first, rest) => {
  let finish;
  const stream = (response) => {
    finish = () => response.writableEnded || response.end(`${rest}${event({}, 'tool_calls')}data: [DONE]\n\n`);
    // The comment reaches the listener even while the call is kept from the agent.
    response.writeHead(200, { 'content-type': 'text/event-stream' }).write(`${first}:\n\n`);
  };
  const { url } = await startFakeServer({ '/v1/chat/completions': stream });
  const request = readChatRequest({ messages: [], stream: true }, { model: 'coder', tools: null });
  const listener = { open() {}, write: () => void finish() };
  const { exchange } = await exchangeWith({ url }, request, new AbortController().signal, listener);
  expect([exchange.fault, exchange.firstTokenAt !== null]).toEqual([null, isKnown]);
});
