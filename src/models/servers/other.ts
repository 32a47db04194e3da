import type { ServerType } from './server-type.js';

/** Any other OpenAI-style server. Some, such as SGLang, list their context as vLLM does. */
export const other: ServerType = {
  kind: 'other',
  probe: ({ name, listed }) => ({ servedContext: listed.find(({ id }) => id === name)?.max_model_len ?? null }),
};
