import { z } from 'zod';
import { optionalCount, optionalText } from '../server-facts.js';
import type { ServerProbe, ProbedFacts, ServerType } from './server-type.js';

const v1Schema = z.object({
  models: z.array(
    z.object({
      key: z.string(),
      selected_variant: optionalText,
      quantization: z.object({ name: optionalText }).nullable().catch(null),
      loaded_instances: z.array(z.object({ id: z.string(), config: z.object({ context_length: optionalCount }) })),
    }),
  ),
});

const v0Schema = z.object({
  data: z
    .array(
      z.object({
        id: z.string(),
        state: z.string(),
        quantization: optionalText,
        loaded_context_length: optionalCount,
      }),
    )
    .min(1),
});

async function probeV1({ name, reportedModel, get }: ServerProbe): Promise<ProbedFacts | null> {
  const list = await get('/api/v1/models', v1Schema);
  if (list === null) return null;
  const loaded = list.models.flatMap((model) => model.loaded_instances.map((instance) => ({ model, instance })));
  // Asked for a name that it does not know, LM Studio may answer with whichever model is loaded.
  const served =
    loaded.find(({ instance }) => instance.id === name) ??
    loaded.find(({ instance }) => instance.id === reportedModel) ??
    loaded.find(({ model }) => model.key === name);
  if (served === undefined) return {};
  return {
    modelFile: served.model.selected_variant ?? served.model.key,
    quantization: served.model.quantization?.name ?? null,
    servedContext: served.instance.config.context_length,
  };
}

/** The only API before LM Studio 0.4. */
async function probeV0({ name, reportedModel, get }: ServerProbe): Promise<ProbedFacts | null> {
  const list = await get('/api/v0/models', v0Schema);
  if (list === null) return null;
  const model = list.data.find(({ id }) => id === name) ?? list.data.find(({ id }) => id === reportedModel);
  return { quantization: model?.quantization ?? null, servedContext: model?.loaded_context_length ?? null };
}

export const lmStudio: ServerType = {
  kind: 'lm-studio',
  probe: async (probe) => (await probeV1(probe)) ?? probeV0(probe),
  cures: {
    context: (tokens) => `Unload the model, and load it again with "lms load --context-length ${tokens}".`,
    toolCalls: "Update LM Studio's runtime, and choose a model that it marks as trained for tool use.",
    swap: 'Load the model with "lms load" before the run, and load no other until it ends.',
  },
};
