import { once } from 'node:events';
import http from 'node:http';

/** An HTTP server on the loopback that counts the connections it gets. */
export async function startListener(answer) {
  const server = http.createServer((_request, response) => response.end(answer));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address();
  const listener = {
    port,
    address: `127.0.0.1:${port}`,
    connections: 0,
    close: () => server.close().closeAllConnections(),
  };
  server.on('connection', () => listener.connections++);
  return listener;
}
