// Whose fault it is when time ran out, or the agent gave up, while it was waiting for the model server.
import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import { clip } from '../common/text.js';
import { formatDuration } from '../common/units.js';
import { type Exchange, isBadOutput } from '../gateway/exchange.js';
import { type WireRequest, offersTools } from '../gateway/wire.js';
import { blameLimit, blameOutage, isLimit } from './blame.js';
import { ask, controlFailure } from './control.js';
import { type InquiryResult, type Inquiry, whileAlone, providerAtFault, wasServed } from './inquiry.js';

/** A silence is looked into only if it lasts this long, or a quarter of the time budget. */
const LONG_SILENCE_MS = 120_000;
/** A replay shows that the server had hung only if it is this many times quicker. */
const SPEED_UP = 4;

const NOTHING: InquiryResult = { ending: null };

const contentSchema = z.union([z.string(), z.array(z.unknown())]).catch('');
const bodySchema = z.looseObject({
  instructions: z.string().nullish().catch(null),
  system: contentSchema,
  messages: z.array(z.looseObject({ content: contentSchema })).catch([]),
});

/** The same work for the server, with a start that its prompt cache has never seen. */
function uncached(request: WireRequest): WireRequest {
  const asked = JSON.parse(request.body) as object;
  const { instructions, system, messages } = bodySchema.parse(asked);
  const text = `${randomUUID()}\n`;
  const prefixed = (content: string | unknown[] = ''): unknown =>
    Array.isArray(content) ? [{ type: 'text', text }, ...content] : text + content;
  const [first, ...rest] = messages;
  const starts: Record<string, object> = {
    '/responses': { instructions: prefixed(instructions ?? '') },
    '/messages': { system: prefixed(system) },
  };
  const changed = starts[request.path] ?? { messages: [{ ...first, content: prefixed(first?.content) }, ...rest] };
  return { ...request, body: JSON.stringify({ ...asked, ...changed }) };
}

/** How the model may have been writing all the while, in words. Null if the server would have sent what it wrote. */
function hiddenWork({ model }: Inquiry, { request, startedAt, heardAt }: Exchange): string | null {
  if (!('stream' in request.settings && request.settings.stream))
    return 'a reply that is not streamed comes only when it is whole';
  const { kind } = model.server.facts;
  const holdsCalls = kind === 'ollama' || ((kind === 'vllm' || kind === 'lm-studio') && heardAt > startedAt);
  const hasTools = offersTools(request);
  return holdsCalls && hasTools ? 'this server may send nothing while the model writes a tool call' : null;
}

async function blameSilence(inquiry: Inquiry, waiting: Exchange): Promise<InquiryResult> {
  const { model, config, ledger, signal } = inquiry;
  const since = ledger.history.quietSince(waiting);
  const silentMs = waiting.endedAt - since - ledger.timeOff.between(since, waiting.endedAt);
  if (waiting.wasHeldUp || silentMs < Math.min(LONG_SILENCE_MS, config.budget.time / 4)) return NOTHING;

  const silence = `the model server sent nothing for ${formatDuration(silentMs)}`;
  const cause = ledger.history.provocation(waiting, since) ?? hiddenWork(inquiry, waiting);
  if (cause !== null) return { ending: null, doubt: `${silence}, but ${cause}` };
  const isQuick = async (request: WireRequest): Promise<boolean> =>
    wasServed(await ask(model.server, request, signal, silentMs / SPEED_UP), waiting);
  // A prompt that is slow to read is quick the second time, from the cache.
  const hadHung = await whileAlone(
    inquiry,
    async () => (await isQuick(waiting.request)) && isQuick(uncached(waiting.request)),
  );
  return hadHung
    ? providerAtFault(`${silence} on a request that it answered promptly when replayed`)
    : { ending: null, doubt: `${silence}, but the request is slow when replayed too` };
}

export async function blameWaiting(inquiry: Inquiry): Promise<InquiryResult> {
  const { model, ledger, signal } = inquiry;
  const { waiting, last } = ledger;
  const failed = last?.fault && !isBadOutput(last.fault) ? last : null;
  const request = (waiting ?? failed)?.request;
  if (request === undefined) return NOTHING;
  // The gateway passes on a refusal that it will not wait out, and the agent may have waited as told.
  if (failed?.fault && isLimit(failed.fault) && waiting?.request !== failed.request)
    return blameLimit(inquiry, failed, failed.fault);
  const failure = await controlFailure(model.server, signal, request.path);
  if (failure === null) return waiting ? blameSilence(inquiry, waiting) : NOTHING;
  const error = clip(failure.message, 300);
  return blameOutage(
    inquiry,
    `it ended while waiting for the model server, which failed a control request too: ${error}`,
  );
}
