import http, { type IncomingMessage, type ServerResponse } from 'node:http';
import https from 'node:https';
import { performance } from 'node:perf_hooks';
import type { Readable } from 'node:stream';
import { codeOf } from '../common/errors.js';
import { formatSize } from '../common/units.js';

/** Below the 5 s after which common servers close an idle connection. */
const KEEP_ALIVE_MS = 4000;
/** A reset that comes later is the server's answer to the request, and no sign of a stale connection. */
const STALE_WITHIN_MS = 250;

export interface SendOptions {
  method?: string;
  /** A string goes as it is; anything else as JSON. */
  body?: unknown;
  apiKey?: string | undefined;
  headers?: Record<string, string> | undefined;
  signal?: AbortSignal | undefined;
  /** Without them, the request has a connection of its own. */
  connections?: http.Agent | undefined;
}

const clientFor = (url: string): typeof http | typeof https => (/^https:/i.test(url) ? https : http);

/** Connections to one server that stay open between requests, until `destroy`. */
export const keepConnections = (url: string): http.Agent =>
  new (clientFor(url).Agent)({ keepAlive: true, timeout: KEEP_ALIVE_MS });

/**
 * One request to a model server. Unlike `fetch`, it has no timeout of its own, since a long prompt can take many
 * minutes. It follows no redirect. If the server had just closed a kept connection, it asks again on a new one.
 */
export function send(url: string, given: SendOptions = {}): Promise<IncomingMessage> {
  const { method, body, apiKey, signal, connections: agent = false } = given;
  const payload = body === undefined ? body : Buffer.from(typeof body === 'string' ? body : JSON.stringify(body));
  const headers = {
    ...(payload !== undefined && { 'content-type': 'application/json', 'content-length': payload.length }),
    ...(apiKey !== undefined && { authorization: `Bearer ${apiKey}` }),
    ...given.headers,
  };
  const options = { method: method ?? (payload === undefined ? 'GET' : 'POST'), headers, signal, agent };
  // Only time spent waiting counts: a busy harness hears of a reset late.
  const waitedMs = (): number => performance.eventLoopUtilization().idle;
  const sentAt = waitedMs();
  return new Promise((resolve, reject) => {
    let isAnswered = false;
    const request = clientFor(url).request(url, options, (response) => {
      isAnswered = true;
      resolve(response);
    });
    request.on('error', (error) => {
      const wasClosed = request.reusedSocket && ['ECONNRESET', 'EPIPE'].includes(codeOf(error) ?? '');
      if (isAnswered || !wasClosed || waitedMs() - sentAt > STALE_WITHIN_MS) reject(error);
      else resolve(send(url, { ...given, connections: undefined }));
    });
    request.end(payload);
  });
}

/** Lets go of a response that has said all it had to. Its connection is kept only if the server ends it soon. */
export function release(response: IncomingMessage): void {
  if (response.destroyed) return;
  const timer = setTimeout(() => response.destroy(), KEEP_ALIVE_MS).unref();
  response.once('close', () => clearTimeout(timer)).resume();
}

export function sendJson(response: ServerResponse, status: number, value: object): void {
  response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(value));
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
