import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { openJudges } from '../../src/audit/judges/panel.js';
import { assertNotForwarded } from '../../src/batch/clearance.js';
import { configSchema } from '../../src/config/schema.js';
import { findForwarding } from '../../src/models/forwarding.js';
import { answer, openLocal, plainRoutes, startFakeServer } from '../support/model-servers.js';
import { startScriptedOllama } from '../support/scripted-ollama.js';

const CLOUD = { remote_host: 'https://models.example:443' };
const task = (classification) => [{ id: 'shop', spec: { classification } }];
const hostsOf = ({ url }, name, deadlineMs) =>
  findForwarding({ config: { url }, signal: new AbortController().signal }, name, deadlineMs);

describe('where a server on the loopback sends a model', () => {
  it.each([
    ['coder', []],
    ['cloud', []],
    ['word-cloud', []],
    ['me:cloud/coder', []],
    ['copied', ['models.example']],
    ['Library/Copied:latest', ['models.example']],
    ['never-pulled:120b-cloud', ['ollama.com']],
    ['never-pulled:Cloud', ['ollama.com']],
  ])('Ollama: %s', async (name, hosts) => {
    expect(await hostsOf(await startScriptedOllama({ coder: {}, copied: CLOUD }), name)).toEqual(hosts);
  });

  it('Ollama, when its list fails', async () => {
    const server = await startScriptedOllama({ copied: CLOUD });
    server.routes['/api/tags'] = answer(500);
    expect(await hostsOf(server, 'copied')).toEqual(['models.example']);
  });

  it.each([
    ['near', ['127.0.0.1']],
    ['balanced', ['127.0.0.1', 'far.example']],
    ['hosted', ['the provider of openai/big']],
    ['relayed', ['127.0.0.1', 'ollama.com']],
    ['an-alias', ['127.0.0.1', 'far.example', 'the provider of openai/big', 'ollama.com']],
  ])('LiteLLM: %s', async (name, hosts) => {
    const data = [
      ['near', 'openai/small', 'http://127.0.0.1:8080/v1'],
      ['balanced', 'openai/small', 'http://127.0.0.1:8080/v1'],
      ['balanced', 'openai/small', 'https://me:secret@far.example/v1?key=secret'],
      ['hosted', 'openai/big'],
      ['relayed', 'ollama_chat/big:cloud', 'http://127.0.0.1:11434'],
    ].map(([model_name, model, api_base]) => ({ model_name, litellm_params: { model, api_base } }));
    expect(await hostsOf(await startFakeServer({ '/model/info': { data } }), name)).toEqual(hosts);
  });

  it.each([
    ['near', []],
    ['rig/big', ['the peer rig']],
    ['big', ['the peer rig']],
    ['either', ['the peer rig']],
  ])('llama-swap: %s', async (name, hosts) => {
    const data = [
      { id: 'near', meta: { llamaswap: { type: 'model' } } },
      { id: 'rig/big', meta: { llamaswap: { type: 'peer', peerID: 'rig' } } },
      { id: 'either', meta: { llamaswap: { type: 'selector' } } },
    ];
    expect(await hostsOf(await startFakeServer({ '/v1/models': { data } }), name)).toEqual(hosts);
  });

  it('is unknown while a question goes unanswered', async () => {
    const server = await startScriptedOllama({ copied: CLOUD });
    server.routes['/api/tags'] = server.routes['/api/show'] = () => {};
    expect(await hostsOf(server, 'copied', 20)).toBeNull();
  });

  it('is some host whatever the mark holds', async () => {
    const server = await startScriptedOllama({});
    const property = fc.asyncProperty(fc.string({ minLength: 1 }), async (remote_host) => {
      server.models.odd = { remote_host };
      expect(await hostsOf(server, 'odd')).toEqual([expect.stringMatching(/./)]);
    });
    await fc.assert(property, { seed: 1, numRuns: 15 });
  });
});

describe('a forwarded model', () => {
  it('gets what a remote host would, and is recorded as forwarded', async () => {
    const { url } = await startScriptedOllama({ copied: CLOUD });
    const model = await openLocal({ url });
    expect(model.facts.forwardsTo).toEqual(['models.example']);
    await assertNotForwarded(task('synthetic'), model);
    await expect(assertNotForwarded(task('internal'), model)).rejects.toThrow(
      /forwarded by .* to models\.example, and is not cleared for shop \(internal\)[^]*models\.local\.clearance/,
    );
    const cleared = await openLocal({ url, clearance: 'internal' });
    await assertNotForwarded(task('internal'), cleared);
    await expect(assertNotForwarded(task('confidential'), cleared)).rejects.toThrow('not cleared');
  });

  it.each(['http://localhost:9', 'http://[::1]:9'])('stays local if it is sent to %s', async (remote_host) => {
    const { url } = await startScriptedOllama({ near: { remote_host } });
    await expect(assertNotForwarded(task('internal'), await openLocal({ url }))).resolves.toBeUndefined();
  });

  it('is assumed of a server that has never answered the question', async () => {
    const { url } = await startFakeServer({ ...plainRoutes(), '/model/info': (response) => response.destroy() });
    await expect(assertNotForwarded(task('internal'), await openLocal({ url }))).rejects.toThrow('left unanswered');
  });

  it('is no judge of an internal fixture', async () => {
    const { url } = await startScriptedOllama({ copied: CLOUD });
    const audit = (more) => configSchema.parse({ audit: { judges: { mine: { url, name: 'copied', ...more } } } }).audit;
    await expect(openJudges(audit(), ['internal'])).rejects.toThrow(/to models\.example[^]*--judge-clearance internal/);
    expect(await openJudges(audit(), ['synthetic'])).toHaveLength(1);
    expect(await openJudges(audit({ clearance: 'internal' }), ['internal'])).toHaveLength(1);
  });
});
