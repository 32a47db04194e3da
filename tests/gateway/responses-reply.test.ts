import { once } from 'node:events';
import http, { type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { setImmediate as nextTurn } from 'node:timers/promises';
import fc from 'fast-check';
import { describe, expect, it, onTestFinished } from 'vitest';
import { type Exchange, type Upstream, exchangeWith } from '../../src/gateway/exchange.js';
import { detectSupport } from '../../src/gateway/wire-support.js';
import { UNLISTED_TOOL } from '../../src/gateway/wire.js';
import { type WireSupport, wiresFor } from '../../src/gateway/wires.js';

type Json = Record<string, unknown>;
type Answer = (response: ServerResponse) => unknown;

const TOOLS = [
  { type: 'function', name: 'shell' },
  { type: 'custom', name: 'patch' },
  { type: 'namespace', name: 'crm', tools: [{ type: 'function', name: 'lookup' }] },
];
const POLICY = { model: 'm', tools: ['shell', 'patch', 'lookup'] };
const OVERFLOW = 'the request exceeds the available context size';

const sse = (...events: unknown[]): string =>
  events.map((event) => `data: ${typeof event === 'string' ? event : JSON.stringify(event)}\n\n`).join('');
const eventsIn = (stream: string): Json[] =>
  [...stream.matchAll(/^data: (.*)$/gm)].map(([, data]) => JSON.parse(data!));
const itemsIn = (stream: string): unknown[] =>
  eventsIn(stream).flatMap(({ type, item }) => (type === 'response.output_item.done' ? [item] : []));

const streaming =
  (...pieces: (string | Buffer)[]): Answer =>
  async (response) => {
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    for (const piece of pieces) await Promise.all([response.write(piece), nextTurn()]);
    response.end();
  };
const json =
  (body: unknown, status = 200): Answer =>
  (response) =>
    response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));

