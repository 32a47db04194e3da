import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { type CheckedExchange, checkExchanges } from '../../src/models/reply-checks.js';
import { NO_FACTS, type ServerFacts } from '../../src/models/server-facts.js';

const ORDINARY: CheckedExchange = {
  requestChars: 400,
  promptTokens: 100,
  reportedModel: 'coder',
  text: '',
  reasoning: '',
  toolCalls: 0,
  offeredTools: 4,
};

function codesOf(exchanges: Partial<CheckedExchange>[], facts: Partial<ServerFacts> = {}): string[] {
  const whole = exchanges.map((exchange) => ({ ...ORDINARY, ...exchange }));
  return checkExchanges(whole, { ...NO_FACTS, ...facts }).map(({ code }) => code);
}

/** From `characters:tokens` pairs. */
function prompts(pairs: string): Partial<CheckedExchange>[] {
  return pairs.split(' ').map((pair) => {
    const [requestChars, promptTokens] = pair.split(':').map(Number);
    return { requestChars, promptTokens };
  });
}

describe('context_truncated', () => {
  it.each([
    ['a collapse', '28000:7000 31600:2050'],
    ['a plateau', '14000:3500 17000:4090 21000:4050 26000:4080'],
    ['a prompt that was cut from the start', '60000:2050 64000:2050 69000:2050'],
  ])('is %s', (_, pairs) => expect(codesOf(prompts(pairs))).toEqual(['context_truncated']));

  it('is one request that cannot have fitted', () => {
    expect(codesOf(prompts('60000:2050'), { servedContext: 4096 })).toEqual(['context_truncated']);
  });

  it.each([
    ['compaction', '200000:50000 30000:7500 34000:8500'],
    ['a retry', '30000:7500 30000:7500'],
    ['small made-up counts', '60000:1001 75000:1002 99000:1003 99500:10'],
    ['constant counts on short requests', '900:5000 1500:5000 12000:5000'],
    ['a count of zero', '30000:7500 40000:0'],
  ])('is not %s', (_, pairs) => expect(codesOf(prompts(pairs))).toEqual([]));

  it('is not a side request, nor hidden by one', () => {
    const side = { requestChars: 29_000, promptTokens: 3000, offeredTools: 0 };
    expect(codesOf([...prompts('28000:7000'), side, ...prompts('30000:7500')])).toEqual([]);
    expect(codesOf([...prompts('28000:7000'), side, ...prompts('30000:2050')])).toEqual(['context_truncated']);
  });

  it('is not a template that drops earlier reasoning', () => {
    const first = { requestChars: 12_000, promptTokens: 3000, reasoning: 'x'.repeat(20_000) };
    expect(codesOf([first, ...prompts('33000:8200 33500:3400')])).toEqual([]);
  });

  it('never fires on honest counts, and always once a window has long been full', () => {
    const turns = fc.array(
      fc.record({ chars: fc.integer({ min: 0, max: 30_000 }), density: fc.integer({ min: 1, max: 9 }) }),
    );
    const property = fc.property(turns, fc.integer({ min: 2048, max: 32_768 }), (added, window) => {
      let [requestChars, promptTokens] = [2000, 500];
      const honest = added.map(({ chars, density }) => ({
        requestChars: (requestChars += chars),
        promptTokens: (promptTokens += Math.ceil(chars / density)),
      }));
      expect(codesOf(honest, { servedContext: promptTokens })).toEqual([]);
      const full = [5, 10].map((times) => ({ requestChars: requestChars + window * times, promptTokens: window }));
      const cut = honest.map((turn) => ({ ...turn, promptTokens: Math.min(turn.promptTokens, window) }));
      expect(codesOf([...cut, ...full])).toEqual(['context_truncated']);
    });
    fc.assert(property, { seed: 1 });
  });
});

describe('tool_call_as_text', () => {
  it.each([
    '<tool_call>\n{"name": "bash", "arguments": {"command": "ls"}}\n</tool_call>',
    'Let me look.\n<tool_call>\n<function=bash>\n<parameter=command>\nls\n</parameter>\n</function>\n</tool_call>',
    '<function=bash>\n<parameter=command>ls</parameter></function>',
    '<tool_call>bash\n<arg_key>command</arg_key>',
    '[TOOL_CALLS]bash[ARGS]{"command": "ls"}',
    '[TOOL_CALLS] [{"name": "bash"',
    '<|python_tag|>bash.call(command="ls")',
    '<|channel|>commentary to=functions.bash',
    '```json\n{\n  "name": "bash",\n  "arguments": {"command": "ls"}\n}\n```',
    '{"name": "bash", "parameters": {"command": "ls"}}',
    '{"arguments": {"command": "ls"}, "name": "bash"}',
  ])('is %j', (text) => {
    expect(codesOf([{ text }])).toEqual(['tool_call_as_text']);
    expect(codesOf([{ reasoning: text }])).toEqual(['tool_call_as_text']);
    expect(
      codesOf([
        { text, toolCalls: 1 },
        { text, offeredTools: 0 },
      ]),
    ).toEqual([]);
  });

  it.each([
    'The parser now handles the `<tool_call>` and [TOOL_CALLS] markers.',
    'I changed package.json to {"name": "app", "version": "1.0.0"}.',
    '{"name": "bash", "parameters": {"type": "object", "properties": {}}}',
  ])('is not %j', (text) => expect(codesOf([{ text }])).toEqual([]));
});

it.each([
  ['llama.cpp', '--ctx-size 32768', '--jinja'],
  ['ollama', 'OLLAMA_CONTEXT_LENGTH=32768', 'TEMPLATE'],
  ['vllm', '--max-model-len 32768', '--tool-call-parser'],
  ['lm-studio', '--context-length 32768', 'tool use'],
  ['other', 'at least 32768 tokens', 'tool-call parser'],
] as const)('gives the cures for %s', (kind, ...cures) => {
  const exchanges = prompts('28000:7000 31600:2050').map((sizes) => ({ ...ORDINARY, ...sizes, text: '<tool_call>{' }));
  const messages = checkExchanges(exchanges, { ...NO_FACTS, kind }).map(({ message }) => message);
  expect(messages).toEqual(cures.map((cure) => expect.stringContaining(cure)));
});
