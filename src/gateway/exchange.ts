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
import { toldWaitMs } from './rate-limits.js';
import { type Reply, type ReplyReader, type WireRequest, isOnlyReasoning } from './wire.js';

const LARGEST_REPLY = 8 * MiB;
/** A model's own words are changed only for a key too long to occur by chance. */
const SHORTEST_KEY_IN_REPLIES = 16;
/** A server may cut a reply that has not been read for this long. */
const HELD_UP_MS = 1000;

export interface Upstream {
  url: string;
  apiKey: string | undefined;
  connections?: Agent;
  /** Only for a server that ends a reply without a word both for the model's faults and for its runner's. */
  hasRunnerDied?: (signal: AbortSignal) => Promise<boolean>;
}

export const FAULT_KINDS = [
  'unreachable',
  'http',
  'stream_error',
  'cut',
  'empty',
  'overflow',
  'malformed_tool_call',
  'bad_output',
] as const;

export interface Fault {
  kind: (typeof FAULT_KINDS)[number];
  status: number | null;
  message: string;
}

/** The server could not make a reply of what the model wrote. */
export const isBadOutput = (fault: Fault | null): boolean =>
  fault?.kind === 'malformed_tool_call' || fault?.kind === 'bad_output';

/** One request to the model, and what became of it. */
export interface Exchange {
  request: WireRequest;
  startedAt: number;
  /** Null if the reply was not streamed, or began with a tool call that the server had held back. */
  firstTokenAt: number | null;
  /** When the server last sent an event, or else when the request left. */
  heardAt: number;
  endedAt: number;
  reply: Reply;
  fault: Fault | null;
  /** The agent hung up, or the trial was stopped. That is no fault of the server's. */
  cancelled: boolean;
  /** The agent kept the reply waiting by not reading it. */
  wasHeldUp: boolean;
  toldWaitMs: number | null;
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
  const isAboutContent = status === null || ![401, 402, 403, 429].includes(status);
  const named = isMalformedToolCall(message) ? 'malformed_tool_call' : isContextOverflow(message) ? 'overflow' : kind;
  return { kind: isAboutContent ? named : kind, status, message: clip(message, 2000) };
}

function judgeReply(reply: Reply, broke: string | null): Fault | null {
  const { error, finishReason, text, toolCalls } = reply;
  if (error !== null) return faultOf('stream_error', null, error);
  if (finishReason === null)
    return { kind: 'cut', status: null, message: broke ?? 'the reply ended with no finish marker' };
  const isEmpty = text.trim() === '' && toolCalls.length === 0 && !isOnlyReasoning(reply);
  return isEmpty ? { kind: 'empty', status: null, message: 'the reply holds no text and no tool call' } : null;
}

/** For a stream that the server itself ended, in good order, with neither a finish marker nor an error. */
async function explainEarlyEnd(upstream: Upstream, reader: ReplyReader, signal: AbortSignal): Promise<Fault | null> {
  const hasDied = await upstream.hasRunnerDied?.(signal);
  if (hasDied) return { kind: 'cut', status: null, message: "the model's runner died in the middle of the reply" };
  if (reader.endsNameless)
    return {
      kind: 'malformed_tool_call',
      status: null,
      message: "the server dropped its parser's error from the reply",
    };
  const message = 'the server gave up on output that repeats or cannot be parsed';
  return hasDied === false ? { kind: 'bad_output', status: null, message } : null;
}

const hasBegun = ({ text, reasoning, toolCalls }: Reply): boolean =>
  text !== '' || reasoning !== '' || toolCalls.length > 0;

/** Ollama sends a tool call only once the model has written all of it. */
const holdsWholeCall = ({ toolCalls }: Reply): boolean => toolCalls.some((call) => call.arguments.endsWith('}'));

async function relayStream(
  response: IncomingMessage,
  reader: ReplyReader,
  mask: SecretMask,
  pass: (text: string) => Promise<void> | undefined,
  onData: () => void,
): Promise<void> {
  let ready = '';
  let unparsed = 0;
  const parser = createParser({
    onEvent: ({ data }) => {
      unparsed = 0;
      if (data.trim() === '') return;
      onData();
      ready += reader.event(mask.text(data));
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
  upstream: Upstream,
  request: WireRequest,
  signal: AbortSignal,
  listener?: Listener,
): Promise<{ exchange: Exchange; remainder: Remainder }> {
  const { url, apiKey, connections } = upstream;
  const reader = request.createReader();
  const { reply } = reader;
  const replyMask = SecretMask.ofKeys([apiKey], SHORTEST_KEY_IN_REPLIES);
  const maskError = (text: string): string => new SecretMask([apiKey]).text(text);
  // Replies are masked as they come in, since an error that has been clipped may hold half a key.
  const masked = (text: string): string => (reply.error === null ? text : maskError(text));
  const startedAt = now();
  let firstTokenAt: number | null = null;
  let heardAt = startedAt;
  let told: number | null = null;
  const reading = { stoppedAt: Infinity, longestStopMs: 0 };
  const noteStop = (): void => {
    reading.longestStopMs = Math.max(reading.longestStopMs, now() - reading.stoppedAt);
    reading.stoppedAt = Infinity;
  };
  let response: IncomingMessage | undefined;
  let isStream = false;
  let fault: Fault | null;
  let remainder: Remainder;
  try {
    signal.throwIfAborted();
    const headers = request.headersFor?.(apiKey);
    response = await send(url + request.path, { body: request.body, apiKey, headers, signal, connections });
    const status = response.statusCode ?? 0;
    if (status !== 200) {
      const body = maskError(await readBody(response, MiB).catch(() => ''));
      fault = faultOf('http', status, `HTTP ${status}: ${body}`);
      told = toldWaitMs(response.headers, body);
      remainder = { status: status >= 400 ? status : 502, body, retryAfter: response.headers['retry-after'] };
    } else if (response.headers['content-type']?.includes('event-stream')) {
      isStream = true;
      listener?.open();
      const pass = (text: string): Promise<void> | undefined => {
        if (hasBegun(reply) && !holdsWholeCall(reply)) firstTokenAt ??= now();
        const wait = text === '' ? undefined : listener?.write(masked(text), reply);
        if (wait) reading.stoppedAt = Math.min(reading.stoppedAt, now());
        return wait?.then(noteStop);
      };
      await relayStream(response, reader, replyMask, pass, () => (heardAt = now()));
      fault = judgeReply(reply, null);
      if (fault?.kind === 'cut') fault = (await explainEarlyEnd(upstream, reader, signal)) ?? fault;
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
  if (fault && (remainder.status ?? 0) >= 400) remainder.body = request.errorBodyOf?.(fault.message) ?? remainder.body;
  noteStop();
  const times = { startedAt, firstTokenAt, heardAt, endedAt: now(), toldWaitMs: told };
  const wasHeldUp = reading.longestStopMs >= HELD_UP_MS;
  return { exchange: { request, ...times, reply, fault, cancelled, wasHeldUp }, remainder };
}
