import { z } from 'zod';
import { type Sampling, fromRequestFields } from '../../common/sampling-settings.js';
import { optionalCount, optionalText } from '../server-facts.js';
import type { ServerType } from './server-type.js';

const versionSchema = z.object({ version: z.string() });

const runningSchema = z.object({
  models: z.array(
    z.object({
      name: z.string(),
      digest: optionalText,
      size: optionalCount,
      size_vram: z.number().nullable().catch(null),
      context_length: optionalCount,
      details: z.object({ quantization_level: optionalText }).nullable().catch(null),
    }),
  ),
});

const shownSchema = z.object({ parameters: z.string().catch('') });

/** What `/v1` puts in a request that has none, over the values in the Modelfile. */
const IMPOSED: Sampling = { temperature: 1, topP: 1 };

function fullName(name: string): string {
  return (/:[^/]*$/.test(name) ? name : `${name}:latest`)
    .toLowerCase()
    .replace(/^(registry\.ollama\.ai\/)?library\//, '');
}

export const isSameModel = (one: string, other: string): boolean => fullName(one) === fullName(other);

/** The Modelfile's parameters come one a line, each as its name, spaces and its value. */
export function readParameters(text: string): Sampling {
  const lines = text.split('\n').map((line) => line.trim().split(/\s+/));
  return fromRequestFields(Object.fromEntries(lines.map(([name = '', value]) => [name, Number(value)])));
}

export const ollama: ServerType = {
  kind: 'ollama',
  async probe({ name, get, post }) {
    const server = await get('/api/version', versionSchema);
    if (server === null) return null;
    // Only a loaded model has a context. The figure in /api/show is the most that it was trained for.
    const running = await get('/api/ps', runningSchema);
    const model = running?.models.find((loaded) => isSameModel(loaded.name, name));
    if (model === undefined) return { version: server.version };
    const shown = await post('/api/show', { model: name }, shownSchema);
    return {
      version: server.version,
      modelDigest: model.digest,
      quantization: model.details?.quantization_level ?? null,
      servedContext: model.context_length,
      cpuOffload: model.size === null || model.size_vram === null ? null : model.size_vram < model.size,
      ...(shown && { sampling: { ...IMPOSED, ...readParameters(shown.parameters) } }),
    };
  },
  sampling: {
    imposed: IMPOSED,
    ignored: ['topK', 'minP', 'repeatPenalty'],
    ignoredInResponses: ['presencePenalty', 'frequencyPenalty', 'seed'],
    cure: (setting) => `Put "PARAMETER ${setting}" in the model's Modelfile.`,
  },
  memory: {
    list: async ({ get }, name) =>
      (await get('/api/ps', runningSchema))?.models.map((model) => ({
        isThis: isSameModel(model.name, name),
        usesGpu: model.size_vram !== 0,
      })) ?? null,
    unload: async ({ post }, name) =>
      (await post('/api/generate', { model: name, keep_alive: 0, stream: false }, z.object({}))) !== null,
  },
  cures: {
    context: (tokens) =>
      `Start Ollama with OLLAMA_CONTEXT_LENGTH=${tokens}, or put "PARAMETER num_ctx ${tokens}" in the model's Modelfile. ` +
      'It gives no more than the model was trained for.',
    toolCalls: 'Update Ollama and pull the model again. A Modelfile of your own needs a TEMPLATE that has tools.',
    swap: 'Do not pull, create or copy over a model while it is in a run.',
    offload: 'Choose a smaller quantisation, lower OLLAMA_CONTEXT_LENGTH, or free VRAM with "ollama stop".',
  },
};
