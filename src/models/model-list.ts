import { z } from 'zod';
import { InputError } from '../common/errors.js';
import { listSome } from '../common/text.js';
import { type HttpOutcome, type Endpoint, ask, bodyOf, quotable } from './endpoint.js';
import { optionalCount, optionalText } from './server-facts.js';

const listedModelSchema = z.object({
  id: z.string(),
  owned_by: optionalText,
  // vLLM's additions
  root: optionalText,
  parent: optionalText,
  max_model_len: optionalCount,
  // llama.cpp's
  meta: z.object({ size: optionalCount }).optional().catch(undefined),
});

// With no models, Ollama's list is null.
const listSchema = z.object({ data: z.array(listedModelSchema).nullable() }).transform(({ data }) => data ?? []);

export type ListedModel = z.output<typeof listedModelSchema>;

export interface Listing {
  answer: HttpOutcome;
  /** Null when the answer is not a list. */
  models: ListedModel[] | null;
}

export async function listModels(endpoint: Endpoint, url: string = endpoint.config.url): Promise<Listing> {
  const answer = await ask(endpoint, `${url}/models`);
  return { answer, models: bodyOf(answer, listSchema) };
}

/** The name to use when the config gives none. */
export function onlyModelName(endpoint: Endpoint, models: readonly ListedModel[]): string {
  const { key, config } = endpoint;
  const listed = [...new Set(models.map(({ id }) => id))];
  // LM Studio comes with an embedding model, and always lists it.
  const names = listed.length > 1 ? listed.filter((name) => !/embed/i.test(name)) : listed;
  if (names.length === 1 && names[0] !== undefined) return names[0];
  const cure = `Set models.${key}.name`;
  throw new InputError(
    `Model "${key}" has no name, and ${config.url} lists ${names.length === 0 ? 'no' : names.length} chat models.`,
    names.length === 0
      ? `${cure}, or load a model on the server.`
      : `${cure} to one of: ${quotable(endpoint, listSome(names, 20))}.`,
  );
}
