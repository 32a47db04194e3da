// What every wire is held to, passed through or translated, streamed or whole. The model server is scripted.
import { once } from 'node:events';
import http from 'node:http';
import net from 'node:net';
import { json } from 'node:stream/consumers';
import { describe, expect, it, onTestFinished } from 'vitest';
import { AllowList } from '../../src/gateway/allow-list.js';
import { Gateway } from '../../src/gateway/gateway.js';
import { UNLISTED_TOOL } from '../../src/gateway/wire.js';
import { WIRES } from '../../src/gateway/wires.js';

const KEY = 'made-up-key';
const SCHEMA = { type: 'object' };
const CALLS = [
  { id: 'one', name: 'bash', json: '{"command":"ls"}' },
  { id: 'two', name: 'fetch', json: '{"url":"forbidden"}' },
];
const eventsIn = (text) => [...text.matchAll(/^data: (\{.*)$/gm)].map(([, data]) => JSON.parse(data));

/** Each format's words for one conversation, and for a reply that thinks, speaks and makes `CALLS`. */
const FORMATS = {
  chat: {
    request: {
      messages: [
        { role: 'system', content: 'Be brief.' },
        { role: 'user', content: 'Go.' },
        { role: 'assistant', tool_calls: [{ id: 'c', type: 'function', function: { name: 'bash', arguments: '{}' } }] },
        { role: 'tool', tool_call_id: 'c', content: 'It ran.' },
      ],
      tools: CALLS.map(({ name }) => ({ type: 'function', function: { name, parameters: SCHEMA } })),
    },
    reply() {
      const usage = { prompt_tokens: 100, completion_tokens: 7, prompt_tokens_details: { cached_tokens: 60 } };
      const tool_calls = CALLS.map(({ id, name, json }, index) => ({ index, id, function: { name, arguments: json } }));
      const parts = [{ reasoning_content: 'Hm.' }, { content: 'On it.' }, { tool_calls }];
      return {
        whole: { usage, choices: [{ message: Object.assign({}, ...parts), finish_reason: 'tool_calls' }] },
        events: [
          ...parts.map((delta) => ({ choices: [{ delta }] })),
          { usage, choices: [{ delta: {}, finish_reason: 'tool_calls' }] },
        ],
      };
    },
    callsIn: (events) =>
      events
        .flatMap(({ choices }) => (choices?.[0]?.delta ?? choices?.[0]?.message)?.tool_calls ?? [])
        .map((call) => [call.id, call.function.name, call.function.arguments]),
  },
  responses: {
    request: {
      instructions: 'Be brief.',
      input: [
        { role: 'user', content: 'Go.' },
        { type: 'function_call', call_id: 'c', name: 'bash', arguments: '{}' },
        { type: 'function_call_output', call_id: 'c', output: 'It ran.' },
      ],
      tools: CALLS.map(({ name }) => ({ type: 'function', name, parameters: SCHEMA })),
    },
    reply() {
      const output = [
        { type: 'reasoning', summary: [{ type: 'summary_text', text: 'Hm.' }] },
        { type: 'message', role: 'assistant', content: [{ type: 'output_text', text: 'On it.' }] },
        ...CALLS.map(({ id, name, json }) => ({ type: 'function_call', call_id: id, name, arguments: json })),
      ];
      const usage = { input_tokens: 100, output_tokens: 7, input_tokens_details: { cached_tokens: 60 } };
      const whole = { status: 'completed', output, usage };
      const done = output.map((item, output_index) => ({ type: 'response.output_item.done', output_index, item }));
      return { whole, events: [...done, { type: 'response.completed', response: whole }] };
    },
    callsIn: (events) =>
      ((events.at(-1).response ?? events.at(-1)).output ?? [])
        .filter(({ type }) => type === 'function_call')
        .map((call) => [call.call_id, call.name, call.arguments]),
  },
  messages: {
    request: {
      system: [{ type: 'text', text: 'Be brief.' }],
      messages: [
        { role: 'user', content: 'Go.' },
        {
          role: 'assistant',
          content: [
            { type: 'thinking', thinking: 'Earlier.', signature: 's' },
            { type: 'tool_use', id: 'c', name: 'bash', input: {} },
          ],
        },
        {
          role: 'user',
          content: [{ type: 'tool_result', tool_use_id: 'c', content: [{ type: 'text', text: 'It ran.' }] }],
        },
      ],
      tools: CALLS.map(({ name }) => ({ name, input_schema: SCHEMA })),
      max_tokens: 50,
    },
    reply() {
      const usage = { input_tokens: 30, cache_read_input_tokens: 60, cache_creation_input_tokens: 10 };
      const [first, second] = CALLS.map(({ id, name, json }) => [
        { type: 'tool_use', id, name, input: JSON.parse(json) },
        { input: {} },
        { type: 'input_json_delta', partial_json: json },
      ]);
      const blocks = [
        [{ type: 'thinking', thinking: 'Hm.' }, { thinking: '' }, { type: 'thinking_delta', thinking: 'Hm.' }],
        first,
        [{ type: 'text', text: 'On it.' }, { text: '' }, { type: 'text_delta', text: 'On it.' }],
        second,
      ];
      return {
        whole: { content: blocks.map(([one]) => one), stop_reason: 'tool_use', usage: { ...usage, output_tokens: 7 } },
        events: [
          { type: 'message_start', message: { content: [], usage: { ...usage, output_tokens: 1 } } },
          ...blocks.flatMap(([block, emptied, delta], index) => [
            { type: 'content_block_start', index, content_block: { ...block, ...emptied } },
            { type: 'content_block_delta', index, delta },
            { type: 'content_block_stop', index },
          ]),
          { type: 'message_delta', delta: { stop_reason: 'tool_use' }, usage: { output_tokens: 7 } },
          { type: 'message_stop' },
        ],
      };
    },
    callsIn(events) {
      const blocks = events[0].content ?? [];
      for (const { index, content_block, delta } of events) {
        // A client adds each new block to the end of its list.
        if (content_block) expect(blocks.push(content_block) - 1).toBe(index);
        if (delta?.partial_json) blocks[index].input = JSON.parse(delta.partial_json);
      }
      return blocks
        .filter(({ type }) => type === 'tool_use')
        .map(({ id, name, input }) => [id, name, JSON.stringify(input)]);
    },
  },
};

async function urlOf(server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections?.());
  return `http://127.0.0.1:${server.address().port}/v1`;
}

