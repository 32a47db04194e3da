import { describe, expect, it } from 'vitest';
import { answer, llamaCppRoutes, openLocal, startFakeServer } from '../support/model-servers.js';
import { startScriptedOllama } from '../support/scripted-ollama.js';

describe('a model that a server keeps loaded', () => {
  it('is gone once it is closed, and others stay', async () => {
    const { url, loaded } = await startScriptedOllama({ ours: {}, theirs: {} }, { loaded: new Set(['theirs']) });
    const model = await openLocal({ url, name: 'ours' });
    expect([...loaded, await model.hasOtherModels()]).toEqual(['theirs', 'ours', true]);
    await model.close();
    expect([...loaded]).toEqual(['theirs']);
  });

  it('stays if it was there before, unless trialbox had to load it again', async () => {
    const { url, loaded } = await startScriptedOllama({ coder: {} }, { loaded: new Set(['coder']) });
    const model = await openLocal({ url });
    await model.unload();
    expect([...loaded, await model.hasOtherModels()]).toEqual(['coder', false]);
    loaded.clear();
    await model.revive();
    await model.unload();
    expect([...loaded]).toEqual([]);
  });

  it('is gone after a check has refused it', async () => {
    const { url, loaded } = await startScriptedOllama({ coder: {} });
    await expect(openLocal({ url, context: 65_536 })).rejects.toThrow('gives it only 32768');
    expect([...loaded]).toEqual([]);
  });

  it('does not share the GPU from the CPU', async () => {
    const { url } = await startScriptedOllama({ ours: {}, theirs: { vram: 0 } }, { loaded: new Set(['theirs']) });
    expect(await (await openLocal({ url, name: 'ours' })).hasOtherModels()).toBe(false);
  });

  it('is unloaded from a llama.cpp router too', async () => {
    const status = { value: 'unloaded' };
    const routes = llamaCppRoutes();
    const setting = (value, body) => (response) => answer(200, body)(response, (status.value = value));
    const { url } = await startFakeServer({
      ...routes,
      '/v1/models': { data: [{ id: 'coder', owned_by: 'llamacpp', status }] },
      '/v1/chat/completions': setting('loaded', routes['/v1/chat/completions']),
      '/models/unload': setting('unloaded', { success: true }),
    });
    const model = await openLocal({ url });
    expect(status.value).toBe('loaded');
    await model.close();
    expect(status.value).toBe('unloaded');
  });
});
