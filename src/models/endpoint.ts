import type { IncomingHttpHeaders } from 'node:http';
import { stripVTControlCharacters } from 'node:util';
import { z } from 'zod';
import { InputError, codeOf, messageOf } from '../common/errors.js';
import { clip, parseJson } from '../common/text.js';
import { MiB } from '../common/units.js';
import type { ModelConfig } from '../config/schema.js';
import { readBody, send } from './http.js';

export const PROBE_DEADLINE_MS = 5000;
const BODY_DEADLINE_MS = 10_000;
const LARGEST_BODY = 8 * MiB;

/** What it takes to reach a server. */
export interface ServerAccess {
  config: { url: string };
  apiKey: string | undefined;
  signal: AbortSignal;
}

/** One configured model, and its server. */
export interface Endpoint extends ServerAccess {
  key: string;
  config: ModelConfig;
}

export interface HttpReply {
  status: number;
  headers: IncomingHttpHeaders;
  text: string;
}

/** `cut`: the server took the request and did not finish its answer. `silent`: it never began one. */
export interface NoReply {
  failure: 'unreachable' | 'cut' | 'silent';
  reason: string;
}

export type HttpOutcome = HttpReply | NoReply;

export function isReply(answer: HttpOutcome): answer is HttpReply {
  return 'status' in answer;
}

export function readApiKey(key: string, { apiKeyEnv }: ModelConfig, env: NodeJS.ProcessEnv): string | undefined {
  if (apiKeyEnv === undefined) return undefined;
  const apiKey = env[apiKeyEnv]?.trim();
  if (!apiKey) {
    throw new InputError(
      `Model "${key}" takes its key from ${apiKeyEnv}, which is not set.`,
      `Export ${apiKeyEnv}, or remove models.${key}.apiKeyEnv if the server needs no key.`,
    );
  }
  if (/[^ -~]/.test(apiKey)) {
    throw new InputError(
      `The key in ${apiKeyEnv} holds a line break or another character that HTTP cannot carry.`,
      `Set ${apiKeyEnv} to the key alone.`,
    );
  }
  return apiKey;
}

/** Servers keep their own routes beside `/v1`, under the same proxy prefix if there is one. */
export function besideApi({ config }: ServerAccess, path: string): string {
  const { origin, pathname } = new URL(config.url);
  return `${origin}${pathname.replace(/(\/v1)?\/?$/, '')}${path}`;
}

interface AskOptions {
  body?: unknown;
  deadlineMs?: number;
  /** Counted from the headers, which some servers send long before their answer. */
  bodyDeadlineMs?: number;
}

/** One request with a deadline. It throws only when the endpoint's signal aborts. */
export async function ask(
  { apiKey, signal }: ServerAccess,
  url: string,
  { body, deadlineMs = PROBE_DEADLINE_MS, bodyDeadlineMs = BODY_DEADLINE_MS }: AskOptions = {},
): Promise<HttpOutcome> {
  const deadline = new AbortController();
  let timer = setTimeout(() => deadline.abort(), deadlineMs);
  let hasBegun = false;
  try {
    const response = await send(url, { body, apiKey, signal: AbortSignal.any([signal, deadline.signal]) });
    hasBegun = true;
    clearTimeout(timer);
    timer = setTimeout(() => deadline.abort(), Math.min(deadlineMs, bodyDeadlineMs));
    return {
      status: response.statusCode ?? 0,
      headers: response.headers,
      text: await readBody(response, LARGEST_BODY),
    };
  } catch (error) {
    signal.throwIfAborted();
    if (deadline.signal.aborted) return { failure: hasBegun ? 'cut' : 'silent', reason: 'no answer in time' };
    const wasCut = hasBegun || codeOf(error) === 'ECONNRESET' || codeOf(error) === 'EPIPE';
    return { failure: wasCut ? 'cut' : 'unreachable', reason: messageOf(error).trim() };
  } finally {
    clearTimeout(timer);
  }
}

/** The body of a successful answer, or null unless it fits `schema`. */
export function bodyOf<T>(answer: HttpOutcome, schema: z.ZodType<T>): T | null {
  if (!isReply(answer) || answer.status !== 200) return null;
  return schema.safeParse(parseJson(answer.text)).data ?? null;
}

/** Makes a server's words safe to print: some repeat the key that they were sent. */
export function quotable({ apiKey }: ServerAccess, text: string): string {
  const plain = stripVTControlCharacters(text).replace(/[^\P{Cc}\n]/gu, ' ');
  return apiKey === undefined ? plain : plain.replaceAll(apiKey, '[key]');
}

const errorTextSchema = z.union([
  z.object({ error: z.object({ message: z.string() }) }).transform(({ error }) => error.message),
  z.object({ error: z.string() }).transform(({ error }) => error),
  z.object({ message: z.string() }).transform(({ message }) => message),
  z.object({ detail: z.string() }).transform(({ detail }) => detail),
]);

/** `HTTP 404: model not found`, on one short line. */
export function describeAnswer(endpoint: ServerAccess, answer: HttpOutcome): string {
  const oneLine = (text: string): string => clip(quotable(endpoint, text).replace(/\s+/g, ' ').trim(), 200);
  if (!isReply(answer)) return oneLine(answer.reason);
  const isPage = answer.text.trimStart().startsWith('<');
  const words = isPage ? 'a web page' : oneLine(errorTextSchema.safeParse(parseJson(answer.text)).data ?? answer.text);
  return words === '' ? `HTTP ${answer.status}` : `HTTP ${answer.status}: ${words}`;
}
