import { describe, expect, it } from 'vitest';
import { HostError, InputError } from '../../src/common/errors.js';
import {
  type Handler,
  type Routes,
  answer,
  completion,
  freePort,
  llamaCppRoutes,
  lmStudioRoutes,
  openLocal,
  plainRoutes,
  startFakeServer,
} from '../support/model-servers.js';

const CHAT = '/v1/chat/completions';
const KEY = 'sk-test-0123456789';

async function failureOf(...args: Parameters<typeof openLocal>): Promise<Error> {
  return openLocal(...args).then(
    () => expect.unreachable('the model opened'),
    (error: Error) => error,
  );
}

describe('the name', () => {
  it('is the one listed, and is warmed with one request that has no tools', async () => {
    const server = await startFakeServer(plainRoutes(['only']));
    expect(await openLocal({ url: server.url })).toMatchObject({ key: 'local', name: 'only', url: server.url });
    const chats = server.requests.filter(({ url }) => url === CHAT);
    expect(chats.map(({ body }) => [body?.model, body?.tools])).toEqual([['only', undefined]]);
  });

  it.each<[Routes, string]>([
    [plainRoutes(['a', 'b']), 'Set models.local.name to one of: a, b.'],
    [{ '/v1/models': { data: null } }, 'lists no chat models'],
    [{ [CHAT]: completion('a') }, 'Set models.local.name'],
  ])('must be given when the list does not settle it (case %#)', async (routes, message) => {
    const error = await failureOf({ url: (await startFakeServer(routes)).url });
    expect(error).toBeInstanceOf(InputError);
    expect(error.message).toContain(message);
  });

  it.each([plainRoutes(['other']), { [CHAT]: completion('coder') }])('need not be listed', async (routes) => {
    const model = await openLocal({ url: (await startFakeServer(routes)).url, name: 'coder' });
    expect(model.warnings).toEqual([]);
    expect(await model.isAlive()).toBe(true);
  });

  it.each([
    [404, { error: { message: "model 'codr' not found", type: 'not_found_error' } }],
    [404, { error: { message: 'The model `codr` does not exist.', type: 'NotFoundError' } }],
    [400, { error: { message: 'Invalid model identifier "codr".', code: 'model_not_found' } }],
  ])('is refused with a suggestion when the server does not know it (case %#)', async (status, body) => {
    const server = await startFakeServer({ ...plainRoutes(['coder', 'writer']), [CHAT]: answer(status, body) });
    const error = await failureOf({ url: server.url, name: 'codr' });
    expect(error).toBeInstanceOf(InputError);
    expect(error.message).toMatch(/has no model "codr".*Did you mean "coder"/s);
  });
});

describe.each([{ name: 'coder' }, {}])('with %j', (named) => {
  it('says when nothing listens', async () => {
    const error = await failureOf({ url: `http://127.0.0.1:${await freePort()}/v1`, ...named });
    expect(error).toBeInstanceOf(HostError);
    expect(error.message).toMatch(/does not answer.*ECONNREFUSED.*Start it/s);
  });

  it('says when the server does not speak TLS', async () => {
    const { url } = await startFakeServer(plainRoutes());
    expect((await failureOf({ url: url.replace('http', 'https'), ...named })).message).toContain('with http://');
  });

  it.each([plainRoutes(), lmStudioRoutes(), { ...plainRoutes(), '*': answer(200, '<!DOCTYPE html><p>Chat') }])(
    'gives the right URL when /v1 is missing (case %#)',
    async (routes) => {
      const server = await startFakeServer(routes);
      const error = await failureOf({ url: server.origin, ...named });
      expect(error).toBeInstanceOf(InputError);
      expect(error.message).toContain(`Set models.local.url to ${server.url}.`);
    },
  );

  it('says when the key is refused, without repeating it', async () => {
    const { url } = await startFakeServer({ '*': answer(401, { error: { message: `Incorrect key: ${KEY}` } }) });
    const { message } = await failureOf({ url, apiKeyEnv: 'MODEL_KEY', ...named }, { env: { MODEL_KEY: KEY } });
    expect(message).toMatch(/refused the key.*Set MODEL_KEY/s);
    expect(message).not.toContain(KEY);
    expect((await failureOf({ url, ...named })).message).toMatch(/wants a key.*apiKeyEnv/s);
  });
});