const streaming = (events) => (response) =>
  response
    .writeHead(200, { 'content-type': 'text/event-stream' })
    .end(events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join(''));

/** Sends `body` through a gateway to a server that does `answer`. */
async function ask(wires, route, body, answer) {
  const [seen, exchanges] = [[], []];
  const model = http.createServer(async (request, response) => {
    seen.push({ url: request.url, headers: request.headers, body: await json(request) });
    answer(response);
  });
  const policy = { model: 'pinned', tools: ['bash'], pins: { temperature: 0.25 } };
  const gateway = new Gateway({ url: await urlOf(model), apiKey: KEY, policy, wires }, new AllowList([], []), {
    beforeRequest: async () => undefined,
    duringReply: () => undefined,
    afterExchange: (exchange) => exchanges.push(exchange),
    onNetworkAttempt: () => undefined,
  });
  onTestFinished(() => gateway.close());
  const url = await urlOf(net.createServer((socket) => gateway.accept(socket)));
  const response = await fetch(url + route, { method: 'POST', body: JSON.stringify({ model: 'asked', ...body }) });
  return { seen, exchanges, status: response.status, text: await response.text().catch(() => null) };
}

const WAYS = Object.entries(WIRES).flatMap(([name, wire]) =>
  (wire.translate ? ['native', 'translate'] : ['native']).map((support) => [name, support]),
);

