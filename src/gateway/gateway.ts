import { setMaxListeners } from 'node:events';
import http, { type IncomingMessage, type ServerResponse } from 'node:http';
import type { Duplex } from 'node:stream';
import pLimit from 'p-limit';
import { messageOf } from '../common/errors.js';
import { clip } from '../common/text.js';
import { MiB, formatSize } from '../common/units.js';
import { RELAY_PORT } from '../guest/protocol.js';
import { writeWithBackpressure } from '../guest/streams.js';
import { TooLargeError, keepConnections, readBody, sendJson } from '../models/http.js';
import { type AllowList, type Destination, destinationOf, isLoopback } from './allow-list.js';
import { type EgressOptions, type NetworkAttempt, proxyConnect, proxyRequest, refuseTarget } from './egress.js';
import type { Remainder } from './exchange.js';
import { type ResendObserver, type SharedUpstream, sendUntilTaken } from './resend.js';
import { COUNT_TOKENS_ROUTE, countTokens } from './token-count.js';
import type { Policy, Reply, WireRequest } from './wire.js';
import { type ServerWires, wiresFor } from './wires.js';

const LARGEST_REQUEST = 8 * MiB;
/** More wait in line, so that an agent cannot flood its server into a fault that would excuse it. */
const OPEN_MODEL_REQUESTS = 2;

/** Each takes a file descriptor of the harness's, and running out of those would pass for a harness fault. */
const MOST_CONNECTIONS = 256;

export const RELAY_URL = `http://127.0.0.1:${RELAY_PORT}`;

export interface GatewayModel extends SharedUpstream {
  policy: Policy;
  wires?: ServerWires;
}

/** Hears of each request and reply before it takes effect. It stops the trial by closing the gateway. */
export interface GatewayObserver extends ResendObserver {
  duringReply(soFar: Reply): void;
  onNetworkAttempt(attempt: NetworkAttempt): void;
  /** May answer a plain HTTP request itself, and then returns true. */
  intercept?(request: IncomingMessage, response: ServerResponse, url: URL, isToRelay: boolean): Promise<boolean>;
}

const isRelay = ({ host, port }: Destination): boolean => port === RELAY_PORT && isLoopback(host);

function refuse(response: ServerResponse, status: number, message: string): void {
  sendJson(response, status, { error: { message, type: 'invalid_request_error' } });
}

function sendRemainder(response: ServerResponse, { status, body, retryAfter }: Remainder, wasCut: boolean): void {
  if (status !== null) {
    response.writeHead(status, {
      'content-type': 'application/json',
      ...(retryAfter && { 'retry-after': retryAfter }),
    });
  }
  // A clean end would pass for a whole reply with some agents.
  if (status === null && wasCut) response.socket?.destroySoon();
  else response.end(body);
}

/** One trial's only way out. */
export class Gateway {
  private readonly server = http.createServer({ requestTimeout: 0, headersTimeout: 0, keepAliveTimeout: 0 });
  private readonly closing = new AbortController();
  private readonly sockets = new Set<Duplex>();
  private readonly working = new Set<Promise<void>>();
  private readonly inTurn = pLimit(OPEN_MODEL_REQUESTS);
  private readonly egress: EgressOptions;
  private readonly model: GatewayModel | null;

  constructor(
    model: GatewayModel | null,
    allowList: AllowList,
    private readonly observer: GatewayObserver,
  ) {
    this.model = model && { ...model, connections: keepConnections(model.url) };
    setMaxListeners(0, this.closing.signal);
    this.egress = {
      allowList,
      signal: this.closing.signal,
      onAttempt: (attempt) => observer.onNetworkAttempt(attempt),
    };
    this.server.on('request', (request, response) => this.track(this.route(request, response), request));
    this.server.on('connect', (request, client, head) =>
      this.track(proxyConnect(request, client, head, this.egress), request),
    );
  }

  accept(socket: Duplex): void {
    if (this.closing.signal.aborted || this.sockets.size >= MOST_CONNECTIONS) return void socket.destroy();
    this.sockets.add(socket.setMaxListeners(0));
    socket.once('close', () => this.sockets.delete(socket));
    this.server.emit('connection', socket);
  }

  /** Takes effect at once. Resolves when the observer has heard of every request that was open. */
  async close(): Promise<void> {
    this.closing.abort();
    for (const socket of this.sockets) socket.destroy();
    this.model?.connections?.destroy();
    await Promise.all(this.working);
  }

  private track(work: Promise<void>, request: IncomingMessage): void {
    const tracked = work.catch(() => void request.socket.destroy()).finally(() => this.working.delete(tracked));
    this.working.add(tracked);
  }

  private async route(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const target = request.url ?? '';
    const isPath = target.startsWith('/');
    const url = URL.parse(isPath ? RELAY_URL + target : target);
    if (url?.protocol !== 'http:') return refuseTarget(request, response, this.egress);
    const isToRelay = isPath || isRelay(destinationOf(url));
    if (await this.observer.intercept?.(request, response, url, isToRelay)) return;
    if (!isToRelay) return proxyRequest(request, response, url, this.egress);

    const { model } = this;
    const isCount = url.pathname === COUNT_TOKENS_ROUTE;
    const route = isCount ? '/v1/messages' : url.pathname;
    const wire = model && request.method === 'POST' ? wiresFor(model.wires ?? {})[route] : undefined;
    if (model && wire) {
      return this.inTurn(async () => {
        let parsed: WireRequest;
        if (Number(request.headers['content-length']) > LARGEST_REQUEST) {
          return refuse(response, 413, `The request is larger than ${formatSize(LARGEST_REQUEST)}.`);
        }
        try {
          parsed = wire(JSON.parse(await readBody(request, LARGEST_REQUEST)), model.policy);
        } catch (error) {
          return refuse(response, error instanceof TooLargeError ? 413 : 400, clip(messageOf(error), 500));
        }
        if (isCount) return sendJson(response, 200, await countTokens(model, parsed, this.closing.signal));
        await this.forward(model, parsed, response);
      });
    }
    if (model && request.method === 'GET' && url.pathname === '/v1/models') {
      return sendJson(response, 200, { object: 'list', data: [{ id: model.policy.model, object: 'model' }] });
    }
    const attempt = { method: request.method ?? '', host: 'model', port: null, path: clip(target, 2000) };
    this.observer.onNetworkAttempt({ ...attempt, allowed: false, reason: 'not_inference' });
    refuse(response, 404, model ? 'Only inference routes can be reached.' : 'This trial has no model.');
  }

  private async forward(model: GatewayModel, request: WireRequest, response: ServerResponse): Promise<void> {
    const { observer } = this;
    const closing = this.closing.signal;
    if (closing.aborted || response.socket?.destroyed) return;
    const cancel = new AbortController();
    const abort = (): void => cancel.abort();
    response.once('close', abort);
    closing.addEventListener('abort', abort);
    const { exchange, remainder } = await sendUntilTaken(model, request, cancel.signal, observer, {
      open: () =>
        response.writeHead(200, { 'content-type': 'text/event-stream', 'cache-control': 'no-cache' }).flushHeaders(),
      write: (text, soFar) => {
        const written = writeWithBackpressure(response, Buffer.from(text));
        observer.duringReply(soFar);
        return response.writableNeedDrain ? written : undefined;
      },
    });
    closing.removeEventListener('abort', abort);
    response.off('close', abort);
    const wasCut = exchange.reply.finishReason === null && exchange.reply.error === null;
    if (!cancel.signal.aborted) sendRemainder(response, remainder, wasCut);
  }
}
