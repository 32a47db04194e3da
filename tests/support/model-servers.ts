import { once } from 'node:events';
import http, { type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { type ModelConfig, configSchema } from '../../src/config/schema.js';
import { type OpenModel, type OpenModelOptions, openModel } from '../../src/models/model-server.js';

// Stand-ins for model servers, cut down to the fields that trialbox reads and those that could mislead it.

export interface SeenRequest {
  url: string;
  authorization: string | undefined;
  body: { model?: string; tools?: unknown } | undefined;
}

export type Handler = (response: ServerResponse, request: SeenRequest) => void;

/** By path, or `*` for all others. Anything but a handler is sent as JSON. */
export type Routes = Record<string, Handler | object>;

export interface FakeServer {
  origin: string;
  url: string;
  /** A test may change these while the server runs. */
  routes: Routes;
  requests: SeenRequest[];
  stop(): Promise<void>;
}

export function answer(status: number, body: unknown = ''): Handler {
  return (response) => response.writeHead(status).end(typeof body === 'string' ? body : JSON.stringify(body));
}

export async function startFakeServer(routes: Routes, port: number = 0): Promise<FakeServer> {
  const requests: SeenRequest[] = [];
  const handle = async (request: IncomingMessage, response: ServerResponse): Promise<void> => {
    const body = request.method === 'POST' ? ((await json(request)) as SeenRequest['body']) : undefined;
    const seen = { url: request.url ?? '', authorization: request.headers.authorization, body };
    requests.push(seen);
    const route = routes[seen.url] ?? routes['*'] ?? answer(404, '404 page not found');
    (typeof route === 'function' ? route : answer(200, route))(response, seen);
  };
  const server = http.createServer((request, response) => void handle(request, response));
  await once(server.listen(port, '127.0.0.1'), 'listening');
  const stop = (): Promise<void> => new Promise((resolve) => server.close(() => resolve()).closeAllConnections());
  onTestFinished(stop);
  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return { origin, url: `${origin}/v1`, routes, requests, stop };
}

/** A loopback port that was free a moment ago. */
export async function freePort(): Promise<number> {
  const server = await startFakeServer({});
  await server.stop();
  return Number(new URL(server.origin).port);
}

function modelConfig(settings: Record<string, unknown>): ModelConfig {
  return configSchema.parse({ models: { local: settings } }).models.local as ModelConfig;
}

/** Opens a model called `local`, and closes it when the test ends. */
export async function openLocal(
  settings: Record<string, unknown>,
  options: Partial<OpenModelOptions> = {},
): Promise<OpenModel> {
  const model = await openModel('local', modelConfig(settings), { cwd: process.cwd(), ...options });
  onTestFinished(() => model.close());
  return model;
}

export function completion(model: string | undefined): object {
  return { object: 'chat.completion', model, choices: [{ message: { role: 'assistant', content: 'OK' } }] };
}

export function plainRoutes(names: string[] = ['coder']): Routes {
  return {
    '/v1/models': { object: 'list', data: names.map((id) => ({ id, object: 'model' })) },
    '/v1/chat/completions': (response, request) => answer(200, completion(request.body?.model))(response, request),
  } satisfies Record<string, Handler | object>;
}

export function llamaCppRoutes({ file = 'Qwen3-Coder-30B-Q4_K_M.gguf', context = 8192 } = {}): Routes {
  return {
    '/health': { status: 'ok' },
    '/v1/models': { data: [{ id: file, owned_by: 'llamacpp', meta: { n_ctx_train: 262_144 } }] },
    '/v1/chat/completions': completion(file),
    '/props': {
      default_generation_settings: { n_ctx: context },
      total_slots: 4,
      model_path: `/models/${file}`,
      build_info: 'b9222-abc1234',
    },
  };
}

/** Like Ollama, it has nothing to say about a model until a request has loaded it. */
export function ollamaRoutes({ digest = 'a'.repeat(64), context = 4096, vram = 1000, loaded = false } = {}): Routes {
  const running = [
    { name: 'other:7b', digest: 'f'.repeat(64), size: 9, size_vram: 0, context_length: 512 },
    {
      name: 'coder:latest',
      digest,
      size: 1000,
      size_vram: vram,
      context_length: context,
      details: { quantization_level: 'Q4_K_M' },
    },
  ];
  const chat: Handler = (response, request) => {
    loaded = true;
    answer(200, completion(request.body?.model))(response, request);
  };
  const ps: Handler = (response, request) => answer(200, { models: loaded ? running : [] })(response, request);
  return {
    '/v1/models': { data: [{ id: 'coder:latest', owned_by: 'library' }] },
    '/v1/chat/completions': chat,
    '/api/version': { version: '0.24.0' },
    '/api/ps': ps,
  };
}

export function vllmRoutes({ context = 16_384 } = {}): Routes {
  return {
    ...plainRoutes(),
    '/version': { version: '0.26.0' },
    '/v1/models': {
      data: [
        { id: 'coder', owned_by: 'vllm', root: 'Qwen/Qwen3-8B', parent: null, max_model_len: context },
        { id: 'tuned', owned_by: 'vllm', root: '/adapters/tuned', parent: 'coder', max_model_len: null },
      ],
    },
  };
}

export function lmStudioRoutes({ context = 4096 } = {}): Routes {
  return {
    ...plainRoutes(['coder', 'text-embedding-nomic-embed-text-v1.5']),
    '/v1/chat/completions': completion('coder'),
    '/api/v1/models': {
      models: [
        { key: 'text-embedding-nomic-embed-text-v1.5', quantization: null, loaded_instances: [] },
        {
          key: 'qwen/qwen3-8b',
          selected_variant: 'qwen/qwen3-8b@q4_k_m',
          quantization: { name: 'Q4_K_M' },
          max_context_length: 262_144,
          loaded_instances: [{ id: 'coder', config: { context_length: context } }],
        },
      ],
    },
    '*': { error: 'Unexpected endpoint or method. Returning 200 anyway' },
  };
}
