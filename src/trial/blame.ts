// Whose fault a failed model request is. It is found out by asking the server, never by reading the agent's output.
import { InputError } from '../common/errors.js';
import { SAMPLING_KEYS, pinsOf, toRequestFields } from '../common/sampling-settings.js';
import { clip } from '../common/text.js';
import { readChatRequest } from '../gateway/chat-request.js';
import { type Exchange, type Fault, type Upstream, exchangeWith } from '../gateway/exchange.js';
import type { Policy, WireRequest } from '../gateway/wire.js';
import type { OpenModel } from '../models/model-server.js';
import { ownValuesToSend } from '../models/sampling.js';
import type { Ending } from './context.js';

const PATIENCE_MS = 120_000;

const isBadRequest = (fault: Fault | null): boolean => fault?.status === 400 || fault?.status === 422;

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

/** What the gateway imposes on each request to this model. */
export function policyFor({ name, config, facts }: OpenModel, tools: Policy['tools']): Policy {
  const [pins, defaults] = [toRequestFields(pinsOf(config)), toRequestFields(ownValuesToSend(facts))];
  return { model: name, tools, reasoning: config.reasoning, pins, defaults };
}

/** Sends a small request with the pinned settings and nothing of the agent's. Returns what went wrong, or null. */
export async function controlFailure(server: OpenModel, signal: AbortSignal): Promise<Fault | null> {
  const send = (limit: object): Promise<Exchange> => {
    const body = { messages: [{ role: 'user', content: 'Reply with the word OK.' }], stream: true, ...limit };
    return ask(server, readChatRequest(body, policyFor(server, [])), signal, PATIENCE_MS);
  };
  const first = await send({ max_tokens: 16 });
  // Some servers know that limit only by its newer name.
  const { fault, cancelled, reply } = isBadRequest(first.fault) ? await send({ max_completion_tokens: 16 }) : first;
  if (cancelled) return { kind: 'unreachable', status: null, message: `no answer in ${PATIENCE_MS / 1000} s` };
  // A reasoning model spends its few tokens on thinking.
  const wasThinking = fault?.kind === 'empty' && (reply.reasoning !== '' || reply.finishReason === 'length');
  return wasThinking ? null : fault;
}

/** Throws if the server refuses a setting that the gateway would add to every request of every agent. */
export async function assertPinsAccepted(server: OpenModel, signal: AbortSignal): Promise<void> {
  const pinned = (['reasoning', ...SAMPLING_KEYS] as const).filter((key) => server.config[key] !== undefined);
  const wasWarmed = !server.warnings.some(({ code }) => code === 'warm_up_failed');
  const fault = pinned.length > 0 && wasWarmed ? await controlFailure(server, signal) : null;
  if (!isBadRequest(fault)) return;
  throw new InputError(
    `The server of the model "${server.key}" refuses a request with the pinned ${pinned.join(' and ')}: ${clip(fault?.message ?? '', 300)}`,
    `Change or remove that under models.${server.key}.`,
  );
}

/** For a trial that ended on `failed`. */
export async function blame(upstream: OpenModel, failed: Exchange, fault: Fault, signal: AbortSignal): Promise<Ending> {
  const error = clip(fault.message, 300);
  if (fault.kind === 'overflow')
    return { outcome: 'context_overflow', reason: `its conversation outgrew the context: ${error}` };
  if (fault.kind === 'malformed_tool_call')
    return { outcome: 'agent_error', reason: `the model wrote a malformed tool call: ${error}` };
  if ((await controlFailure(upstream, signal)) !== null) {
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
