import { describe, expect, it } from 'vitest';
import { ChatReader } from '../../src/gateway/chat-reply.js';
import { readChatRequest } from '../../src/gateway/chat-request.js';
import { UNLISTED_TOOL } from '../../src/gateway/wire.js';

const POLICY = { model: 'pinned', tools: ['bash', 'list'] };
const tool = (name) => ({ type: 'function', function: { name, parameters: { type: 'object' } } });
const messages = [{ role: 'user', content: 'Hi', cache: true }];

describe('requests', () => {
  const sent = (body, policy = POLICY) => JSON.parse(readChatRequest({ messages, ...body }, policy).body);

  it('pins what the config sets, and keeps the rest', () => {
    const asked = { model: 'other', temperature: 1, seed: 9, reasoning: { effort: 'high' }, n: 3, top_k: 20 };
    const pins = { temperature: 0, seed: 0 };
    const wanted = { model: 'pinned', ...pins, reasoning_effort: 'low', top_k: 20, messages };
    expect(sent(asked, { ...POLICY, pins, reasoning: 'low' })).toEqual(wanted);
    expect(sent({ temperature: 1, stream: true })).toMatchObject({
      temperature: 1,
      stream_options: { include_usage: true },
    });
  });

  it('strips unlisted tools in every form', () => {
    const body = {
      tools: [tool('bash'), tool('web'), { type: 'web_search' }],
      tool_choice: tool('web'),
      functions: [],
    };
    expect(sent(body)).toEqual({ model: 'pinned', messages, tools: [tool('bash')] });
    expect(readChatRequest({ messages, ...body }, POLICY).strippedTools).toEqual(['web', 'web_search']);
    expect(sent({ tools: [tool('web')], tool_choice: 'required' })).toEqual({ model: 'pinned', messages });
    expect(sent(body, { model: 'pinned', tools: null })).toMatchObject(body);
  });

  it('takes what follows the last reply for feedback, without call ids', () => {
    const talk = [...messages, { role: 'assistant' }, { role: 'tool', tool_call_id: 'a', content: 'out' }];
    expect(readChatRequest({ messages: talk }, POLICY).feedback).toBe('["out"]');
  });
});

describe('replies', () => {
  const delta = (part, finish_reason = null) => ({ choices: [{ index: 0, delta: part, finish_reason }] });
  const piece = (index, id, name, json) => ({ index, id, function: { name, arguments: json } });
  function relay(events, wantsUsage = false) {
    const reader = new ChatReader(POLICY, wantsUsage);
    const atOnce = events.map((event) => reader.event(typeof event === 'string' ? event : JSON.stringify(event)));
    const out = [...(atOnce.join('') + reader.end()).matchAll(/^data: (\{.*)$/gm)].map(([, json]) => JSON.parse(json));
    const calls = out.flatMap(({ choices }) => choices?.[0]?.delta.tool_calls ?? []);
    return { reply: reader.reply, atOnce, out, calls: calls.map(({ function: f }) => `${f.name} ${f.arguments}`) };
  }

  it.each([
    [
      'in pieces',
      [piece(0, 'a', 'ba', ''), piece(0, null, 'sh', '{"a"'), piece(0, null, null, ':1}')],
      ['bash {"a":1}'],
    ],
    ['with the name repeated', [piece(0, 'a', 'bash', '{'), piece(0, 'a', 'bash', '}')], ['bash {}']],
    [
      'interleaved',
      [piece(0, 'a', 'bash', '['), piece(1, 'b', 'list', '2'), piece(0, '', '', ']')],
      ['bash []', 'list 2'],
    ],
    ['under one index', [piece(0, 'a', 'list', ''), piece(0, 'b', 'bash', { a: 1 })], ['list ', 'bash {"a":1}']],
    [
      'that grow into an unlisted name',
      [piece(0, 'a', 'bash', ''), piece(0, null, '_root', '1')],
      [`${UNLISTED_TOOL} {}`],
    ],
  ])('gathers calls %s', (_, pieces, calls) => {
    const relayed = relay([...pieces.map((one) => delta({ tool_calls: [one] })), '[DONE]']);
    expect(relayed.calls).toEqual(calls);
    expect(relayed.atOnce.join('')).not.toContain('tool_calls');
    expect(relayed.reply.finishReason).toBe('tool_calls');
  });

  const web = { tool_calls: [piece(0, 'a', 'web', '{"url":1}')] };
  it.each([
    ['as a message in a stream', [{ choices: [{ message: web }] }]],
    ['in a second choice', [{ choices: [{ delta: {} }, { index: 1, delta: web }] }]],
    ['after an error', [{ error: 'x' }, delta(web)]],
  ])('lets no unlisted call through %s', (_, events) => {
    expect(JSON.stringify(relay([...events, '[DONE]']).out)).not.toContain('web');
  });

  it('passes text and unknown fields at once, also beside a call or over several lines', () => {
    const events = [
      { ...delta({ content: 'a', extra: 1 }), vendor: 2 },
      { choices: [], progress: 5 },
    ];
    const { out, atOnce, reply } = relay([
      ...events.map((event) => JSON.stringify(event, null, 1)),
      delta({ content: 'b', reasoning_content: 'hm', ...web }, 'tool_calls'),
    ]);
    expect(out.slice(0, 2)).toEqual(events);
    expect(atOnce[2]).toContain('"content":"b"');
    expect(reply).toMatchObject({ text: 'ab', reasoning: 'hm', toolCalls: [{ name: 'web', listed: false }] });
  });

  it('reads the usage, and passes it on only if the agent asked', () => {
    const usage = { prompt_tokens: 7, completion_tokens: 2 };
    const events = [delta({ content: 'a' }, 'stop'), { choices: [], usage }, '[DONE]'];
    expect(relay(events).reply.usage).toEqual({ promptTokens: 7, completionTokens: 2 });
    expect(relay(events).out.filter((event) => event.usage)).toEqual([]);
    expect(relay(events, true).out.at(-1)).toEqual({ choices: [], usage });
  });

  it('renames an unlisted call in a whole reply', () => {
    const body = { vendor: 1, choices: [{ message: { content: 'a', ...web }, finish_reason: 'tool_calls' }] };
    expect(JSON.parse(new ChatReader(POLICY, false).whole(JSON.stringify(body)))).toMatchObject({
      vendor: 1,
      choices: [{ message: { content: 'a', tool_calls: [{ function: { name: UNLISTED_TOOL, arguments: '{}' } }] } }],
    });
  });
});