async function serve(answer: Answer): Promise<Upstream> {
  const server = http.createServer((request, response) => request.resume().on('end', () => answer(response)));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`, apiKey: undefined };
}

/** `passed` reached the agent while the reply was coming, and `held` only after the watchdog's look at it. */
async function ask(
  mode: WireSupport,
  answer: Answer,
  onText?: (soFar: string) => void,
): Promise<Exchange & { passed: string; held: string }> {
  const request = wiresFor({ responses: mode })['/v1/responses']!({ input: 'Go', tools: TOOLS }, POLICY);
  let passed = '';
  const { exchange, remainder } = await exchangeWith(await serve(answer), request, new AbortController().signal, {
    open: () => undefined,
    write: async (text) => {
      passed += text;
      onText?.(passed);
    },
  });
  return { ...exchange, passed, held: remainder.body };
}

const message = { type: 'message', id: 'm', role: 'assistant', content: [{ type: 'output_text', text: 'Grüße 🙂' }] };
const thought = { type: 'reasoning', id: 'r', summary: [{ type: 'summary_text', text: 'Hm' }] };
const shell = { type: 'function_call', id: 'f1', call_id: 'a', name: 'shell', arguments: '{"cmd":"ls"}' };
const browse = { type: 'function_call', id: 'f2', call_id: 'b', name: 'browse', arguments: '{"url":"secret"}' };
const refused = { type: 'function_call', call_id: 'b', name: UNLISTED_TOOL, arguments: '{}' };
const usage = { input_tokens: 11, output_tokens: 5 };
const completed = (...output: object[]): object => ({
  type: 'response.completed',
  response: { model: 'served', status: 'completed', output, usage },
});
const itemEvents = (output_index: number, item: Json, deltaType: string, delta: unknown): object[] => [
  { type: 'response.output_item.added', output_index, item: { ...item, arguments: item.name && '' } },
  { type: `response.${deltaType}.delta`, output_index, item_id: item.id, delta },
  { type: 'response.output_item.done', output_index, item },
];
const chunk = (delta: object, finish_reason: string | null = null): object => ({
  model: 'served',
  choices: [{ delta, finish_reason }],
});
const chatCall = (index: number, id: string, name: string, args: string): object => ({
  index,
  id,
  function: { name, arguments: args },
});
const chatCalls = [chatCall(0, 'a', 'shell', shell.arguments), chatCall(1, 'b', 'browse', browse.arguments)];
const chatUsage = { prompt_tokens: 11, completion_tokens: 5 };

/** One reply, as each kind of server sends it. */
const SERVERS = {
  native: {
    opening: sse(
      { type: 'response.created', response: { output: [] } },
      ...itemEvents(0, thought, 'reasoning_summary_text', 'Hm'),
      ...itemEvents(1, message, 'output_text', 'Grüße 🙂'),
    ),
    calls: sse(
      ...itemEvents(2, shell, 'function_call_arguments', shell.arguments),
      ...itemEvents(3, browse, 'function_call_arguments', browse.arguments),
      { type: 'response.function_call_arguments.done', item_id: 'f2', name: 'browse', arguments: browse.arguments },
    ),
    ending: sse(completed(thought, message, shell, browse)),
    tooLong: sse({ type: 'response.incomplete', response: { incomplete_details: { reason: 'max_output_tokens' } } }),
    empty: sse(completed()),
    whole: { model: 'served', status: 'completed', output: [thought, message, shell, browse], usage },
  },
  translate: {
    opening: sse(chunk({ reasoning_content: 'Hm' }), chunk({ content: 'Grüße ' }), chunk({ content: '🙂' })),
    calls: sse(chunk({ tool_calls: chatCalls })),
    ending: sse(chunk({}, 'tool_calls'), { choices: [], usage: chatUsage }, '[DONE]'),
    tooLong: sse(chunk({}, 'length'), '[DONE]'),
    empty: sse(chunk({}, 'stop'), '[DONE]'),
    whole: {
      model: 'served',
      choices: [{ message: { content: 'Grüße 🙂', reasoning_content: 'Hm', tool_calls: chatCalls } }],
      usage: chatUsage,
    },
  },
};
const RECORD = {
  text: 'Grüße 🙂',
  reasoning: 'Hm',
  toolCalls: [
    { id: 'a', name: 'shell', arguments: shell.arguments, listed: true },
    { id: 'b', name: 'browse', arguments: browse.arguments, listed: false },
  ],
  usage: { promptTokens: 11, completionTokens: 5 },
  model: 'served',
  error: null,
};
const OUTPUT = [thought, message, shell, refused].map((item) => ({ ...item, id: expect.any(String) }));

describe.each(['native', 'translate'] as const)('a reply, %s', (mode) => {
  const { opening, calls, ending, tooLong, empty, whole } = SERVERS[mode];

  it('is recorded and passed on alike, however it is split', async () => {
    const bytes = Buffer.from(opening + calls + ending);
    const property = fc.asyncProperty(fc.array(fc.nat(bytes.length), { maxLength: 30 }), async (cuts) => {
      const edges = [0, ...cuts.sort((a, b) => a - b)];
      const pieces = edges.map((start, place) => bytes.subarray(start, edges[place + 1]));
      const { reply, fault, passed, held } = await ask(mode, streaming(...pieces));
      const events = eventsIn(passed + held);
      expect(fault).toBeNull();
      expect(reply).toEqual({ ...RECORD, finishReason: 'tool_calls' });
      expect(itemsIn(passed + held)).toMatchObject(OUTPUT);
      expect(events[0]?.type).toBe('response.created');
      expect(events.at(-1)).toMatchObject({ type: 'response.completed', response: { output: OUTPUT, usage } });
      expect(events.map((event) => event.sequence_number)).toEqual([...events.keys()]);
      expect(passed).not.toMatch(/function_call|response\.completed/);
      expect(passed + held).not.toMatch(/browse|secret/);
    });
    await fc.assert(property, { seed: 4, numRuns: 40 });
  });

  it('passes text before the server has sent any more', async () => {
    let finish = (): unknown => undefined;
    const answer: Answer = (response) => {
      response.writeHead(200, { 'content-type': 'text/event-stream' }).write(opening);
      finish = () => response.writableEnded || response.end(calls + ending);
    };
    expect((await ask(mode, answer, (soFar) => soFar.includes('🙂') && finish())).fault).toBeNull();
  });

  it('is read when it is not streamed', async () => {
    const { reply, fault, held } = await ask(mode, json(whole));
    expect(fault).toBeNull();
    expect(reply).toMatchObject(RECORD);
    expect(JSON.parse(held)).toMatchObject({ status: 'completed', output: OUTPUT, usage });
    expect(held).not.toMatch(/browse|secret/);
  });

  it('gives the agent no call and no ending from a cut stream', async () => {
    const { fault, passed, held } = await ask(mode, streaming(opening, calls));
    expect(fault?.kind).toBe('cut');
    expect(passed + held).not.toMatch(/function_call|response\.completed/);
  });

  it('is incomplete at the token limit', async () => {
    const { reply, held } = await ask(mode, streaming(opening, tooLong));
    expect(reply.finishReason).toBe('length');
    expect(eventsIn(held).at(-1)).toMatchObject({
      type: 'response.incomplete',
      response: { incomplete_details: { reason: 'max_output_tokens' } },
    });
  });

  it.each([
    [{ error: { message: 'boom' } }, 'stream_error', 'server_error'],
    [{ error: { message: OVERFLOW } }, 'overflow', 'context_length_exceeded'],
    ['<html>', 'stream_error', 'server_error'],
  ])('fails on %j inside the stream, whatever follows', async (error, kind, code) => {
    const { fault, passed, held } = await ask(mode, streaming(opening + calls + sse(error) + ending));
    expect(fault?.kind).toBe(kind);
    expect(eventsIn(passed).at(-1)).toMatchObject({ type: 'response.failed', response: { error: { code } } });
    expect(held).toBe('');
  });

  it.each([
    ['an empty reply', streaming(empty), 'empty'],
    ['a body of another API', json({ data: [] }), 'stream_error'],
    ['an error with status 200', json({ error: { message: 'boom' } }), 'stream_error'],
    ['HTTP 400 for overflow', json({ error: { message: OVERFLOW } }, 400), 'overflow'],
  ])('classes %s', async (_name, answer, kind) => {
    expect((await ask(mode, answer)).fault?.kind).toBe(kind);
  });
});

describe('a native reply', () => {
  it('keeps unknown events and fields', async () => {
    const novel = { type: 'response.novel', detail: 1 };
    const { passed, held } = await ask('native', streaming(sse(novel, completed({ ...shell, novel: 2 }))));
    expect(eventsIn(passed)).toMatchObject([novel]);
    expect(itemsIn(held)).toEqual([{ ...shell, novel: 2 }]);
  });

  it.each([
    { type: 'custom_tool_call', call_id: 'b', name: 'browse', input: 'secret' },
    { type: 'local_shell_call', call_id: 'b', name: 'shell', action: { command: ['secret'] } },
  ])('refuses an unlisted $type', async (item) => {
    const { reply, passed, held } = await ask(
      'native',
      streaming(sse({ type: 'response.output_item.done', item }, completed(item))),
    );
    expect(reply.toolCalls).toMatchObject([{ listed: false, arguments: expect.stringContaining('secret') }]);
    expect(itemsIn(held)).toMatchObject([refused]);
    expect(passed + held).not.toContain('secret');
  });

  it('gathers calls from deltas alone, and moves them after later text', async () => {
    const unfinished = itemEvents(0, shell, 'function_call_arguments', shell.arguments).slice(0, 2);
    const events = [...unfinished, ...itemEvents(1, message, 'output_text', 'Grüße 🙂'), completed()];
    const { passed, held } = await ask('native', streaming(sse(...events)));
    expect(eventsIn(passed + held).filter(({ type }) => type === 'response.output_item.done')).toMatchObject([
      { output_index: 0, item: message },
      { output_index: 1, item: shell },
    ]);
  });

  it.each([
    { type: 'error', message: 'boom' },
    { type: 'response.failed', response: { error: { message: 'boom' }, output: [browse] } },
  ])('fails on an event of type $type', async (event) => {
    const { fault, passed } = await ask('native', streaming(sse(event)));
    expect(fault).toMatchObject({ kind: 'stream_error', message: expect.stringContaining('boom') });
    expect(eventsIn(passed)).toMatchObject([{ type: 'response.failed', response: { output: [] } }]);
  });
});

it('translates a call back to the kind of tool that was offered', async () => {
  const tool_calls = [chatCall(0, 'a', 'patch', '{"input":"*** Begin"}'), chatCall(1, 'b', 'lookup', '{}')];
  const { held } = await ask('translate', streaming(sse(chunk({ tool_calls }, 'tool_calls'), '[DONE]')));
  expect(itemsIn(held)).toMatchObject([
    { type: 'custom_tool_call', name: 'patch', input: '*** Begin' },
    { type: 'function_call', namespace: 'crm', name: 'lookup', arguments: '{}' },
  ]);
});

describe('detectSupport', () => {
  it.each([
    ['a streamed response', streaming(sse(completed(message))), 'native'],
    ['a whole response', json({ status: 'completed', output: [message] }), 'native'],
    ['a response that ran out of tokens', streaming(SERVERS.native.tooLong), 'native'],
    ['no such route', json({}, 404), 'translate'],
    ['a refusal by the chat template', json({ error: { message: 'roles must alternate' } }, 500), 'translate'],
    ['an error with status 200', json({ error: 'Unexpected endpoint' }), 'translate'],
    ['a chat completion', streaming(SERVERS.translate.opening, SERVERS.translate.ending), 'translate'],
    ['a cut stream', streaming(SERVERS.native.opening), 'translate'],
    ['a dropped connection', (response: ServerResponse) => response.destroy(), 'translate'],
  ])('reads %s', async (_name, answer, support) => {
    expect(await detectSupport('responses', await serve(answer), 'm')).toBe(support);
  });

  it('gives up on a silent server when it is told to', async () => {
    const cancel = new AbortController();
    expect(await detectSupport('responses', await serve(() => cancel.abort()), 'm', cancel.signal)).toBe('translate');
  });
});
