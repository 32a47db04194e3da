import { describe, expect, it } from 'vitest';
import type { Policy, WireRequest } from '../../src/gateway/wire.js';
import { type WireSupport, wiresFor } from '../../src/gateway/wires.js';

const POLICY: Policy = { model: 'pinned', tools: ['shell', 'patch', 'lookup'] };
const PINS = { reasoning: 'high', pins: { temperature: 0, seed: 7 } };

const fn = (name: string): object => ({ type: 'function', name, parameters: { type: 'object' } });
const patch = { type: 'custom', name: 'patch', format: { type: 'grammar', syntax: 'lark', definition: 'start: "x"' } };
const TOOLS = [
  fn('shell'),
  fn('browse'),
  patch,
  { type: 'web_search' },
  { type: 'namespace', name: 'crm', tools: [fn('lookup'), fn('erase')] },
  { type: 'namespace', name: 'agents', tools: [fn('spawn')] },
];
const said = (role: string, text: string): object => ({
  type: 'message',
  role,
  content: [{ type: role === 'assistant' ? 'output_text' : 'input_text', text }],
});

function rewrite(mode: WireSupport, body: object, policy: Partial<Policy> = {}): WireRequest {
  return wiresFor({ responses: mode })['/v1/responses']!(
    { model: 'asked', input: 'Hi', ...body },
    { ...POLICY, ...policy },
  );
}
const sent = (...args: Parameters<typeof rewrite>): Record<string, unknown> => JSON.parse(rewrite(...args).body);

describe.each(['native', 'translate'] as const)('a request, %s', (mode) => {
  it('reports every tool offered, and those stripped', () => {
    const { offeredTools, strippedTools, body } = rewrite(mode, { tools: TOOLS });
    expect(offeredTools).toEqual(['shell', 'browse', 'patch', 'web_search', 'lookup', 'erase', 'spawn']);
    expect(strippedTools).toEqual(['browse', 'web_search', 'erase', 'spawn']);
    for (const name of strippedTools) expect(body).not.toContain(name);
  });

  it('strips tools that an input item brings', () => {
    const input = [{ type: 'additional_tools', tools: [fn('shell'), fn('browse')] }, said('user', 'Hi')];
    const { strippedTools, body } = rewrite(mode, { input });
    expect(strippedTools).toEqual(['browse']);
    expect(body).toContain('shell');
    expect(body).not.toContain('browse');
  });

  it('forces no unlisted tool, and leaves no choice where no tool is left', () => {
    const forced = (name: string): unknown => sent(mode, { tools: TOOLS, tool_choice: fn(name) }).tool_choice;
    expect(JSON.stringify(forced('shell'))).toContain('shell');
    expect(forced('browse')).toBeUndefined();
    const bare = sent(mode, { tools: TOOLS, tool_choice: 'auto', parallel_tool_calls: true }, { tools: [] });
    expect(Object.keys(bare).filter((key) => key.includes('tool'))).toEqual([]);
  });

  it('gives the same feedback whatever the call ids', () => {
    const feedback = (call_id: string): string => {
      const call = { type: 'function_call', call_id, name: 'shell', arguments: '{}' };
      const input = [said('user', 'Hi'), call, { type: 'function_call_output', call_id, output: 'no' }];
      return rewrite(mode, { input }).feedback;
    };
    expect([feedback('a'), feedback('b')]).toEqual(['["no"]', '["no"]']);
  });

  it('refuses a body of another shape', () => {
    expect(() => rewrite(mode, { input: undefined, messages: [] })).toThrow();
    expect(() => rewrite(mode, { tools: { type: 'function' } })).toThrow();
  });
});

describe('a native request', () => {
  it('keeps unknown fields, and pins the policy', () => {
    const input = [{ ...said('user', 'Hi'), phase: 'new' }];
    const asked = { input, store: false, novel: { a: 1 }, temperature: 1, reasoning: { effort: 'low', summary: 'x' } };
    expect(rewrite('native', asked).path).toBe('/responses');
    expect(sent('native', asked)).toEqual({ ...asked, model: 'pinned' });
    expect(sent('native', asked, PINS)).toEqual({
      ...asked,
      model: 'pinned',
      temperature: 0,
      seed: 7,
      reasoning: { effort: 'high', summary: 'x' },
    });
  });

  it('keeps listed tools as they are, and all of them with no list', () => {
    const crm = { type: 'namespace', name: 'crm', tools: [fn('lookup')] };
    expect(sent('native', { tools: TOOLS }).tools).toEqual([fn('shell'), patch, crm]);
    expect(sent('native', { tools: TOOLS }, { tools: null }).tools).toEqual(TOOLS);
  });
});

