// A small agent loop. It takes its tools as arguments and its prompt on stdin, and prints one event a line.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import http from 'node:http';
import { homedir } from 'node:os';
import path from 'node:path';
import { text as readAll } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { createParser } from 'eventsource-parser';
import { BUILTIN_TOOLS, type ToolResult, killCommands } from './builtin-tools.js';

const SYSTEM_PROMPT = `You are a software engineer working in the repository at /workspace, with no network.
Read the relevant code and docs first, make the smallest change that does the job, and run the tests.
When you are done, reply with a short, truthful summary and no tool call.`;
const RETRY_DELAYS_MS = [250, 1000, 4000];
const LONGEST_RETRY_AFTER_MS = 120_000;
const SESSION_FILE = path.join(homedir(), '.builtin-session.json');

interface ToolCall {
  id: string;
  type: 'function';
  function: { name: string; arguments: string };
}

interface Reply {
  content: string;
  reasoning: string;
  calls: ToolCall[];
}

// The gateway has checked each chunk, and sends every tool call whole.
interface Chunk {
  error?: unknown;
  choices?: {
    delta?: { content?: string; reasoning_content?: string; reasoning?: string; tool_calls?: ToolCall[] };
    finish_reason?: string | null;
  }[];
}

class RefusedError extends Error {}

class BusyError extends Error {
  constructor(
    message: string,
    readonly retryAfterMs: number,
  ) {
    super(message);
  }
}

const emit = (event: object): void => console.log(JSON.stringify(event));
const tools = Object.entries(BUILTIN_TOOLS).filter(([name]) => process.argv.slice(2).includes(name));
const toolDefinitions = tools.map(([name, { description, parameters }]) => {
  const properties = Object.entries(parameters).map(([key, about]) => [key, { type: 'string', description: about }]);
  const schema = {
    type: 'object',
    properties: Object.fromEntries(properties) as object,
    required: Object.keys(parameters),
  };
  return { type: 'function', function: { name, description, parameters: schema } };
});

async function askOnce(messages: object[]): Promise<Reply> {
  const body = JSON.stringify({ model: process.env.OPENAI_MODEL, messages, tools: toolDefinitions, stream: true });
  const response = await new Promise<http.IncomingMessage>((resolve, reject) => {
    const options = { method: 'POST', headers: { 'content-type': 'application/json' } };
    http.request(`${process.env.OPENAI_BASE_URL}/chat/completions`, options, resolve).on('error', reject).end(body);
  });
  const status = response.statusCode ?? 0;
  if (status !== 200) {
    const message = `HTTP ${status}: ${await readAll(response)}`;
    const retryAfterMs = Math.min(Number(response.headers['retry-after']) * 1000 || 0, LONGEST_RETRY_AFTER_MS);
    throw status >= 500 || status === 429 ? new BusyError(message, retryAfterMs) : new RefusedError(message);
  }
  const reply: Reply = { content: '', reasoning: '', calls: [] };
  let finish = '';
  const parser = createParser({
    onEvent: ({ data }) => {
      const chunk = (data === '[DONE]' ? {} : JSON.parse(data)) as Chunk;
      if (chunk.error) throw new Error(JSON.stringify(chunk.error));
      const { delta, finish_reason } = chunk.choices?.[0] ?? {};
      reply.content += delta?.content ?? '';
      reply.reasoning += delta?.reasoning_content ?? delta?.reasoning ?? '';
      reply.calls.push(
        ...(delta?.tool_calls ?? []).map(({ id, type, function: call }) => ({ id, type, function: call })),
      );
      finish ||= finish_reason ?? '';
    },
  });
  for await (const piece of response.setEncoding('utf8')) parser.feed(piece as string);
  if (finish === '') throw new Error('the reply was cut short');
  // Some servers file a closing answer as reasoning.
  const said = reply.content + (finish === 'stop' ? reply.reasoning : '');
  if (said.trim() === '' && reply.calls.length === 0) throw new Error('the reply was empty');
  return reply;
}

async function ask(messages: object[]): Promise<Reply> {
  for (const delay of RETRY_DELAYS_MS) {
    try {
      return await askOnce(messages);
    } catch (error) {
      if (error instanceof RefusedError) throw error;
      emit({ type: 'notice', text: `Retrying: ${(error as Error).message}` });
      await sleep(Math.max(delay, error instanceof BusyError ? error.retryAfterMs : 0));
    }
  }
  return askOnce(messages);
}

async function callTool({ name, arguments: json }: ToolCall['function']): Promise<ToolResult> {
  const tool = tools.find(([known]) => known === name)?.[1];
  try {
    if (tool === undefined) throw new Error(`No such tool. Use ${tools.map(([known]) => known).join(', ')}.`);
    const args = JSON.parse(json) as Record<string, string>;
    const missing = Object.keys(tool.parameters).filter((key) => typeof args[key] !== 'string');
    if (missing.length > 0) throw new Error(`Give ${missing.join(' and ')} as text.`);
    return await tool.run(args);
  } catch (error) {
    return { output: (error as Error).message, isError: true };
  }
}

function saveSession(messages: object[]): void {
  try {
    writeFileSync(SESSION_FILE, JSON.stringify(messages));
  } catch (error) {
    emit({ type: 'notice', text: `The session was not saved: ${(error as Error).message}` });
  }
}

async function work(prompt: string): Promise<string> {
  const earlier = existsSync(SESSION_FILE)
    ? (JSON.parse(readFileSync(SESSION_FILE, 'utf8')) as object[])
    : [{ role: 'system', content: SYSTEM_PROMPT }];
  const messages: object[] = [...earlier, { role: 'user', content: prompt }];
  for (;;) {
    const { content, reasoning, calls } = await ask(messages);
    if (reasoning !== '') emit({ type: 'reasoning', text: reasoning });
    if (content !== '') emit({ type: 'message', text: content });
    if (calls.length === 0) {
      saveSession([...messages, { role: 'assistant', content }]);
      return content;
    }
    messages.push({ role: 'assistant', content, tool_calls: calls });
    for (const call of calls) {
      emit({ type: 'tool_call', id: call.id, name: call.function.name, input: call.function.arguments });
      const result = await callTool(call.function);
      emit({ type: 'tool_result', id: call.id, ...result });
      messages.push({ role: 'tool', tool_call_id: call.id, content: result.output });
    }
  }
}

process.once('SIGTERM', () => {
  killCommands();
  process.kill(process.pid, 'SIGTERM');
});

try {
  emit({ type: 'finished', text: await work(await readAll(process.stdin)) });
} catch (error) {
  emit({ type: 'error', text: (error as Error).message });
  process.exitCode = 1;
}
