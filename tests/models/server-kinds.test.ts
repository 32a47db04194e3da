import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { HostError } from '../../src/common/errors.js';
import { VERSION } from '../../src/common/package.js';
import { NO_FACTS, serverFactsSchema } from '../../src/models/server-facts.js';
import {
  type Routes,
  llamaCppRoutes,
  lmStudioRoutes,
  ollamaRoutes,
  openLocal,
  plainRoutes,
  startFakeServer,
  vllmRoutes,
} from '../support/model-servers.js';

async function open(routes: Routes, settings: object = {}): ReturnType<typeof openLocal> {
  return openLocal({ url: (await startFakeServer(routes)).url, ...settings });
}

describe('facts', () => {
  it('reads llama.cpp', async () => {
    const { facts, warnings } = await open(llamaCppRoutes(), { name: 'qwen3-coder', context: 8192 });
    expect(warnings).toEqual([]);
    expect(facts).toEqual({
      ...NO_FACTS,
      kind: 'llama.cpp',
      version: 'b9222-abc1234',
      modelFile: '/models/Qwen3-Coder-30B-Q4_K_M.gguf',
      quantization: 'Q4_K_M',
      servedContext: 8192,
      slots: 4,
      reportedModel: 'Qwen3-Coder-30B-Q4_K_M.gguf',
    });
  });

  it.each([
    ['qwen2.5-0.5b-instruct-q8_0.gguf', 'Q8_0'],
    ['Qwen3-30B-UD-IQ3_XXS-00001-of-00002.gguf', 'IQ3_XXS'],
    ['model.Q5_K_S_imatrix.gguf', 'Q5_K_S'],
    ['gpt-oss-20b-mxfp4.gguf', 'MXFP4'],
    ['model-BF16.gguf', 'BF16'],
    ['Q4_0/qwq-32b.gguf', null],
  ])('takes the quantisation of %s from its name', async (file, quantization) => {
    expect((await open(llamaCppRoutes({ file }))).facts.quantization).toBe(quantization);
  });

  it("takes llama.cpp's word for the quantisation of a file whose name is silent", async () => {
    const routes = llamaCppRoutes({ file: 'model.gguf' });
    const { facts } = await open({ ...routes, '/props': { ...routes['/props'], model_ftype: 'Q4_K - Medium' } });
    expect(facts.quantization).toBe('Q4_K - Medium');
  });

  it('asks a llama.cpp router about the one model', async () => {
    const { facts } = await open({
      ...plainRoutes(['org/coder']),
      '/props': { role: 'router', build_info: 'b1', model_path: 'none', default_generation_settings: { n_ctx: 0 } },
      '/props?model=org%2Fcoder&autoload=false': llamaCppRoutes({ context: 2048 })['/props'] as object,
    });
    expect(facts).toMatchObject({ kind: 'llama.cpp', version: 'b1', servedContext: 2048, quantization: 'Q4_K_M' });
  });

  it('reads Ollama after loading the model, whose name may lack its tag', async () => {
    const { facts, warnings } = await open(ollamaRoutes(), { name: 'Coder' });
    expect(warnings).toEqual([]);
    expect(facts).toEqual({
      ...NO_FACTS,
      kind: 'ollama',
      version: '0.24.0',
      modelDigest: 'a'.repeat(64),
      quantization: 'Q4_K_M',
      servedContext: 4096,
      cpuOffload: false,
      reportedModel: 'Coder',
    });
  });

  it.each([
    ['coder', 'Qwen/Qwen3-8B'],
    ['tuned', '/adapters/tuned'],
  ])('reads vLLM serving %s', async (name, modelFile) => {
    const { facts } = await open(vllmRoutes(), { name });
    expect(facts).toMatchObject({ kind: 'vllm', version: '0.26.0', modelFile, servedContext: 16_384 });
  });

  it('reads LM Studio, and passes over its embedding model', async () => {
    const { name, facts } = await open(lmStudioRoutes());
    expect(name).toBe('coder');
    expect(facts).toMatchObject({
      kind: 'lm-studio',
      modelFile: 'qwen/qwen3-8b@q4_k_m',
      quantization: 'Q4_K_M',
      servedContext: 4096,
    });
  });

  it('reads the older API of LM Studio', async () => {
    const model = { id: 'coder', state: 'loaded', quantization: '4bit', loaded_context_length: 2048 };
    const { facts } = await open({ ...plainRoutes(), '/api/v0/models': { data: [model] } });
    expect(facts).toMatchObject({ kind: 'lm-studio', quantization: '4bit', servedContext: 2048 });
  });

  it('knows the scripted model', async () => {
    const routes = { ...plainRoutes(), '/v1/models': { data: [{ id: 'x', owned_by: 'trialbox-scripted' }] } };
    expect((await open(routes)).facts).toMatchObject({ kind: 'scripted', version: VERSION });
  });

  it('guesses nothing about another server', async () => {
    const { facts } = await open(plainRoutes(), { context: 65_536 });
    expect(facts).toEqual({ ...NO_FACTS, reportedModel: 'coder' });
  });

  it("stays under a proxy's prefix", async () => {
    const routes = Object.entries(ollamaRoutes()).map(([path, route]) => [`/gpu1${path}`, route]);
    const server = await startFakeServer(Object.fromEntries(routes));
    expect((await openLocal({ url: `${server.origin}/gpu1/v1` })).facts.servedContext).toBe(4096);
    expect(server.requests.filter(({ url }) => !url.startsWith('/gpu1/'))).toEqual([]);
  });

  it('gives valid facts whatever the probes are told', async () => {
    const server = await startFakeServer(plainRoutes());
    const odd = fc.jsonValue({ maxDepth: 1 });
    const entry = fc.record({ id: fc.constant('coder'), name: fc.constant('coder'), max_model_len: odd, size: odd });
    const body = fc.record(
      {
        version: odd,
        model_path: odd,
        default_generation_settings: fc.record({ n_ctx: odd }),
        models: fc.array(entry),
        data: fc.array(entry),
      },
      { requiredKeys: [] },
    );
    const property = fc.asyncProperty(body, async (anything) => {
      Object.assign(server.routes, { '*': anything, '/v1/models': anything });
      serverFactsSchema.parse((await openLocal({ url: server.url, name: 'coder' })).facts);
    });
    await fc.assert(property, { seed: 1, numRuns: 40 });
  });
});