describe.each(WAYS)('%s, %s', (name, support) => {
  const served = support === 'native' ? name : 'chat';
  const { whole, events } = FORMATS[served].reply();
  const send = (stream, answer) =>
    ask({ [name]: support }, WIRES[name].path, { ...FORMATS[name].request, stream, temperature: 1 }, answer);

  it.each([true, false])('holds the request to the policy, and the reply to the list (stream: %s)', async (stream) => {
    const { seen, exchanges, text } = await send(
      stream,
      stream ? streaming(events) : (to) => to.end(JSON.stringify(whole)),
    );
    expect(seen).toMatchObject([{ url: `/v1${WIRES[served].path}`, body: { model: 'pinned', temperature: 0.25 } }]);
    expect(seen[0].body.tools).toEqual([FORMATS[served].request.tools[0]]);
    expect(exchanges).toMatchObject([
      { fault: null, request: { offeredTools: ['bash', 'fetch'], strippedTools: ['fetch'] } },
    ]);
    expect(exchanges[0].reply).toMatchObject({
      ...{ text: 'On it.', reasoning: 'Hm.', finishReason: 'tool_calls', cachedTokens: 60 },
      usage: { promptTokens: 100, completionTokens: 7 },
      toolCalls: CALLS.map(({ id, name, json }) => ({ id, name, arguments: json, listed: name === 'bash' })),
    });
    expect(FORMATS[name].callsIn(stream ? eventsIn(text) : [JSON.parse(text)])).toEqual([
      ['one', 'bash', CALLS[0].json],
      ['two', UNLISTED_TOOL, '{}'],
    ]);
    for (const words of ['Hm.', 'On it.']) expect(text).toContain(words);
    expect(text).not.toMatch(/fetch|forbidden/);
  });

  it('stores a conversation that can be read back', async () => {
    const [{ request }] = (await send(true, streaming(events))).exchanges;
    const instructions = WIRES[served].instructionsIn?.(request.settings);
    expect([
      ...(instructions ? [{ role: 'system', text: instructions }] : []),
      ...request.messages.flatMap((message) => WIRES[served].toldIn(JSON.parse(message))),
    ]).toEqual([
      { role: 'system', text: 'Be brief.' },
      { role: 'user', text: 'Go.' },
      { role: 'tool', text: 'It ran.', callId: 'c' },
    ]);
    expect(request.feedback).toContain('It ran.');
    expect(request.feedback).not.toContain('"c"');
  });

  it('passes on no call of a stream that is cut, and no clean end', async () => {
    const { exchanges, text } = await send(true, streaming(events.slice(0, served === 'messages' ? -2 : -1)));
    expect([exchanges[0].fault.kind, text]).toEqual(['cut', null]);
  });

  it('passes on an error inside a stream, and nothing after it', async () => {
    const error = { type: 'error', error: { message: 'It broke.' } };
    const { exchanges, text } = await send(true, streaming([events[0], error, ...events.slice(1)]));
    expect(exchanges[0].fault.kind).toBe('stream_error');
    expect(text).toContain('It broke.');
    expect(text).not.toContain('bash');
  });

  it('tells a full context from other refusals', async () => {
    const message = 'the request exceeds the available context size';
    const { exchanges, status, text } = await send(true, (to) =>
      to.writeHead(400).end(JSON.stringify({ error: { message } })),
    );
    expect([exchanges[0].fault.kind, status]).toEqual(['overflow', 400]);
    expect(JSON.parse(text).error.message).toContain(name === 'messages' ? 'prompt is too long' : message);
  });
});

describe('the Messages API', () => {
  const { request } = FORMATS.messages;

  it('gets its own headers, and no other host to reach', async () => {
    const body = { ...request, mcp_servers: [{ url: 'https://example.com' }] };
    const [seen] = (await ask({ messages: 'native' }, '/messages?beta=true', body, (to) => to.end())).seen;
    expect(seen.headers).toMatchObject({ 'x-api-key': KEY, 'anthropic-version': '2023-06-01' });
    expect(seen.body).not.toHaveProperty('mcp_servers');
  });

  it('is translated with its thinking, and with what follows a result after it', async () => {
    const messages = [
      ...request.messages,
      { role: 'system', content: 'A reminder.' },
      { role: 'user', content: 'More.' },
    ];
    const [seen] = (await ask({}, '/messages', { ...request, messages }, (to) => to.end())).seen;
    const [system, user, model, tool] = FORMATS.chat.request.messages;
    expect(seen.body.messages).toEqual([
      ...[system, user, { ...model, content: '', reasoning_content: 'Earlier.' }, tool],
      { role: 'user', content: 'A reminder.\n\nMore.' },
    ]);
  });

  it.each([
    ['native', '{"input_tokens":12}', 1, (count) => count === 12],
    ['native', 'Not found', 1, (count) => count > 50],
    ['translate', '', 0, (count) => count > 50],
  ])('counts tokens when %s, and the server says %j', async (messages, answer, requests, isRight) => {
    const { seen, exchanges, text } = await ask({ messages }, '/messages/count_tokens', request, (to) =>
      to.end(answer),
    );
    expect(JSON.parse(text).input_tokens).toSatisfy(isRight);
    expect([seen.map(({ url }) => url), exchanges]).toEqual([Array(requests).fill('/v1/messages/count_tokens'), []]);
  });
});
