// Whose fault a failed model request is. It is found out by asking the server, never by reading the agent's output.
import { clip } from '../common/text.js';
import { readChatRequest } from '../gateway/chat-request.js';
import { type Exchange, type Fault, type Upstream, exchangeWith } from '../gateway/exchange.js';
import type { WireRequest } from '../gateway/wire.js';
import type { Ending } from './context.js';

const PATIENCE_MS = 120_000;

async function ask(
  upstream: Upstream,
  request: WireRequest,
  signal: AbortSignal,
  patienceMs: number,
): Promise<Exchange> {
  const deadline = new AbortController();
  const giveUp = (): void => deadline.abort();
  const timer = setTimeout(giveUp, patienceMs);
  signal.addEventListener('abort', giveUp);
  try {
    signal.throwIfAborted();
    const { exchange } = await exchangeWith(upstream, request, deadline.signal);
    signal.throwIfAborted();
    return exchange;
  } finally {
    clearTimeout(timer);
    signal.removeEventListener('abort', giveUp);
  }
}

/** Sends a small request that holds nothing of the agent's. Returns what went wrong with it, or null. */
export async function controlFailure(
  upstream: Upstream,
  model: string,
  signal: AbortSignal,
  patienceMs: number = PATIENCE_MS,
): Promise<string | null> {
  const body = { messages: [{ role: 'user', content: 'Reply with the word OK.' }], max_tokens: 16, stream: true };
  const { fault, cancelled, reply } = await ask(
    upstream,
    readChatRequest(body, { model, tools: [] }),
    signal,
    patienceMs,
  );
  if (cancelled) return `no answer in ${patienceMs / 1000} s`;
  // A reasoning model spends its few tokens on thinking.
  const wasThinking = fault?.kind === 'empty' && (reply.reasoning !== '' || reply.finishReason === 'length');
  return fault === null || wasThinking ? null : fault.message;
}

/** For a trial that ended on `failed`. */
export async function blame(
  upstream: Upstream,
  model: string,
  failed: Exchange,
  fault: Fault,
  signal: AbortSignal,
): Promise<Ending> {
  const error = clip(fault.message, 300);
  if (fault.kind === 'overflow')
    return { outcome: 'context_overflow', reason: `its conversation outgrew the context: ${error}` };
  if (fault.kind === 'malformed_tool_call')
    return { outcome: 'agent_error', reason: `the model wrote a malformed tool call: ${error}` };
  if ((await controlFailure(upstream, model, signal)) !== null) {
    return { outcome: 'provider_error', reason: `the model server failed, and failed a control request too: ${error}` };
  }
  // An empty reply from a sound server is the model's own, and may well not come twice.
  if (fault.kind === 'empty')
    return { outcome: 'agent_error', reason: 'the model ended on an empty reply, while the server works' };
  const replay = await ask(
    upstream,
    failed.request,
    signal,
    Math.max(PATIENCE_MS, 2 * (failed.endedAt - failed.startedAt)),
  );
  return replay.fault === null && !replay.cancelled
    ? {
        outcome: 'provider_error',
        reason: `the model server failed a request that it answered when replayed: ${error}`,
      }
    : {
        outcome: 'agent_error',
        reason: `its own request fails again when replayed, while a control request passes: ${error}`,
      };
}
