import { z } from 'zod';
import { type Sampling, fromRequestFields, samplingFrom } from '../../common/sampling-settings.js';
import { optionalCount, optionalText } from '../server-facts.js';
import type { ServerType } from './server-type.js';

const propsSchema = z.object({
  role: optionalText,
  build_info: optionalText,
  model_path: optionalText,
  model_ftype: optionalText,
  total_slots: optionalCount,
  chat_template_caps: z.object({ supports_tools: z.boolean() }).nullable().catch(null),
  // One slot's share of --ctx-size, which is all that a request gets.
  default_generation_settings: z.object({ n_ctx: optionalCount, params: z.looseObject({}).nullable().catch(null) }),
});

/** Only a router gives each model a status. */
const routerListSchema = z.object({
  data: z.array(
    z.object({
      id: z.string(),
      aliases: z.array(z.string()).catch([]),
      owned_by: z.literal('llamacpp'),
      status: z.object({ value: z.string() }),
    }),
  ),
});

const RANDOM_SEED = 2 ** 32 - 1;

/** The server prints its 32-bit numbers in full, so that 0.8 comes as 0.800000011920929. */
function samplingOf(params: object): Sampling {
  const told = fromRequestFields(params);
  return samplingFrom((key) =>
    key === 'seed' ? told.seed !== RANDOM_SEED && told.seed : Number(told[key]?.toPrecision(6)),
  );
}

const TEMPLATE_CURE = 'Start llama-server with --jinja, and a --chat-template-file that suits the model and has tools.';

const QUANTIZATION = /(?<![a-z\d])(?:[it]?q\d(?:_[a-z\d]{1,3}(?![a-z\d])){1,2}|b?f16|f32|mxfp4)(?![a-z\d])/gi;

/** Only newer builds say it, and they know no mixed types such as Q4_K_XL. By convention the file's name does. */
function quantizationOf(file: string | null): string | null {
  return file?.split(/[\\/]/).at(-1)?.match(QUANTIZATION)?.at(-1)?.toUpperCase() ?? null;
}

export const llamaCpp: ServerType = {
  kind: 'llama.cpp',
  async probe({ name, listed, get }) {
    const server = await get('/props', propsSchema);
    if (server === null) return null;
    // A router runs one server a model, and its own answer describes none of them.
    const model =
      server.role === 'router'
        ? await get(`/props?model=${encodeURIComponent(name)}&autoload=false`, propsSchema)
        : server;
    // On its own, the server lists one model, and answers to any name.
    const modelBytes = (server.role === 'router' ? listed.find(({ id }) => id === name) : listed[0])?.meta?.size;
    const modelFile = model?.model_path ?? null;
    const params = model?.default_generation_settings.params;
    const message = `The chat template of "${name}" has no place for tools, so the model never sees them. ${TEMPLATE_CURE}`;
    return {
      version: server.build_info,
      modelFile,
      ...(modelBytes && { modelBytes }),
      quantization: quantizationOf(modelFile) ?? model?.model_ftype ?? null,
      servedContext: model?.default_generation_settings.n_ctx ?? null,
      ...(model?.total_slots && { slots: model.total_slots }),
      ...(params && { sampling: samplingOf(params) }),
      warnings: model?.chat_template_caps?.supports_tools === false ? [{ code: 'tools_unsupported', message }] : [],
    };
  },
  memory: {
    list: async ({ get }, name) =>
      (await get('/v1/models', routerListSchema))?.data
        .filter(({ status }) => status.value === 'loaded' || status.value === 'loading')
        .map(({ id, aliases }) => ({ isThis: [id, ...aliases].includes(name), usesGpu: true })) ?? null,
    unload: async ({ post }, name) => (await post('/models/unload', { model: name }, z.object({}))) !== null,
  },
  cures: {
    context: (tokens) =>
      `Start llama-server with --ctx-size ${tokens}, times its --parallel slots if you set those: they share it. ` +
      'It gives no more than the model was trained for.',
    toolCalls: TEMPLATE_CURE,
  },
};
