// What the real CLIs printed against a scripted server. index.json says what really happened.
import { readFileSync, readdirSync } from 'node:fs';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { z } from 'zod';
import { resolveAgent } from '../../src/agents/agents.js';
import { type AgentEvent, agentEventSchema } from '../../src/agents/events.js';
import { OutputReader } from '../../src/agents/output.js';
import { MiB } from '../../src/common/units.js';

const DIR = new URL('../fixtures/agent-streams/', import.meta.url);
const recordingSchema = z.object({
  file: z.string(),
  agent: z.string().transform((agent) => (agent === 'qwen' ? 'qwen-code' : agent)),
  version: z.string(),
  case: z.string(),
  outcome: z.string(),
  toolCallsInStream: z.number(),
});
const recordings = z
  .object({ streams: z.array(recordingSchema) })
  .parse(JSON.parse(readFileSync(new URL('index.json', DIR), 'utf8'))).streams;

const ANSWER = 'Fixed add.js; the test passes.';
const OVERFLOW = /maximum context length is 65536/;
const ERRORS: Record<string, RegExp | undefined> = {
  'qwen-provider-500.jsonl': /^\[API Error: 500 mock error 500\]$/,
  'qwen-context-overflow.jsonl': OVERFLOW,
  'qwen-stream-cut.jsonl': /other side closed/,
  'qwen-loop.jsonl': /^Loop detection halted the run/,
  'opencode-provider-500.jsonl': /^mock error 500$/,
  'opencode-context-overflow.jsonl': OVERFLOW,
  'opencode-stream-cut.jsonl': /^Connection reset by server$/,
  'codex-provider-500.jsonl': /^We’re currently experiencing high demand/,
  'codex-context-overflow.jsonl': /^Codex ran out of room/,
  'codex-stream-cut.jsonl': /^stream disconnected before completion/,
};

interface Reading {
  events: AgentEvent[];
  summary: string;
}

function read(kind: string, chunks: Buffer[]): Reading {
  const reader = new OutputReader(resolveAgent(kind, {}).kind, MiB);
  return { events: [...chunks, null].flatMap((chunk) => reader.read(chunk)), summary: reader.summary };
}

const bytesOf = (file: string): Buffer => readFileSync(new URL(file, DIR));
const readFile = (file: string): Reading =>
  read(recordings.find((recording) => recording.file === file)?.agent ?? '', [bytesOf(file)]);
const readLines = (kind: string, ...lines: object[]): Reading =>
  read(kind, [Buffer.from(lines.map((line) => JSON.stringify(line)).join('\n'))]);
const only = <Type extends AgentEvent['type']>(
  type: Type,
  events: AgentEvent[],
): Extract<AgentEvent, { type: Type }>[] =>
  events.filter((event): event is Extract<AgentEvent, { type: Type }> => event.type === type);

it('covers all 23 recordings', () => {
  const files = readdirSync(DIR).filter((file) => file.endsWith('.jsonl'));
  expect(recordings.map(({ file }) => file).sort()).toEqual(files.sort());
  expect(files).toHaveLength(23);
});

describe.each(recordings)('$file', ({ file, agent, version, outcome, toolCallsInStream }) => {
  it('comes from the pinned release, and starts once', () => {
    const { events } = readFile(file);
    expect(resolveAgent(agent, {}).version).toBe(version);
    expect(z.array(agentEventSchema).parse(events)).toEqual(events);
    expect(events[0]).toEqual({ type: 'started', version: agent === 'qwen-code' ? version : null });
    expect(only('started', events)).toHaveLength(1);
  });

  it(`shows ${toolCallsInStream} tool calls, each with its result`, () => {
    const { events } = readFile(file);
    const ids = only('tool_call', events).map(({ id }) => id);
    expect(new Set(ids).size).toBe(toolCallsInStream);
    expect(only('tool_result', events).map(({ id }) => id)).toEqual(ids);
  });

  it(`ends as "${outcome}"`, () => {
    const { events, summary } = readFile(file);
    const closing = { completed: ANSWER, 'empty-reply': '' }[outcome];
    if (closing !== undefined) {
      expect(only('finished', events)).toEqual([{ type: 'finished', text: closing }]);
      expect(events.at(-1)?.type).toBe('finished');
      expect(summary).toBe(closing);
    } else {
      expect(only('finished', events)).toEqual([]);
      // At its turn limit, Qwen Code just stops printing.
      const last =
        outcome === 'turn-limit'
          ? { type: 'tool_result' }
          : { type: 'error', text: expect.stringMatching(ERRORS[file] ?? /^$/) };
      expect(events.at(-1)).toMatchObject(last);
    }
  });

  it('reads the same however the output is split', () => {
    const bytes = bytesOf(file);
    const whole = readFile(file);
    const property = fc.property(fc.array(fc.nat(bytes.length), { maxLength: 40 }), (cuts) => {
      const edges = [0, ...cuts.sort((a, b) => a - b)];
      const chunks = edges.map((start, place) => bytes.subarray(start, edges[place + 1]));
      expect(read(agent, chunks)).toEqual(whole);
    });
    fc.assert(property, { seed: 23, numRuns: 20 });
  });
});

