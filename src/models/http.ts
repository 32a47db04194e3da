import http, { type IncomingMessage } from 'node:http';
import https from 'node:https';
import type { Readable } from 'node:stream';
import { formatSize } from '../common/units.js';

export interface SendOptions {
  method?: string;
  /** A string goes as it is; anything else as JSON. */
  body?: unknown;
  apiKey?: string | undefined;
  headers?: Record<string, string> | undefined;
  signal?: AbortSignal | undefined;
}

/**
 * One request to a model server. Unlike `fetch`, it has no timeout of its own, since a long prompt can take many
 * minutes. It follows no redirect, and shares no connection that the server may have closed meanwhile.
 */
export function send(url: string, given: SendOptions = {}): Promise<IncomingMessage> {
  const { method, body, apiKey, signal } = given;
  const payload = body === undefined || typeof body === 'string' ? body : JSON.stringify(body);
  const headers = {
    ...(payload !== undefined && { 'content-type': 'application/json', 'content-length': Buffer.byteLength(payload) }),
    ...(apiKey !== undefined && { authorization: `Bearer ${apiKey}` }),
    ...given.headers,
  };
  const options = { method: method ?? (payload === undefined ? 'GET' : 'POST'), headers, signal, agent: false };
  return new Promise((resolve, reject) => {
    (/^https:/i.test(url) ? https : http).request(url, options, resolve).on('error', reject).end(payload);
  });
}

export class TooLargeError extends Error {}

export async function readBody(stream: Readable, limitBytes: number): Promise<string> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of stream as AsyncIterable<Buffer>) {
    bytes += chunk.length;
    if (bytes > limitBytes) throw new TooLargeError(`the body is larger than ${formatSize(limitBytes)}`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks).toString();
}