describe('checks before the first trial', () => {
  it.each([
    ['llama.cpp', llamaCppRoutes(), '--ctx-size 65536'],
    ['Ollama', ollamaRoutes(), 'OLLAMA_CONTEXT_LENGTH=65536'],
    ['vLLM', vllmRoutes(), '--max-model-len 65536'],
    ['LM Studio', lmStudioRoutes(), '--context-length 65536'],
  ])('refuses %s with less context than declared', async (_, routes, cure) => {
    const opening = open(routes, { name: 'coder', context: 65_536 });
    await expect(opening).rejects.toThrow(HostError);
    await expect(opening).rejects.toThrow(cure);
  });

  it("warns when llama.cpp's chat template leaves the tools out", async () => {
    const routes = llamaCppRoutes();
    const props = { ...routes['/props'], chat_template_caps: { supports_tools: false } };
    expect((await open({ ...routes, '/props': props })).warnings).toMatchObject([{ code: 'tools_unsupported' }]);
  });

  it('warns of CPU offload', async () => {
    const { warnings } = await open(ollamaRoutes({ vram: 600 }));
    expect(warnings).toEqual([{ code: 'cpu_offload', message: expect.stringContaining('ollama stop') }]);
  });

  it.each([llamaCppRoutes(), lmStudioRoutes()])('warns when a server answers for another model', async (routes) => {
    const { warnings, facts } = await open(routes, { name: 'devstral' });
    expect(warnings).toMatchObject([{ code: 'model_mismatch' }]);
    expect(facts.servedContext).not.toBeNull();
  });
});

describe('recheck', () => {
  it.each<[string[], Routes, Routes]>([
    [[], llamaCppRoutes(), llamaCppRoutes({ context: 16_384 })],
    [['context_shrunk', 'cpu_offload'], ollamaRoutes(), ollamaRoutes({ loaded: true, context: 2048, vram: 1 })],
    [[], ollamaRoutes(), ollamaRoutes({ loaded: false })],
    [['context_shrunk'], vllmRoutes(), vllmRoutes({ context: 4096 })],
    [['context_shrunk'], lmStudioRoutes(), lmStudioRoutes({ context: 2048 })],
  ])('finds %j (case %#)', async (codes, before, after) => {
    const server = await startFakeServer(before);
    const model = await openLocal({ url: server.url, name: 'coder' });
    Object.assign(server.routes, after);
    server.requests.length = 0;
    expect((await model.recheck()).map(({ code }) => code)).toEqual(codes);
    expect(server.requests.filter(({ url, body }) => body !== undefined && url !== '/api/show')).toEqual([]);
  });

  it('finds nothing when the server is gone or the model is closed', async () => {
    const server = await startFakeServer(llamaCppRoutes());
    const model = await openLocal({ url: server.url });
    await server.stop();
    expect(await model.recheck()).toEqual([]);
    await model.close();
    expect(await model.recheck()).toEqual([]);
  });
});
