import { once } from 'node:events';
import http from 'node:http';
import net from 'node:net';
import path from 'node:path';
import { text as readAll } from 'node:stream/consumers';
import { setImmediate } from 'node:timers/promises';
import fc from 'fast-check';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { AllowList } from '../../src/gateway/allow-list.js';
import { Gateway, RELAY_URL } from '../../src/gateway/gateway.js';
import { tempDir } from '../support/files.js';

const KEY = 'sk-made/up-0123456789abcdef';
const ASK = { messages: [{ role: 'user', content: 'Hi' }], stream: true };
const event = (value) => `data: ${JSON.stringify(value)}\n\n`;
const delta = (part, finish_reason = null) => event({ choices: [{ index: 0, delta: part, finish_reason }] });
const END = `${delta({}, 'stop')}data: [DONE]\n\n`;
const open = (response) => response.writeHead(200, { 'content-type': 'text/event-stream' });
const streams = (body) => (response) => open(response).end(body);
const answers = (status, body, headers) => (response) => response.writeHead(status, headers).end(body);

/** A server on loopback that notes each request. */
async function listen(answer) {
  const seen = [];
  const server = http.createServer(async (request, response) => {
    seen.push({ url: request.url, headers: request.headers, socket: request.socket, body: await readAll(request) });
    await answer(response);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return { port: server.address().port, seen };
}

/** A gateway on a Unix socket, before a model that does `answer`. Every name resolves to loopback. */
async function start(answer, allow = () => [], observer = {}) {
  const model = await listen(answer);
  const url = `http://127.0.0.1:${model.port}/v1`;
  const [exchanges, attempts, lookups] = [[], [], []];
  const allowList = new AllowList(allow(model.port), [url], async (host) => (lookups.push(host), ['127.0.0.1']));
  const gateway = new Gateway({ url, apiKey: KEY, policy: { model: 'pinned', tools: ['bash'] } }, allowList, {
    beforeRequest: async () => undefined,
    duringReply: () => undefined,
    afterExchange: (exchange) => exchanges.push(exchange),
    onNetworkAttempt: (attempt) => attempts.push(attempt),
    ...observer,
  });
  const socketPath = path.join(tempDir(), 's');
  const door = net.createServer({ allowHalfOpen: true }, (socket) => gateway.accept(socket));
  await once(door.listen(socketPath), 'listening');
  onTestFinished(() => gateway.close().then(() => void door.close()));

  const send = (method, target, body, headers) =>
    http.request({ socketPath, method, path: target, headers, agent: false }).end(body);
  const fetch = async (...request) => {
    const [response] = await once(send(...request), 'response');
    const body = await readAll(response).catch(() => null);
    return { status: response.statusCode, headers: response.headers, body };
  };
  const question = ['POST', '/v1/chat/completions', JSON.stringify(ASK), { authorization: 'Bearer placeholder' }];
  const [ask, begin] = [() => fetch(...question), () => send(...question).on('error', () => undefined)];
  return { gateway, model, socketPath, exchanges, attempts, lookups, send, fetch, ask, begin };
}

describe('the model', () => {
  it('gets the real key and the pinned name', async () => {
    const { ask, model } = await start(streams(delta({ content: 'Hi' }) + END));
    expect((await ask()).status).toBe(200);
    expect(model.seen).toMatchObject([{ url: '/v1/chat/completions', headers: { authorization: `Bearer ${KEY}` } }]);
    expect(JSON.parse(model.seen[0].body).model).toBe('pinned');
  });

  it('is relayed alike wherever its chunks end', async () => {
    const call = delta({ tool_calls: [{ index: 0, id: 'a', function: { name: 'bash', arguments: '{"é":1}' } }] });
    const bytes = Buffer.from((delta({ content: 'größe 😀', vendor: 1 }) + call + END).replaceAll('\n', '\r\n'));
    let cuts = [0];
    const { ask, exchanges } = await start(async (response) => {
      open(response);
      for (const [at, from] of cuts.entries()) {
        response.write(bytes.subarray(from, cuts[at + 1]));
        await setImmediate();
      }
      response.end();
    });
    const whole = await ask();
    expect(whole.body).toContain('{"content":"größe 😀","vendor":1}');
    const property = fc.asyncProperty(fc.uniqueArray(fc.nat(bytes.length)), async (places) => {
      cuts = [0, ...places.sort((a, b) => a - b)];
      expect((await ask()).body).toBe(whole.body);
      expect(exchanges.at(-1)).toMatchObject({ fault: null, reply: { toolCalls: [{ arguments: '{"é":1}' }] } });
    });
    await fc.assert(property, { seed: 1, numRuns: 40, examples: [[[...bytes.keys()]]] });
  });

  const error = (message) => JSON.stringify({ error: { message } });
  const breaks = (response) => open(response).write(delta({ content: 'a' }), () => response.destroy());
  it.each([
    ['http', answers(500, error('down')), 500],
    ['http', answers(429, error('maximum context length is 5 a minute')), 429],
    ['http', answers(302, '', { location: '/elsewhere' }), 502],
    ['overflow', answers(400, error('the request exceeds the available context size')), 400],
    ['malformed_tool_call', answers(500, error('error parsing tool call')), 500],
    ['stream_error', streams(`${delta({ content: 'a' })}data: ${error('busy')}\n\n`), 200],
    ['stream_error', answers(200, '<html>'), 200],
    ['overflow', streams('error: context size has been exceeded\n\n'), 200],
    ['cut', streams(delta({ content: 'a' })), 200],
    ['cut', breaks, 200],
    ['empty', streams(END), 200],
    ['unreachable', (response) => response.destroy(), 502],
  ])('fault %#: %s', async (kind, answer, status) => {
    const { ask, exchanges } = await start(answer);
    const reply = await ask();
    expect(exchanges).toMatchObject([{ fault: { kind }, cancelled: false }]);
    // A cut stream must not end cleanly for the agent either.
    expect([reply.status, reply.body === null]).toEqual([status, kind === 'cut']);
  });

  it.each([
    [answers(401, error(`Bad key ${KEY}`))],
    [answers(401, error(KEY).replace('/', '\\/'))],
    [streams(`data: ${error(`Bad key ${KEY}`)}\n\n`)],
    [streams(`data: ${'x'.repeat(185)}${KEY}\n\n`)],
    [answers(200, error(KEY))],
  ])('has its key masked in error %#', async (answer) => {
    const { ask, exchanges } = await start(answer);
    const { body } = await ask();
    expect(body).toContain('[secret]');
    expect(body + JSON.stringify(exchanges)).not.toContain('sk-made');
  });

  it('passes on how long to wait', async () => {
    const { ask } = await start(answers(429, '{}', { 'retry-after': '7' }));
    expect((await ask()).headers['retry-after']).toBe('7');
  });

  it.each(['the agent hangs up', 'the gateway closes'])('sends text at once, and stops when %s', async (how) => {
    let closed;
    const { begin, gateway, exchanges } = await start((response) => {
      closed = once(response, 'close');
      open(response).write(delta({ content: 'First' }));
    });
    const request = begin();
    const [response] = await once(request, 'response');
    expect(String(await once(response, 'data'))).toContain('First');
    response.on('error', () => undefined);
    await (how === 'the agent hangs up' ? request.destroy() : gateway.close());
    await closed;
    await vi.waitFor(() => expect(exchanges).toMatchObject([{ cancelled: true, fault: null }]), 10_000);
  });

  it('passes on all text of a reply that stalls, and of one that breaks off', async () => {
    let reply;
    const { begin, exchanges } = await start((response) => (reply = open(response)).write(delta({ content: 'a' })));
    const [response] = await once(begin(), 'response');
    let body = '';
    response.on('data', (piece) => (body += piece)).on('error', () => undefined);
    await once(response, 'data');
    reply.write(delta({ content: 'b' }));
    await once(response, 'data');
    reply.write(delta({ content: 'c' }), () => reply.destroy());
    await new Promise((resolve) => response.once('close', resolve));
    expect(body).toBe(['a', 'b', 'c'].map((content) => delta({ content })).join(''));
    expect(exchanges).toMatchObject([{ reply: { text: 'abc' }, fault: { kind: 'cut' } }]);
  });

  it('waits for an agent that does not read, and then goes on', async () => {
    const comments = ':\n'.repeat(5000);
    let reply;
    const { begin, exchanges } = await start((response) => (reply = open(response)).write(delta({ content: 'a' })));
    const [response] = await once(begin(), 'response');
    // Until the model's own writes stay stuck.
    const drains = () => once(reply, 'drain', { signal: AbortSignal.timeout(300) }).catch(() => false);
    let writes = 0;
    while (reply.write(delta({ vendor: comments })) || (await drains())) expect(++writes).toBeLessThan(10_000);
    reply.end(END);
    expect(await readAll(response)).toMatch(/\[DONE]\n\n$/);
    expect(exchanges).toMatchObject([{ fault: null }]);
  });

  it('is asked over one connection, which closes with the gateway', async () => {
    const { ask, model, gateway } = await start(streams(delta({ content: 'Hi' }) + END));
    for (let n = 0; n < 3; n++) await ask();
    const sockets = new Set(model.seen.map(({ socket }) => socket));
    expect(sockets.size).toBe(1);
    await Promise.all([once([...sockets][0], 'close'), gateway.close()]);
  });

  it('is at no fault for closing a kept connection', async () => {
    const { ask, model, exchanges } = await start((response) => {
      if (model.seen.length !== 2) return streams(delta({ content: 'Hi' }) + END)(response);
      response.destroy();
      // The harness is busy, and hears of it late.
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 300);
    });
    expect([(await ask()).status, (await ask()).status, model.seen.length]).toEqual([200, 200, 3]);
    expect(exchanges.map(({ fault }) => fault)).toEqual([null, null]);
  });

  it.each([
    ['on which the trial was stopped', (gateway) => void gateway.close()],
    ['that could not be recorded', () => Promise.reject(new Error('too deep'))],
  ])('never sees a request %s', async (_, observe) => {
    const beforeRequest = async () => observe(gateway);
    const { begin, gateway, model } = await start(streams(END), undefined, { beforeRequest });
    await once(begin(), 'error');
    await gateway.close();
    expect(model.seen).toEqual([]);
  });

  it('gets two requests at a time, and none of those that wait once the gateway closes', async () => {
    const { begin, gateway, model, exchanges } = await start(() => undefined);
    for (let n = 0; n < 5; n++) begin();
    await vi.waitFor(() => expect(model.seen).toHaveLength(2), 10_000);
    await gateway.close();
    expect(exchanges.map(({ cancelled }) => cancelled)).toEqual([true, true]);
  });

  it('is reached on its inference routes only', async () => {
    const { fetch, model, attempts } = await start(streams(END));
    for (const target of ['/slots', '/v1/../api/pull', `${RELAY_URL}/props`, '//x/v1/chat/completions']) {
      expect((await fetch('POST', target, '{}')).status).toBe(404);
      expect(attempts.at(-1)).toMatchObject({ path: target, allowed: false, reason: 'not_inference' });
    }
    expect(JSON.parse((await fetch('GET', '/v1/models')).body).data).toEqual([{ id: 'pinned', object: 'model' }]);
    expect(model.seen).toEqual([]);
  });

  it('never sees a request that is broken or too large', async () => {
    const { fetch, model } = await start(streams(END));
    const status = async (...rest) => (await fetch('POST', '/v1/chat/completions', ...rest)).status;
    expect([await status('{'), await status('{"messages":5}')]).toEqual([400, 400]);
    expect(await status('{}', { 'content-length': 9_000_000 })).toBe(413);
    expect(model.seen).toEqual([]);
  });
});

describe.each(['GET', 'CONNECT'])('egress by %s', (method) => {
  async function reach({ fetch, send }, authority) {
    if (method === 'GET') return fetch('GET', `http://${authority}/a?b=1`, undefined, { host: 'other.test' });
    const [response, socket] = await once(send('CONNECT', authority), 'connect');
    if (response.statusCode !== 200) return { status: response.statusCode };
    socket.write(`GET /a?b=1 HTTP/1.0\r\nHost: ${authority}\r\n\r\n`);
    return { status: 200, body: (await readAll(socket)).split('\r\n\r\n')[1] };
  }

  it('reaches a listed host, and looks up no other', async () => {
    const site = await listen(answers(200, 'hello'));
    const world = await start(streams(END), () => [`*.site.test:${site.port}`, `127.0.0.1:${site.port}`]);
    expect((await reach(world, `secret.other.test:${site.port}`)).status).toBe(403);
    expect(await reach(world, `www.site.test:${site.port}`)).toMatchObject({ status: 200, body: 'hello' });
    expect(site.seen).toMatchObject([{ url: '/a?b=1', headers: { host: `www.site.test:${site.port}` } }]);
    expect(world.lookups).toEqual(['www.site.test']);
    expect(world.attempts).toMatchObject([
      { method, host: 'secret.other.test', port: site.port, allowed: false, reason: 'not_listed' },
      { method, host: 'www.site.test', port: site.port, allowed: true, reason: null },
    ]);
  });

  it("refuses a listed name at a private address, and the model server's port", async () => {
    const site = await listen(answers(200, 'hello'));
    const world = await start(streams(END), (port) => [`site.test:${site.port}`, `127.0.0.1:${port}`]);
    expect((await reach(world, `site.test:${site.port}`)).status).toBe(403);
    expect((await reach(world, `127.0.0.1:${world.model.port}`)).status).toBe(403);
    expect(world.attempts.map(({ reason }) => reason)).toEqual(['private_address', 'model_server']);
    expect([...site.seen, ...world.model.seen]).toEqual([]);
  });

  it('records a target that it cannot read', async () => {
    const { send, attempts } = await start(streams(END));
    const request = send(method, method === 'GET' ? 'file:///a' : 'site.test');
    const [response] = await once(request, method === 'GET' ? 'response' : 'connect');
    expect([response.statusCode, attempts[0].reason]).toEqual([403, 'bad_target']);
  });
});

it('ends open tunnels when it closes', async () => {
  const site = await listen(answers(200, 'hello'));
  const { send, gateway } = await start(streams(END), () => [`127.0.0.1:${site.port}`]);
  const [, socket] = await once(send('CONNECT', `127.0.0.1:${site.port}`), 'connect');
  await gateway.close();
  expect(await readAll(socket)).toBe('');
});

it('takes only so many connections', async () => {
  const { socketPath, fetch } = await start(streams(END));
  const held = [];
  while (held.length < 256) await once(held[held.push(net.connect(socketPath)) - 1], 'connect');
  await expect(fetch('GET', '/v1/models')).rejects.toThrow();
  for (const socket of held) socket.destroy();
  await vi.waitFor(async () => expect((await fetch('GET', '/v1/models')).status).toBe(200), 10_000);
});