describe('the same work', () => {
  it.each([
    ['qwen-success.jsonl', ['read_file', 'edit', 'run_shell_command']],
    ['opencode-success.jsonl', ['bash', 'edit', 'bash']],
    ['codex-success.jsonl', ['exec_command', 'apply_patch', 'exec_command']],
  ])('gives the same events in %s', (file, tools) => {
    const { events } = readFile(file);
    const [first, second, third] = tools.map((name) => ({ type: 'tool_call', name }));
    expect(events.filter(({ type }) => type !== 'notice')).toMatchObject([
      { type: 'started' },
      { type: 'reasoning', text: 'I should read it first.' },
      { type: 'message', text: 'Let me look at the file.' },
      first,
      { type: 'tool_result', isError: false, output: 'exports.add = (a, b) => a - b;\n' },
      { ...second, input: expect.stringContaining('/workspace/add.js') },
      { type: 'tool_result', isError: false },
      { ...third, input: expect.stringContaining('node test.js') },
      { type: 'tool_result', isError: false, output: expect.stringMatching(/^ok\n?$/) },
      { type: 'message', text: ANSWER },
      { type: 'finished', text: ANSWER },
    ]);
  });

  it.each([
    ['qwen-forbidden-tool.jsonl', ['agent', 'glob', 'made_up_tool']],
    ['opencode-forbidden-tool.jsonl', ['task', 'glob', 'made_up_tool']],
  ])('shows refused calls as errors in %s', (file, tools) => {
    const { events } = readFile(file);
    expect(only('tool_call', events).map(({ name }) => name)).toEqual(tools);
    expect(only('tool_result', events).map(({ isError }) => isError)).toEqual([true, true, true]);
  });
});

describe('OpenCode', () => {
  const start = { type: 'step_start' };
  const finish = (reason: string): object => ({ type: 'step_finish', part: { reason } });
  const text = (words: string): object => ({ type: 'text', part: { text: words } });
  const failedCommand = {
    type: 'tool_use',
    part: { tool: 'bash', callID: 'c', state: { status: 'completed', output: 'no', metadata: { exit: 1 } } },
  };

  it('takes neither a compaction nor its own prompt for an answer', () => {
    const { events } = readFile('opencode-overflow-recovered.jsonl');
    expect(only('error', events)).toHaveLength(1);
    expect(only('notice', events)[0]?.text).toBe('Side reply.');
    expect(only('message', events)).toEqual([{ type: 'message', text: ANSWER }]);
  });

  it('takes an answer back when it turns out to have been a compaction', () => {
    const goOn = { type: 'text', part: { text: 'Continue', synthetic: true } };
    const { events, summary } = readLines('opencode', start, text('So far: ...'), finish('stop'), goOn);
    expect(events.slice(-3).map(({ type }) => type)).toEqual(['finished', 'message', 'notice']);
    expect(summary).toBe('');
  });

  it('is not done after a step that called a tool, or that has no known ending', () => {
    const { events } = readLines('opencode', start, failedCommand, finish('stop'), start, text('I'), finish('unknown'));
    expect(only('finished', events)).toEqual([]);
    expect(only('tool_result', events)).toMatchObject([{ isError: true, output: 'no' }]);
  });

  it('gives no summary from words that came before the last step', () => {
    const lines = [start, text('Let me look.'), failedCommand, finish('tool-calls'), start, finish('stop')];
    expect(readLines('opencode', ...lines).summary).toBe('');
  });
});

describe('Codex', () => {
  const message = (text: string): object => ({ type: 'item.completed', item: { type: 'agent_message', text } });
  const command = (type: string, status: string): object => ({
    type,
    item: { id: 'c', type: 'command_execution', command: 'make', aggregated_output: '', status },
  });
  const done = { type: 'turn.completed' };

  it('takes a retry for a notice', () => {
    const { events } = readFile('codex-cut-recovered.jsonl');
    expect(only('error', events)).toEqual([]);
    expect(only('notice', events).at(-1)?.text).toMatch(/^Reconnecting/);
  });

  it('keeps its answer when a command ends after it', () => {
    const lines = [command('item.started', 'in_progress'), message('Done.'), command('item.completed', 'failed'), done];
    const { events, summary } = readLines('codex', ...lines);
    expect(events.map(({ type }) => type)).toEqual(['tool_call', 'message', 'tool_result', 'finished']);
    expect(events[2]).toMatchObject({ isError: true });
    expect(summary).toBe('Done.');
  });

  it('gives no summary from words that came before the last call', () => {
    expect(readLines('codex', message('Let me look.'), command('item.completed', 'completed'), done).summary).toBe('');
  });
});
