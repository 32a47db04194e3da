// The HTTP and CONNECT proxy for allow-listed hosts.
import { once } from 'node:events';
import http, { type IncomingHttpHeaders, type IncomingMessage, type ServerResponse } from 'node:http';
import net from 'node:net';
import { type Duplex, pipeline } from 'node:stream';
import { clip } from '../common/text.js';
import { type AllowList, type Destination, type Refusal, destinationOf, parseDestination } from './allow-list.js';

/** One line of network.jsonl. */
export interface NetworkAttempt {
  method: string;
  host: string;
  port: number | null;
  path: string | null;
  allowed: boolean;
  reason: Refusal | 'bad_target' | 'not_inference' | null;
}

export interface EgressOptions {
  allowList: AllowList;
  /** Ends every connection. */
  signal: AbortSignal;
  onAttempt(attempt: NetworkAttempt): void;
}

const HOP_BY_HOP = /^(connection|keep-alive|proxy-.*|te|trailer|upgrade)$/;
const endToEnd = (headers: IncomingHttpHeaders): IncomingHttpHeaders =>
  Object.fromEntries(Object.entries(headers).filter(([name]) => !HOP_BY_HOP.test(name)));
const ignore = (): void => undefined;

/** A connection to the destination, or the status that says why there is none. */
async function open(
  request: IncomingMessage,
  destination: Destination | null,
  path: string | null,
  options: EgressOptions,
): Promise<net.Socket | 403 | 502> {
  const verdict = destination === null ? 'bad_target' : await options.allowList.vet(destination);
  const reason = typeof verdict === 'string' ? verdict : null;
  const [host, port] = [clip(destination?.host ?? request.url ?? '', 300), destination?.port ?? null];
  options.onAttempt({
    method: request.method ?? '',
    host,
    port,
    path: path && clip(path, 2000),
    allowed: reason === null,
    reason,
  });
  if (typeof verdict === 'string' || port === null) return verdict === 'unresolved' ? 502 : 403;
  for (const address of verdict) {
    if (options.signal.aborted || request.socket.destroyed) break;
    const socket = net.connect({ host: address, port, allowHalfOpen: true, noDelay: true }).on('error', ignore);
    // The gateway destroys the agent's connections when it stops.
    const hangUp = (): void => void socket.destroy(new Error('the agent hung up'));
    request.socket.once('close', hangUp);
    socket.once('close', () => request.socket.off('close', hangUp));
    if (await once(socket, 'connect').then(Boolean, () => false)) return socket;
  }
  return 502;
}

const explain = (status: 403 | 502): string =>
  status === 403 ? 'This destination is not on the allow-list.\n' : 'This destination cannot be reached.\n';

export async function proxyConnect(
  request: IncomingMessage,
  client: Duplex,
  head: Buffer,
  options: EgressOptions,
): Promise<void> {
  client.on('error', ignore);
  const server = await open(request, parseDestination(request.url ?? ''), null, options);
  if (typeof server === 'number') {
    const body = explain(server);
    const status = `${server} ${http.STATUS_CODES[server]}`;
    client.end(`HTTP/1.1 ${status}\r\nConnection: close\r\nContent-Length: ${body.length}\r\n\r\n${body}`, () =>
      client.destroy(),
    );
    return;
  }
  client.write('HTTP/1.1 200 Connection established\r\n\r\n');
  server.write(head);
  server.on('error', () => client.destroy());
  client.pipe(server).pipe(client);
}

/** For a request whose target is no http URL. It is recorded like any other. */
export async function refuseTarget(
  request: IncomingMessage,
  response: ServerResponse,
  options: EgressOptions,
): Promise<void> {
  await open(request, null, null, options);
  response.writeHead(403, { connection: 'close' }).end(explain(403));
}

export async function proxyRequest(
  request: IncomingMessage,
  response: ServerResponse,
  url: URL,
  options: EgressOptions,
): Promise<void> {
  const path = url.pathname + url.search;
  const server = await open(request, destinationOf(url), path, options);
  if (typeof server === 'number') return void response.writeHead(server, { connection: 'close' }).end(explain(server));
  // The vetted name, not the agent's header, picks the site on a shared address.
  const headers = { ...endToEnd(request.headers), host: url.host };
  const outgoing = http.request({ createConnection: () => server, method: request.method, path, headers }, (answer) => {
    response.writeHead(Math.max(answer.statusCode ?? 502, 200), endToEnd(answer.headers));
    pipeline(answer, response, () => server.destroy());
  });
  outgoing.on('error', () => (response.headersSent ? response.destroy() : response.writeHead(502).end(explain(502))));
  request.pipe(outgoing);
}
