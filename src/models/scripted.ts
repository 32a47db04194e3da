// A model server that follows a script. Everything else in a trial against it is real.
import { once } from 'node:events';
import http, { type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import { MiB } from '../common/units.js';
import { readBody, sendJson } from './http.js';

export const SCRIPTED_MODEL = 'scripted-model';

export interface ScriptedCall {
  tool: string;
  args: object | string;
}

export interface ScriptedReply {
  text?: string;
  reasoning?: string;
  calls?: ScriptedCall[];
  /** Time before the first token. */
  delayMs?: number;
  /** An HTTP error. With status 200, an error inside the stream. */
  error?: { status: number; message: string };
  /** After any text, drop the connection, end with no finish marker, or fall silent. */
  breakOff?: 'reset' | 'end' | 'hang';
}

const requestSchema = z.looseObject({
  model: z.string().default(SCRIPTED_MODEL),
  messages: z.array(z.looseObject({ role: z.string(), content: z.unknown().optional() })),
  tools: z.array(z.unknown()).default([]),
  stream: z.boolean().default(false),
});
export type ScriptedRequest = z.output<typeof requestSchema>;
export type Script = (request: ScriptedRequest) => ScriptedReply;

export interface ScriptedModel {
  url: string;
  close(): Promise<void>;
}

/**
 * Plays `steps` in order, and then repeats the last. The place in the script follows from the conversation, so any
 * number of trials can share it. A request with no tools is a warm-up or a side call, and gets a short answer.
 */
export function inOrder(steps: readonly ScriptedReply[]): Script {
  return ({ messages, tools }) => {
    const turn = messages.filter(({ role }) => role === 'assistant').length;
    return (tools.length > 0 ? steps[Math.min(turn, steps.length - 1)] : undefined) ?? { text: 'Ready.' };
  };
}

async function answer(request: ScriptedRequest, step: ScriptedReply, response: ServerResponse): Promise<void> {
  if (step.delayMs) await sleep(step.delayMs, undefined, { ref: false });
  const error = step.error && { error: { message: step.error.message } };
  if (error && step.error && (step.error.status !== 200 || !request.stream))
    return sendJson(response, step.error.status, error);

  const calls = (step.calls ?? []).map(({ tool, args }, index) => ({
    index,
    id: `call_${request.messages.length}_${index}`,
    type: 'function',
    function: { name: tool, arguments: typeof args === 'string' ? args : JSON.stringify(args) },
  }));
  const tokensIn = (value: unknown): number => Math.ceil(JSON.stringify(value).length / 4);
  const [prompt_tokens, completion_tokens] = [tokensIn([request.messages, request.tools]), tokensIn(step)];
  const usage = { prompt_tokens, completion_tokens, total_tokens: prompt_tokens + completion_tokens };
  const finish_reason = calls.length > 0 ? 'tool_calls' : 'stop';
  const envelope = { id: `scripted-${request.messages.length}`, created: 0, model: request.model };
  if (!request.stream) {
    const message = { role: 'assistant', content: step.text ?? '', ...(calls.length > 0 && { tool_calls: calls }) };
    return sendJson(response, 200, {
      ...envelope,
      object: 'chat.completion',
      choices: [{ index: 0, message, finish_reason }],
      usage,
    });
  }

  const emit = (value: object): void => void response.write(`data: ${JSON.stringify(value)}\n\n`);
  const chunk = (fields: object): void => emit({ ...envelope, object: 'chat.completion.chunk', ...fields });
  const delta = (fields: object, reason: string | null = null): void =>
    chunk({ choices: [{ index: 0, delta: fields, finish_reason: reason }] });
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  delta({ role: 'assistant', content: '' });
  if (step.reasoning) delta({ reasoning_content: step.reasoning });
  for (const [content] of (step.text ?? '').matchAll(/[^]{1,64}/gu)) delta({ content });
  if (error) emit(error);
  if (step.breakOff === 'hang') return;
  if (step.breakOff === 'reset') return response.socket?.destroySoon();
  if (error || step.breakOff === 'end') return void response.end();
  for (const call of calls) delta({ tool_calls: [call] });
  delta({}, finish_reason);
  chunk({ choices: [], usage });
  response.end('data: [DONE]\n\n');
}

/** Serves chat completions on a port of the loopback, by default a free one. It lists `names`, and answers to any. */
export async function startScriptedModel(
  script: Script,
  port: number = 0,
  names: readonly string[] = [SCRIPTED_MODEL],
): Promise<ScriptedModel> {
  const server = http.createServer((request, response) => {
    const serve = async (): Promise<void> => {
      if (request.url === '/v1/models') {
        const data = names.map((id) => ({ id, object: 'model', owned_by: 'trialbox-scripted' }));
        return sendJson(response, 200, { data });
      }
      if (request.url !== '/v1/chat/completions') return void response.writeHead(404).end();
      const body = requestSchema.parse(JSON.parse(await readBody(request, 16 * MiB)));
      await answer(body, script(body), response);
    };
    serve().catch(() => (response.headersSent ? response.destroy() : response.writeHead(400).end()));
  });
  await once(server.listen(port, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`,
    close: async () => {
      server.close().closeAllConnections();
      await once(server, 'close');
    },
  };
}