describe('the key', () => {
  it('goes with every request', async () => {
    const server = await startFakeServer(llamaCppRoutes());
    const model = await openLocal({ url: server.url, apiKeyEnv: 'MODEL_KEY' }, { env: { MODEL_KEY: `${KEY}\n` } });
    expect(model.apiKey).toBe(KEY);
    expect(new Set(server.requests.map(({ authorization }) => authorization))).toEqual(new Set([`Bearer ${KEY}`]));
  });

  it.each([undefined, '', `${KEY}\nmore`])('is refused when it is %j', async (value) => {
    const server = await startFakeServer(plainRoutes());
    const error = await failureOf({ url: server.url, apiKeyEnv: 'MODEL_KEY' }, { env: { MODEL_KEY: value } });
    expect(error).toBeInstanceOf(InputError);
    expect(error.message).toContain('MODEL_KEY');
    expect(error.message).not.toContain(KEY);
    expect(server.requests).toEqual([]);
  });

  it('does not follow a redirect', async () => {
    const elsewhere = await startFakeServer(plainRoutes());
    const redirect: Handler = (response, { url }) =>
      response.writeHead(307, { location: elsewhere.origin + url }).end();
    const { url } = await startFakeServer({ '*': redirect });
    expect((await failureOf({ url, name: 'coder' })).message).toContain('HTTP 307');
    expect(elsewhere.requests).toEqual([]);
  });
});

describe('the warm-up', () => {
  it.each<[string, Handler]>([
    ['500', answer(500, { error: { message: `bad day for ${KEY}` } })],
    ['503', answer(503)],
    ['429', answer(429)],
    ['400', answer(400, { error: { message: "This model's maximum context length is 5 tokens." } })],
    ['404 beside a list of models', answer(404)],
    ['an empty body', answer(200)],
    ['no choices', answer(200, { choices: [] })],
    ['a dropped socket', (response) => response.destroy()],
    ['half a body', (response) => response.write('{"choi', () => response.destroy())],
  ])('only warns on %s', async (_, handler) => {
    const { url } = await startFakeServer({ ...plainRoutes(), [CHAT]: handler });
    const { warnings } = await openLocal({ url, apiKeyEnv: 'MODEL_KEY' }, { env: { MODEL_KEY: KEY } });
    expect(warnings).toEqual([{ code: 'warm_up_failed', message: expect.not.stringContaining(KEY) }]);
  });

  it('only warns when every route fails', async () => {
    const { url } = await startFakeServer({ '*': answer(503) });
    expect((await openLocal({ url, name: 'coder' })).warnings).toMatchObject([{ code: 'warm_up_failed' }]);
  });

  it('reads a reply that is streamed unasked', async () => {
    const stream = answer(200, `data: ${JSON.stringify(completion('real'))}\n\ndata: [DONE]\n\n`);
    const { url } = await startFakeServer({ ...plainRoutes(), [CHAT]: stream });
    expect(await openLocal({ url })).toMatchObject({ warnings: [], facts: { reportedModel: 'real' } });
  });

  it('waits for a llama.cpp that is still loading', async () => {
    let polls = 0;
    const loading: Handler = (response, request) => {
      if (request.url === '/health' && ++polls === 2) Object.assign(server.routes, llamaCppRoutes());
      answer(503, { error: { message: 'Loading model' } })(response, request);
    };
    const server = await startFakeServer({ '*': loading });
    expect(await openLocal({ url: server.url })).toMatchObject({ warnings: [], facts: { kind: 'llama.cpp' } });
  });

  it('gives up after startTimeout', async () => {
    const { url } = await startFakeServer({ ...plainRoutes(), [CHAT]: () => {} });
    expect((await failureOf({ url, startTimeout: '200ms' })).message).toContain('raise models.local.startTimeout');
  });

  it('stops when the signal aborts', async () => {
    const controller = new AbortController();
    const reason = new Error('interrupted');
    const { url } = await startFakeServer({ ...plainRoutes(), [CHAT]: () => controller.abort(reason) });
    expect(await failureOf({ url }, { signal: controller.signal })).toBe(reason);
  });
});

describe('a server that dies', () => {
  it('cannot be revived until it is back', async () => {
    const server = await startFakeServer(plainRoutes());
    const model = await openLocal({ url: server.url });
    await server.stop();
    expect(await model.isAlive()).toBe(false);
    await expect(model.revive()).rejects.toThrow(HostError);

    const again = await startFakeServer(plainRoutes(), Number(new URL(server.url).port));
    await Promise.all([model.revive(), model.revive()]);
    expect(again.requests.filter(({ url }) => url === CHAT)).toHaveLength(1);
    expect(await model.isAlive()).toBe(true);
  });

  it('is dead behind a proxy that still answers', async () => {
    const server = await startFakeServer(plainRoutes());
    const model = await openLocal({ url: server.url });
    Object.assign(server.routes, { '/v1/models': answer(502), [CHAT]: answer(502) });
    expect(await model.isAlive()).toBe(false);
    await expect(model.revive()).rejects.toThrow(HostError);
  });
});
