// The Messages API's count_tokens, by which an agent judges how full its window is. No model is asked.
import { z } from 'zod';
import { parseJson } from '../common/text.js';
import { KiB } from '../common/units.js';
import { readBody, send } from '../models/http.js';
import type { Upstream } from './exchange.js';
import type { WireRequest } from './wire.js';

export const COUNT_TOKENS_ROUTE = '/v1/messages/count_tokens';
export const CHARS_PER_TOKEN = 4;

const countSchema = z.object({ input_tokens: z.number().min(0) });
/** The fields that are sent on. Anthropic refuses any others, such as a pinned temperature. */
const countedSchema = z.object({
  model: z.string(),
  messages: z.unknown(),
  system: z.unknown().optional(),
  tools: z.unknown().optional(),
  thinking: z.unknown().optional(),
});

async function askServer({ url, apiKey }: Upstream, request: WireRequest, signal: AbortSignal): Promise<unknown> {
  const body = countedSchema.parse(JSON.parse(request.body));
  const headers = request.headersFor?.(apiKey);
  return parseJson(await readBody(await send(`${url}/messages/count_tokens`, { body, apiKey, headers, signal }), KiB));
}

/** The server's own count where the request goes there as a message, and an estimate otherwise. */
export async function countTokens(upstream: Upstream, request: WireRequest, signal: AbortSignal): Promise<object> {
  const answer = request.path === '/messages' ? await askServer(upstream, request, signal).catch(() => null) : null;
  return countSchema.safeParse(answer).data ?? { input_tokens: Math.ceil(request.body.length / CHARS_PER_TOKEN) };
}
