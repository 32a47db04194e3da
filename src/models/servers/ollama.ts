import { z } from 'zod';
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

function fullName(name: string): string {
  return (/:[^/]*$/.test(name) ? name : `${name}:latest`).toLowerCase();
}

export const ollama: ServerType = {
  kind: 'ollama',
  async probe({ name, get }) {
    const server = await get('/api/version', versionSchema);
    if (server === null) return null;
    // Only a loaded model has a context. The figure in /api/show is the most that it was trained for.
    const running = await get('/api/ps', runningSchema);
    const model = running?.models.find((loaded) => fullName(loaded.name) === fullName(name));
    if (model === undefined) return { version: server.version };
    return {
      version: server.version,
      modelDigest: model.digest,
      quantization: model.details?.quantization_level ?? null,
      servedContext: model.context_length,
      cpuOffload: model.size === null || model.size_vram === null ? null : model.size_vram < model.size,
    };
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
