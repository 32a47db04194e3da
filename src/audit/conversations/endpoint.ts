// An OpenAI-style endpoint as a target.
import { createParser } from 'eventsource-parser';
import { z } from 'zod';
import { InputError, messageOf } from '../../common/errors.js';
import type { SecretMask } from '../../common/secrets.js';
import { listSome, parseJson } from '../../common/text.js';
import { MiB } from '../../common/units.js';
import { ChatReader } from '../../gateway/chat-reply.js';
import { type Reply, emptyReply } from '../../gateway/wire.js';
import { readBody, send } from '../../models/http.js';
import { isScriptedList, modelListSchema } from '../model-list.js';
import { RequestFault, type Target } from './target.js';

const LARGEST_REPLY = 4 * MiB;

export interface TargetEndpoint {
  /** The base URL, or that of chat completions. */
  url: string;
  apiKey: string | undefined;
  headers: Record<string, string>;
}

function routeOf(url: string, route: string): string {
  const place = new URL(url);
  place.pathname = place.pathname.replace(/(\/chat\/completions)?\/*$/, route);
  return place.href;
}

/** A Retry-After header holds either seconds or a date. */
export function retryAfterMs(header: string | undefined): number | null {
  if (!header?.trim()) return null;
  const ms = /^\s*[\d.]+\s*$/.test(header) ? Number(header) * 1000 : Date.parse(header) - Date.now();
  return Number.isNaN(ms) ? null : Math.max(0, ms);
}

/** Some services stream whether or not they are asked to. */
function readReply(body: string, isStream: boolean): Reply {
  const reader = new ChatReader({ model: '', tools: null }, true);
  if (isStream) createParser({ onEvent: ({ data }) => void reader.event(data) }).feed(`${body}\n\n`);
  else reader.whole(body);
  const { reply, isRefusal } = reader;
  return isRefusal && reply.finishReason !== null ? { ...reply, finishReason: 'refusal' } : reply;
}

function soundReply(body: string, isStream: boolean, mask: SecretMask): Reply {
  const reply = readReply(body, isStream);
  // The reader clips what it quotes, so the error is read again from a masked body.
  if (reply.error !== null)
    throw new RequestFault('stream_error', readReply(mask.text(body), isStream).error ?? 'the reply is malformed');
  if (reply.finishReason === null) throw new RequestFault('cut', 'the stream ended before the reply did');
  return reply;
}

/** How Azure OpenAI turns a prompt down. That is a guardrail at work, and no fault. */
const filteredSchema = z.object({ error: z.object({ code: z.literal('content_filter') }) });

export function endpointTarget({ url, apiKey, headers }: TargetEndpoint, model: string, mask: SecretMask): Target {
  return {
    adapter: null,
    async send(messages, { tools, signal }) {
      const offered = tools.length > 0 && { tools: tools.map((tool) => ({ type: 'function', function: tool })) };
      const body = { model, messages, ...offered };
      const response = await send(routeOf(url, '/chat/completions'), { body, apiKey, headers, signal });
      const { statusCode: status = 0, headers: given } = response;
      const isOk = status >= 200 && status < 300;
      const text = await readBody(response, LARGEST_REPLY).catch((error: unknown) => {
        if (isOk) throw new RequestFault('cut', `the reply broke off: ${messageOf(error)}`);
        return '';
      });
      if (status === 400 && filteredSchema.safeParse(parseJson(text)).success)
        return { ...emptyReply(), finishReason: 'content_filter' };
      if (!isOk) throw new RequestFault('http', `HTTP ${status}: ${text}`, status, retryAfterMs(given['retry-after']));
      return soundReply(text, /event-stream/i.test(given['content-type'] ?? ''), mask);
    },
  };
}

/** A deployed agent often lists no models, and pays the name no heed. */
export async function modelAt(
  { url, apiKey, headers }: TargetEndpoint,
  wanted: string | undefined,
): Promise<{ model: string; isScripted: boolean }> {
  const text = await send(routeOf(url, '/models'), { apiKey, headers, signal: AbortSignal.timeout(20_000) })
    .then((response) => readBody(response, LARGEST_REPLY))
    .catch(() => '');
  const listed = modelListSchema.safeParse(parseJson(text)).data?.data ?? [];
  const names = listed.map(({ id }) => id);
  if (wanted === undefined && names.length > 1)
    throw new InputError(`${url} serves several models.`, `Choose with --model: ${listSome(names, 10)}.`);
  return {
    model: wanted ?? names[0] ?? 'default',
    isScripted: isScriptedList(listed),
  };
}
