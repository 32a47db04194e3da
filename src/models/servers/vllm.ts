import { z } from 'zod';
import type { ServerType } from './server-type.js';

const versionSchema = z.object({ version: z.string() });

export const vllm: ServerType = {
  kind: 'vllm',
  async probe({ name, listed, get }) {
    const isOwner = listed.some((model) => model.owned_by === 'vllm');
    if (!isOwner && listed.every((model) => model.max_model_len === null)) return null;
    const server = await get('/version', versionSchema);
    if (!isOwner && server === null) return null;
    const model = listed.find(({ id }) => id === name);
    // A LoRA adapter has the context of the model under it.
    const base = listed.find(({ id }) => id === model?.parent);
    return {
      version: server?.version ?? null,
      modelFile: model?.root ?? null,
      servedContext: model?.max_model_len ?? base?.max_model_len ?? null,
    };
  },
  cures: {
    context: (tokens) => `Start vLLM with --max-model-len ${tokens}.`,
    toolCalls: 'Start vLLM with --enable-auto-tool-choice, and the --tool-call-parser that suits the model.',
  },
};
