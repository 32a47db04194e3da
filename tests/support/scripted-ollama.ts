// A stand-in for Ollama that loads, keeps, unloads and forwards models as the real one does.
import { answer, startFakeServer } from './model-servers.js';

const tagged = (name) => (name.includes(':') ? name : `${name}:latest`);

/** `models` maps each name to its `parameters`, `remote_host` and `vram`. A test may change them, and `loaded`. */
export async function startScriptedOllama(models, { loaded = new Set(), onChange = () => {} } = {}) {
  const find = (name) => Object.keys(models).find((known) => tagged(known) === tagged(name));
  const json = (reply) => (response, request) => answer(200, reply(request.body))(response, request);
  const chat = (response, { body }) => {
    const name = find(body.model);
    if (name && !models[name].remote_host) loaded.add(name);
    onChange(loaded);
    const choice = { index: 0, finish_reason: 'stop', [body.stream ? 'delta' : 'message']: { content: 'OK' } };
    const reply = JSON.stringify({ model: body.model, choices: [choice] });
    response.setHeader('content-type', body.stream ? 'text/event-stream' : 'application/json');
    response.end(body.stream ? `data: ${reply}\n\ndata: [DONE]\n\n` : reply);
  };
  const server = await startFakeServer({
    '/api/version': { version: '0.24.0' },
    '/v1/chat/completions': chat,
    '/v1/models': json(() => ({ data: Object.keys(models).map((name) => ({ id: tagged(name) })) })),
    '/api/tags': json(() => ({
      models: Object.entries(models).map(([name, { remote_host }]) => ({ name: tagged(name), remote_host })),
    })),
    '/api/show': json(({ model }) => models[find(model)] ?? {}),
    '/api/ps': json(() => ({
      models: [...loaded].map((name) => {
        const { vram = 1000 } = models[name];
        return { name: tagged(name), size: vram, size_vram: vram, context_length: 32_768 };
      }),
    })),
    // The memory is freed a little after the answer.
    '/api/generate': json(({ model, keep_alive }) => {
      if (keep_alive === 0) setTimeout(() => loaded.delete(find(model)) && onChange(loaded), 30);
      return { done: true, done_reason: 'unload' };
    }),
  });
  const chats = () => server.requests.filter(({ url }) => url === '/v1/chat/completions').map(({ body }) => body);
  return { ...server, models, loaded, chats };
}
