// Names are resolved by the test, and every connection goes to a listener of its own.
import { once } from 'node:events';
import http from 'node:http';
import net from 'node:net';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { SetupNetwork } from '../../../src/task/setup/network.js';
import { startListener } from '../../support/listeners.js';

async function listening(server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return server.address().port;
}

async function open(rules) {
  const lookups = [];
  const resolve = async (host) => (
    lookups.push(host),
    host.startsWith('inside.') ? ['127.0.0.1'] : Promise.reject(new Error('none'))
  );
  const network = new SetupNetwork(
    { granted: [], own: [], modelUrls: [], proxy: null, noProxy: [], ...rules },
    resolve,
  );
  const port = await listening(net.createServer((socket) => network.accept(socket)));
  onTestFinished(() => network.close());
  const send = (line) => {
    const socket = net.connect(port, '127.0.0.1');
    socket.write(`${line} HTTP/1.1\r\nHost: any\r\nConnection: close\r\n\r\n`);
    return text(socket).catch(() => '');
  };
  return { network, send, lookups };
}

test('only a name that the config lists may lead to a private address', async () => {
  const mirror = await startListener('package');
  onTestFinished(mirror.close);
  const [mine, theirs] = [`inside.mine.test:${mirror.port}`, `inside.theirs.test:${mirror.port}`];
  const { network, send, lookups } = await open({ granted: [mine], own: [theirs] });
  expect(await send(`GET http://${theirs}/`)).toContain(' 403 ');
  expect(await send(`CONNECT ${theirs}`)).toContain(' 403 ');
  expect([mirror.connections, network.refused.get(theirs)]).toEqual([0, 'private_address']);
  expect(await send(`GET http://${mine}/`)).toContain('package');
  expect(lookups).toEqual(['inside.theirs.test', 'inside.mine.test']);
});

test("the company's proxy gets the login, and only requests that are allowed", async () => {
  const seen = [];
  const note = ({ url, headers }) => seen.push(`${url} ${atob(headers['proxy-authorization'].slice(6))}`);
  const proxy = http.createServer((request, response) => (note(request), response.end('by proxy')));
  proxy.on('connect', (request, socket) => {
    note(request);
    socket.end(request.url.endsWith(':443') ? 'HTTP/1.1 200 OK\r\n\r\ntunnel' : 'HTTP/1.1 407 No\r\n\r\n');
  });
  const direct = await startListener('direct');
  onTestFinished(direct.close);
  const { network, send, lookups } = await open({
    granted: ['mirror.test:80', 'mirror.test:443', 'mirror.test:444', `inside.near.test:${direct.port}`],
    own: ['unknown.test:443', `inside.theirs.test:${direct.port}`],
    proxy: new URL(`http://me:p%40ss@127.0.0.1:${await listening(proxy)}`),
    noProxy: ['*.near.test'],
  });
  expect(await send('GET http://mirror.test/a')).toContain('by proxy');
  expect(await send('CONNECT mirror.test:443')).toMatch(/ 200 [^]*tunnel$/);
  expect(await send(`GET http://inside.near.test:${direct.port}/`)).toContain('direct');
  for (const target of [
    'unknown.test:443',
    'unlisted.test:443',
    `inside.theirs.test:${direct.port}`,
    'mirror.test:444',
  ])
    expect(await send(`CONNECT ${target}`)).not.toContain(' 200 ');
  expect(seen).toEqual(['http://mirror.test/a me:p@ss', 'mirror.test:443 me:p@ss', 'mirror.test:444 me:p@ss']);
  expect(lookups.filter((host) => host === 'mirror.test')).toHaveLength(1);
  expect(network.refused.get('setup.proxy')).toBe('it answers 407 for mirror.test:444');
});
