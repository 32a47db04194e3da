// Requests that trialbox itself sends, to find out what state a model server is in.
import { afterRunningFor, now, pause } from '../common/clock.js';
import { InputError } from '../common/errors.js';
import { SAMPLING_KEYS, pinsOf, toRequestFields } from '../common/sampling-settings.js';
import { clip } from '../common/text.js';
import { readChatRequest } from '../gateway/chat-request.js';
import { type Exchange, type Fault, type Upstream, exchangeWith } from '../gateway/exchange.js';
import { waitAfter } from '../gateway/rate-limits.js';
import { readMessagesRequest } from '../gateway/messages-request.js';
import { readResponsesRequest } from '../gateway/responses-request.js';
import type { Policy, WireRequest } from '../gateway/wire.js';
import type { OpenModel } from '../models/model-server.js';
import { hasRunnerDied } from '../models/ollama-runner.js';
import { ownValuesToSend } from '../models/sampling.js';
import { curesFor } from '../models/servers/index.js';

export const PATIENCE_MS = 120_000;
/** A server that refuses tools does so before the model starts, so a slow answer need not be waited for. */
const REFUSAL_PATIENCE_MS = 5000;
const MOST_WAITS = 9;

const TOOL = {
  name: 'trialbox_control',
  description: 'Notes a word.',
  parameters: { type: 'object', properties: { word: { type: 'string' } }, required: ['word'] },
};

const isBadRequest = (fault: Fault | null): boolean => fault?.status === 400 || fault?.status === 422;
const failedToWarmUp = ({ warnings }: OpenModel): boolean => warnings.some(({ code }) => code === 'warm_up_failed');

export function upstreamOf(server: OpenModel): Upstream {
  const { url, apiKey, key, config, name, facts } = server;
  if (facts.kind !== 'ollama') return { url, apiKey };
  return { url, apiKey, hasRunnerDied: (signal) => hasRunnerDied({ key, config, apiKey, signal }, name) };
}

async function askOnce(
  server: OpenModel,
  request: WireRequest,
  signal: AbortSignal,
  patienceMs: number,
): Promise<Exchange> {
  const deadline = new AbortController();
  const giveUp = (): void => deadline.abort();
  const cancel = afterRunningFor(patienceMs, giveUp);
  signal.addEventListener('abort', giveUp);
  try {
    signal.throwIfAborted();
    const { exchange } = await exchangeWith(upstreamOf(server), request, deadline.signal);
    signal.throwIfAborted();
    return exchange;
  } finally {
    cancel();
    signal.removeEventListener('abort', giveUp);
  }
}

/** Waits out a rate limit, since the agent may have used it up on purpose. */
export async function ask(
  server: OpenModel,
  request: WireRequest,
  signal: AbortSignal,
  patienceMs: number,
): Promise<Exchange> {
  const giveUpAt = now() + patienceMs;
  for (let refusals = 0; ; refusals++) {
    const exchange = await askOnce(server, request, signal, patienceMs);
    const waitMs = refusals < MOST_WAITS ? waitAfter(exchange, refusals) : null;
    if (waitMs === null || now() + waitMs > giveUpAt) return exchange;
    await pause(waitMs, signal);
  }
}

/** What the gateway imposes on each request to this model. */
export function policyFor({ name, config, facts }: OpenModel, tools: Policy['tools']): Policy {
  const [pins, defaults] = [toRequestFields(pinsOf(config)), toRequestFields(ownValuesToSend(facts))];
  return { model: name, tools, reasoning: config.reasoning, pins, defaults };
}

/** A small request with the pinned settings and nothing of the agent's, on the API whose `path` is given. */
async function sendControl(server: OpenModel, signal: AbortSignal, path: string, hasTool: boolean): Promise<Exchange> {
  const [content, policy] = ['Reply with the word OK.', policyFor(server, null)];
  const send = (request: WireRequest): Promise<Exchange> =>
    ask(server, request, signal, hasTool ? REFUSAL_PATIENCE_MS : PATIENCE_MS);
  if (path === '/responses') {
    const tools = hasTool ? [{ type: 'function', ...TOOL }] : [];
    return send(
      readResponsesRequest({ input: content, tools, stream: true, store: false, max_output_tokens: 16 }, policy),
    );
  }
  if (path === '/messages') {
    const tools = hasTool ? [{ name: TOOL.name, description: TOOL.description, input_schema: TOOL.parameters }] : [];
    const body = { messages: [{ role: 'user', content }], tools, stream: true, max_tokens: 16 };
    return send(readMessagesRequest(body, policy));
  }
  const tools = hasTool ? [{ type: 'function', function: TOOL }] : [];
  const body = { messages: [{ role: 'user', content }], tools, stream: true };
  const first = await send(readChatRequest({ ...body, max_tokens: 16 }, policy));
  // Some servers know that limit only by its newer name.
  return isBadRequest(first.fault) ? send(readChatRequest({ ...body, max_completion_tokens: 16 }, policy)) : first;
}

/** What went wrong with a control request, or null. */
export async function controlFailure(server: OpenModel, signal: AbortSignal, path: string = ''): Promise<Fault | null> {
  const { fault, cancelled, reply } = await sendControl(server, signal, path, false);
  if (cancelled) return { kind: 'unreachable', status: null, message: `no answer in ${PATIENCE_MS / 1000} s` };
  // A reasoning model spends its few tokens on thinking.
  const wasThinking = fault?.kind === 'empty' && (reply.reasoning !== '' || reply.finishReason === 'length');
  return wasThinking ? null : fault;
}

/** The server's refusal of a control request that offers a tool, or null. What the model makes of the tool is no matter. */
export async function toolFailure(server: OpenModel, signal: AbortSignal, path: string = ''): Promise<Fault | null> {
  const { fault } = await sendControl(server, signal, path, true);
  return fault?.kind === 'http' && fault.status !== 429 ? fault : null;
}

/** Whether a `toolFailure` comes from how the server is set up, and so will not go away by itself. */
export function isRefusalOfTools({ status, message }: Fault): boolean {
  return [400, 404, 422, 501].includes(status ?? 0) || (status === 500 && /tool|jinja|template/i.test(message));
}

export function describeRefusalOfTools({ key, facts }: OpenModel, { message }: Fault): [problem: string, cure: string] {
  return [
    `The server of the model "${key}" refuses every request that offers a tool: ${clip(message, 300)}`,
    curesFor(facts.kind).toolCalls,
  ];
}

/** Throws if the server answers a control request only as long as it offers no tool. */
export async function assertToolsAccepted(server: OpenModel, signal: AbortSignal): Promise<void> {
  if (failedToWarmUp(server)) return;
  const fault = await toolFailure(server, signal);
  if (fault && isRefusalOfTools(fault) && (await controlFailure(server, signal)) === null)
    throw new InputError(...describeRefusalOfTools(server, fault));
}

/** Throws if the server refuses a setting that the gateway would add to every request of every agent. */
export async function assertPinsAccepted(server: OpenModel, signal: AbortSignal): Promise<void> {
  const pinned = (['reasoning', ...SAMPLING_KEYS] as const).filter((key) => server.config[key] !== undefined);
  if (pinned.length === 0 || failedToWarmUp(server)) return;
  const fault = await controlFailure(server, signal);
  if (!isBadRequest(fault)) return;
  throw new InputError(
    `The server of the model "${server.key}" refuses a request with the pinned ${pinned.join(' and ')}: ${clip(fault?.message ?? '', 300)}`,
    `Change or remove that under models.${server.key}.`,
  );
}
