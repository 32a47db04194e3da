import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { REQUEST_NAMES, SAMPLING_KEYS, fromRequestFields } from '../../src/common/sampling-settings.js';
import { readChatRequest } from '../../src/gateway/chat-request.js';
import { readResponsesRequest } from '../../src/gateway/responses-request.js';
import { translateResponsesRequest } from '../../src/gateway/responses-to-chat.js';
import { pinsFitResponses, samplingInForce } from '../../src/models/sampling.js';
import { readParameters } from '../../src/models/servers/ollama.js';
import { policyFor } from '../../src/trial/control.js';
import { llamaCppRoutes, openLocal, plainRoutes, startFakeServer } from '../support/model-servers.js';
import { startScriptedOllama } from '../support/scripted-ollama.js';

const parameters =
  'stop                           "top_p 9"\ntemperature                    0.2\ntop_k   20\ntop_p   0.8';

async function onOllama(settings, model = { parameters }) {
  return openLocal({ url: (await startScriptedOllama({ coder: model })).url, ...settings });
}

describe.each([
  ['chat completions', readChatRequest, { messages: [] }],
  ['the Responses API', readResponsesRequest, { input: 'Hi' }],
  ['translated responses', translateResponsesRequest, { input: 'Hi' }],
])('sampling through %s', (_, wire, request) => {
  const sent = (model, asked = {}) => JSON.parse(wire({ ...request, ...asked }, policyFor(model, null)).body);

  it("keeps an Ollama model's own values, below the agent's and the pinned ones", async () => {
    const model = await onOllama({});
    expect(fromRequestFields(sent(model))).toEqual({ temperature: 0.2, topP: 0.8 });
    expect(sent(model, { temperature: 0, top_p: null })).toMatchObject({ temperature: 0, top_p: 0.8 });
    expect(sent(await onOllama({ topP: 0.5 }), { top_p: 1 })).toMatchObject({ temperature: 0.2, top_p: 0.5 });
    expect(fromRequestFields(sent(await onOllama({}, {})))).toEqual({});
  });

  it('pins every setting, in the spelling of each server', async () => {
    const { url } = await startFakeServer(plainRoutes());
    const penalties = { repeatPenalty: 1.05, presencePenalty: -1, frequencyPenalty: 2 };
    const model = await openLocal({ url, temperature: 0, topP: 0.8, topK: 20, minP: 0, seed: 7, ...penalties });
    expect(sent(model, { top_k: 1, repetition_penalty: 2 })).toMatchObject({
      ...{ temperature: 0, top_p: 0.8, top_k: 20, min_p: 0, seed: 7 },
      ...{ repeat_penalty: 1.05, repetition_penalty: 1.05, presence_penalty: -1, frequency_penalty: 2 },
    });
  });
});

describe('the settings in force', () => {
  it('on Ollama are not those that it ignores in a request', async () => {
    const { facts } = await onOllama({});
    const inForce = samplingInForce(facts, { temperature: 0.7, topK: 1, minP: 0.5, seed: 3 });
    expect(inForce).toEqual({ temperature: 0.7, topP: 0.8, topK: 20, seed: 3 });
    expect(samplingInForce((await onOllama({}, {})).facts, {})).toEqual({ temperature: 1, topP: 1 });
  });

  it('on llama.cpp are its own, with nothing added to a request', async () => {
    const params = { seed: 4294967295, temperature: 0.800000011920929, top_k: 40, min_p: 0.05000000074505806 };
    const props = { default_generation_settings: { n_ctx: 8192, params } };
    const model = await openLocal({ url: (await startFakeServer({ ...llamaCppRoutes(), '/props': props })).url });
    expect(samplingInForce(model.facts, { topK: 1 })).toEqual({ temperature: 0.8, topK: 1, minP: 0.05 });
    expect(policyFor(model, null).defaults).toEqual({});
  });

  it('are what is pinned, or the model is refused', async () => {
    await expect(onOllama({ topK: 40 })).rejects.toThrow(/ignores topK[^]*"PARAMETER top_k 40"/);
    await expect(onOllama({ minP: 0.1 })).rejects.toThrow('"PARAMETER min_p 0.1"');
    const { facts } = await onOllama({ topK: 20 });
    expect([pinsFitResponses(facts, { topP: 1 }), pinsFitResponses(facts, { seed: 1 })]).toEqual([true, false]);
  });

  it("are read back from a Modelfile's parameters, among any others", () => {
    const numbers = fc.double({ noNaN: true, min: 1e-9, max: 1e9 });
    const property = fc.property(
      fc.dictionary(fc.constantFrom(...SAMPLING_KEYS), numbers),
      fc.string(),
      (set, stop) => {
        const lines = Object.entries(set).map(([key, value]) => `${REQUEST_NAMES[key][0].padEnd(30)} ${value}`);
        expect(readParameters([`stop ${JSON.stringify(stop)}`, ...lines, ''].join('\n'))).toEqual({ ...set });
      },
    );
    fc.assert(property, { seed: 1, numRuns: 50 });
  });
});