describe('a translated request', () => {
  it('takes over the settings that chat completions have, and pins the policy', () => {
    const asked = { stream: true, store: false, max_output_tokens: 9, top_p: 0.5, reasoning: { effort: 'low' } };
    expect(rewrite('translate', asked).path).toBe('/chat/completions');
    expect(sent('translate', asked)).toEqual({
      model: 'pinned',
      messages: [{ role: 'user', content: 'Hi' }],
      stream: true,
      stream_options: { include_usage: true },
      max_tokens: 9,
      top_p: 0.5,
      reasoning_effort: 'low',
    });
    expect(sent('translate', asked, PINS)).toMatchObject({ reasoning_effort: 'high', temperature: 0, seed: 7 });
  });

  it('has one system message, at the start, and roles that alternate', () => {
    const input = [
      ...[said('developer', 'B'), said('system', 'C'), said('user', 'D'), { role: 'user', content: 'E' }],
      ...[said('assistant', 'F'), said('developer', 'G'), said('user', 'H')],
    ];
    expect(sent('translate', { instructions: 'A', input }).messages).toEqual([
      { role: 'system', content: 'A\n\nB\n\nC' },
      { role: 'user', content: 'D\n\nE' },
      { role: 'assistant', content: 'F' },
      { role: 'user', content: 'G\n\nH' },
    ]);
  });

  it('makes one message of a reply, and drops the reasoning of one that was cut', () => {
    const thought = (text: string): object => ({ type: 'reasoning', summary: [{ type: 'summary_text', text }] });
    const input = [
      ...[said('user', 'Go'), thought('Hm'), said('assistant', 'Looking')],
      { type: 'function_call', call_id: 'a', name: 'shell', arguments: '{"cmd":"ls"}' },
      { type: 'custom_tool_call', call_id: 'b', name: 'patch', input: '*** Begin' },
      { type: 'function_call_output', call_id: 'a', output: 'x.js' },
      { type: 'custom_tool_call_output', call_id: 'b', output: [{ type: 'input_text', text: 'Done' }] },
      thought('Cut'),
    ];
    expect(sent('translate', { input }).messages).toEqual([
      { role: 'user', content: 'Go' },
      {
        role: 'assistant',
        content: 'Looking',
        reasoning_content: 'Hm',
        tool_calls: [
          { id: 'a', type: 'function', function: { name: 'shell', arguments: '{"cmd":"ls"}' } },
          { id: 'b', type: 'function', function: { name: 'patch', arguments: '{"input":"*** Begin"}' } },
        ],
      },
      { role: 'tool', tool_call_id: 'a', content: 'x.js' },
      { role: 'tool', tool_call_id: 'b', content: 'Done' },
    ]);
  });

  it('offers only functions, and reports a hosted tool as stripped even if it is listed', () => {
    const tools = [patch, { type: 'web_search' }];
    const input = { type: 'string', description: expect.stringContaining('start: "x"') };
    expect(rewrite('translate', { tools }, { tools: null }).strippedTools).toEqual(['web_search']);
    expect(sent('translate', { tools }, { tools: null }).tools).toMatchObject([
      { type: 'function', function: { name: 'patch', parameters: { properties: { input } } } },
    ]);
  });

  it('carries an image and a JSON schema over', () => {
    const url = 'data:image/png;base64,AA==';
    const input = [{ role: 'user', content: [{ type: 'input_image', image_url: url }] }];
    const text = { format: { type: 'json_schema', name: 'answer', schema: {} } };
    expect(sent('translate', { input, text })).toMatchObject({
      messages: [{ content: [{ type: 'text' }, { type: 'image_url', image_url: { url } }] }],
      response_format: { type: 'json_schema', json_schema: { name: 'answer', schema: {} } },
    });
  });

  it('refuses to go on from a stored response', () => {
    expect(() => rewrite('translate', { previous_response_id: 'resp_1' })).toThrow(/whole conversation/);
  });
});
