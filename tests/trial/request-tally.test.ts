import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { breaksPrefix, requestsSchema } from '../../src/bundle/requests-schema.js';
import { RequestTally } from '../../src/trial/request-tally.js';

const TOOLS = [
  { type: 'function', function: { name: 'edit', parameters: { required: ['file_path'] } } },
  { type: 'function', name: 'exec_command', parameters: { required: ['cmd'] } },
  { type: 'custom', name: 'apply_patch' },
];
const REPLY = {
  ...{ durationMs: 100, firstTokenMs: null, text: '', toolCalls: [], usage: null },
  ...{ finishReason: 'stop', fault: null, cancelled: false },
};

/** Each turn's `messages` are one letter each. */
function tallyOf(turns, fixFiles = []) {
  const tally = new RequestTally();
  for (const [n, { messages = 'su', tools = TOOLS, ...reply }] of turns.entries()) {
    tally.add({ type: 'settings', id: String(n), settings: { tools } });
    tally.add({ type: 'request', n, settings: String(n), keep: 0, messages: [...messages] });
    tally.add({ type: 'response', n, ...REPLY, ...reply });
  }
  return tally.total(fixFiles);
}
const calls = (name, args) => ({
  toolCalls: [{ name, arguments: typeof args === 'string' ? args : JSON.stringify(args) }],
});

describe('a conversation', () => {
  const title = { messages: 'xy', tools: [] };
  test.each([
    ['that grows, with titles and a retry', [title, 'su', 'suat', title, 'suat', 'suatbv'], [2, 0, 0, false]],
    ['with a reminder at its end', ['sur', 'suatr', 'suatbvr'], [2, 0, 0, false]],
    ['with the time in its first message', ['1u', '2uat', '3uatbv'], [2, 2, 0, true]],
    ['whose tools change order', ['su', { messages: 'suat', tools: TOOLS.toReversed() }, 'suatbv'], [2, 2, 0, true]],
    ['that is compacted', ['su', 'suat', 'suatbv', 'sc', 'scdw'], [4, 0, 1, false]],
  ])('%s', (_, turns, expected) => {
    const total = tallyOf(turns.map((turn) => (typeof turn === 'string' ? { messages: turn } : turn)));
    expect([total.followUps, total.prefixBreaks, total.compactions, breaksPrefix(total)]).toEqual(expected);
  });
});

test("a reply's time is split by the server's figure, or else at its first token", () => {
  const usage = { promptTokens: 100, completionTokens: 5 };
  expect(
    tallyOf([{ readingMs: 30, firstTokenMs: 50, usage, cachedTokens: 80 }, { firstTokenMs: 10, usage }, {}]),
  ).toMatchObject({
    ...{ readingMs: 40, generatingMs: 160, cached: { tokens: 80, of: 100 }, fullestTokens: 105 },
  });
});

test('calls are sorted by what they set out to do', () => {
  const turns = [
    calls('edit', { file_path: '/workspace/src/a.c' }),
    calls('edit', { file_path: '/home/user/a.c' }),
    calls('exec_command', { cmd: "sed -i 's/a b/c/' ./src/a.c && sed -n 1p b.c" }),
    calls('exec_command', { cmd: "apply_patch <<'E'\n*** Update File: b.c\nE" }),
    calls('apply_patch', '*** Begin Patch\n*** Add File: c.c\n'),
    calls('edit', '{"file_path": "src/a.c'),
    calls('edit', { path: 'src/a.c' }),
    ...Array(3).fill(calls('glob', {})),
  ];
  expect(tallyOf(turns, ['src/a.c'])).toMatchObject({
    ...{ edits: { inside: 4, ofFix: 2, outside: 1 }, malformedCalls: 2, unknownCalls: 3, repeats: 3, last: 'calls' },
  });
});

test.each([
  [{ text: 'edit("/workspace/inflection.py", "?[a-z]", "?[a-zà-ÿ]")' }, 'call_as_text'],
  [{ text: 'I could not edit(sic) it.\nprint("no")' }, 'answer'],
  [{ finishReason: 'length' }, 'cut_off'],
  // SmolLM2-135M wrote the first two.
  [{ finishReason: 'length', text: '/workspace/1/1/1/1/1/1/1/1/1/1/1/1/1/1/1/1/1/1/1/1/1/1/1' }, 'repeating'],
  [{ finishReason: 'length', text: '42\n102203590\n102203590\n102203590\n102203590\n10220' }, 'repeating'],
  [{ cancelled: true, text: '', reasoning: 'Wait, let me check that again. '.repeat(20) }, 'repeating'],
  [{ finishReason: 'length', text: `The results of the tests that I ran are these.\n${'='.repeat(30)}` }, 'cut_off'],
  [{ fault: { kind: 'empty' } }, 'empty'],
])('%j stays the last reply after a title', (reply, last) => {
  expect(tallyOf([reply, { tools: [], text: 'A title' }]).last).toBe(last);
});

test('whatever an agent and a server send, the total can be stored', () => {
  const figure = fc.double({ min: 0, max: 1e300, noNaN: true });
  const turn = fc.record({
    messages: fc.string({ maxLength: 4 }),
    tools: fc.oneof(fc.constant(TOOLS), fc.jsonValue()),
    toolCalls: fc.array(fc.record({ name: fc.constantFrom('edit', 'exec_command'), arguments: fc.json() })),
    usage: fc.record({ promptTokens: fc.nat(), completionTokens: fc.nat() }),
    ...{ cachedTokens: figure, readingMs: figure },
  });
  const isStorable = (turns) => requestsSchema.safeParse(tallyOf(turns)).success;
  fc.assert(fc.property(fc.array(turn, { maxLength: 4 }), isStorable), { seed: 1, numRuns: 50 });
});
