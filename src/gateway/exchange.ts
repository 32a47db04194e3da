import type { Agent, IncomingMessage } from 'node:http';
import { createParser } from 'eventsource-parser';
import { now } from '../common/clock.js';
import { messageOf } from '../common/errors.js';
import { SecretMask } from '../common/secrets.js';
import { clip, parseJson } from '../common/text.js';
import { MiB } from '../common/units.js';
import { isContextOverflow, isMalformedToolCall } from '../models/error-text.js';
import { TooLargeError, readBody, release, send } from '../models/http.js';
import { takePieces } from './pieces.js';
import type { Reply, ReplyReader, WireRequest } from './wire.js';

const LARGEST_REPLY = 8 * MiB;
/** A model's own words are changed only for a key too long to occur by chance. */
const SHORTEST_KEY_IN_REPLIES = 16;

export interface Upstream {
  url: string;
  apiKey: string | undefined;
  connections?: Agent;
}

export const FAULT_KINDS = [
  'unreachable',
  'http',
  'stream_error',
  'cut',
  'empty',
  'overflow',
  'malformed_tool_call',
] as const;

export interface Fault {
  kind: (typeof FAULT_KINDS)[number];
  status: number | null;
  message: string;
}

/** One request to the model, and what became of it. */
export interface Exchange {
  request: WireRequest;
  startedAt: number;
  firstTokenAt: number | null;
  endedAt: number;
  reply: Reply;
  fault: Fault | null;
  /** The agent hung up, or the trial was stopped. That is no fault of the server's. */
  cancelled: boolean;
}

/** Where a streamed reply goes while it is still coming. */
export interface Listener {
  open(): void;
  /** Returns a promise if the reply must wait for its reader. */
  write(text: string, soFar: Reply): Promise<void> | undefined;
}

/** What the agent has yet to get. `status` is null once a stream has been opened. */
export interface Remainder {
  status: number | null;
  body: string;
  retryAfter?: string | undefined;
}

function faultOf(kind: Fault['kind'], status: number | null, message: string): Fault {
  // A rate limit or a refused key may well speak of tokens and limits.
  const isAboutContent = status === null || ![401, 403, 429].includes(status);
  const named = isMalformedToolCall(message) ? 'malformed_tool_call' : isContextOverflow(message) ? 'overflow' : kind;
  return { kind: isAboutContent ? named : kind, status, message: clip(message, 2000) };
}

function judgeReply({ error, finishReason, text, toolCalls }: Reply, broke: string | null): Fault | null {
  if (error !== null) return faultOf('stream_error', null, error);
  if (finishReason === null)
    return { kind: 'cut', status: null, message: broke ?? 'the reply ended with no finish marker' };
  const isEmpty = text.trim() === '' && toolCalls.length === 0;
  return isEmpty ? { kind: 'empty', status: null, message: 'the reply holds no text and no tool call' } : null;
}

const hasBegun = ({ text, reasoning, toolCalls }: Reply): boolean =>
  text !== '' || reasoning !== '' || toolCalls.length > 0;

async function relayStream(
  response: IncomingMessage,
  reader: ReplyReader,
  mask: SecretMask,
  pass: (text: string) => Promise<void> | undefined,
): Promise<void> {
  let ready = '';
  let unparsed = 0;
  const parser = createParser({
    onEvent: ({ data }) => {
      unparsed = 0;
      if (data.trim() !== '') ready += reader.event(mask.text(data));
    },
    onComment: () => {
      unparsed = 0;
      ready += ':\n\n';
    },
    // llama.cpp has sent errors in a field of their own.
    onError: ({ field, value = '' }) => {
      if (field === 'error') ready += reader.event(mask.text(JSON.stringify({ error: parseJson(value) ?? value })));
    },
  });
  await takePieces(response, (piece) => {
    unparsed += piece.length;
    parser.feed(piece);
    const { text, reasoning, toolCalls } = reader.reply;
    const inCalls = toolCalls.reduce((sum, call) => sum + call.id.length + call.name.length + call.arguments.length, 0);
    if (text.length + reasoning.length + inCalls + unparsed > LARGEST_REPLY)
      throw new TooLargeError('the reply is too large');
    const wait = pass(ready);
    ready = '';
    if (wait) {
      response.pause();
      void wait.then(() => response.resume());
    }
    return reader.isOver ? 'no more' : hasBegun(reader.reply) ? 'gathered' : 'at once';
  });
  if (reader.isOver) return;
  parser.feed('\n\n');
  await pass(ready);
}

/** Sends one request, and classes the result by what came over the wire. It never throws. */
export async function exchangeWith(
  { url, apiKey, connections }: Upstream,
  request: WireRequest,
  signal: AbortSignal,
  listener?: Listener,
): Promise<{ exchange: Exchange; remainder: Remainder }> {
  const reader = request.createReader();
  const { reply } = reader;
  const replyMask = SecretMask.ofKeys([apiKey], SHORTEST_KEY_IN_REPLIES);
  const maskError = (text: string): string => new SecretMask([apiKey]).text(text);
  // Replies are masked as they come in, since an error that has been clipped may hold half a key.
  const masked = (text: string): string => (reply.error === null ? text : maskError(text));
  const startedAt = now();
  let firstTokenAt: number | null = null;
  let response: IncomingMessage | undefined;
  let isStream = false;
  let fault: Fault | null;
  let remainder: Remainder;
  try {
    response = await send(url + request.path, { body: request.body, apiKey, signal, connections });
    const status = response.statusCode ?? 0;
    if (status !== 200) {
      const body = maskError(await readBody(response, MiB).catch(() => ''));
      fault = faultOf('http', status, `HTTP ${status}: ${body}`);
      remainder = { status: status >= 400 ? status : 502, body, retryAfter: response.headers['retry-after'] };
    } else if (response.headers['content-type']?.includes('event-stream')) {
      isStream = true;
      listener?.open();
      await relayStream(response, reader, replyMask, (text) => {
        if (hasBegun(reply)) firstTokenAt ??= now();
        return text === '' ? undefined : listener?.write(masked(text), reply);
      });
      fault = judgeReply(reply, null);
      remainder = { status: null, body: masked(reader.end()) };
    } else {
      const body = replyMask.text(await readBody(response, LARGEST_REPLY));
      remainder = { status, body: masked(reader.whole(body)) };
      fault = judgeReply(reply, null);
    }
  } catch (error) {
    const message = messageOf(error);
    fault = response ? judgeReply(reply, message) : { kind: 'unreachable', status: null, message };
    const body = JSON.stringify({ error: { message: `The model server failed: ${message}`, type: 'server_error' } });
    remainder = isStream ? { status: null, body: masked(reader.end()) } : { status: 502, body };
  }
  if (response && connections && fault === null) release(response);
  else response?.destroy();
  reply.error &&= maskError(reply.error);
  const cancelled = signal.aborted && (fault?.kind === 'cut' || fault?.kind === 'unreachable');
  fault = cancelled || fault === null ? null : { ...fault, message: maskError(fault.message) };
  return { exchange: { request, startedAt, firstTokenAt, endedAt: now(), reply, fault, cancelled }, remainder };
}
