// Finds model servers and what they offer. It only reads lists, so no model gets loaded.
import { InputError } from '../common/errors.js';
import { validate } from '../common/user-files.js';
import { type ModelConfig, configSchema } from '../config/schema.js';
import { type Endpoint, describeAnswer, isReply, readApiKey } from '../models/endpoint.js';
import { listModels } from '../models/model-list.js';
import { findApi, refusesKey } from '../models/refusals.js';
import type { ServerFacts, ServerKind } from '../models/server-facts.js';
import { probeServer } from '../models/servers/index.js';

/** The ports of llama.cpp, Ollama, vLLM, LM Studio and SGLang. */
export const USUAL_PLACES: readonly string[] = ['8080', '11434', '8000', '1234', '30000'];

export interface FoundServer {
  url: string;
  state: 'open' | 'wants-key' | 'loading' | 'absent';
  /** What it answered, unless that was a list of models. */
  answer: string | null;
  kind: ServerKind;
  /** The chat models that it lists. */
  models: string[];
  apiKeyEnv: string | undefined;
}

/** Takes a port, `host:port` or a URL, even one that was copied with its route. */
function urlOf(place: string): string {
  const address = /^\d+$/.test(place) ? `127.0.0.1:${place}` : place;
  const url = (address.includes('://') ? address : `http://${address}`).replace(/\/(chat\/completions|models)\/?$/, '');
  return URL.parse(url)?.pathname === '/' ? url.replace(/\/?$/, '/v1') : url;
}

/** Validates the user's answer as a model of the config. `source` names the answer in an error. */
export function modelConfigOf(place: string, apiKeyEnv: string | undefined, source: string): ModelConfig {
  // Many keys would pass for a name, and would end up in the file.
  if (apiKeyEnv !== undefined && /[a-z]/.test(apiKeyEnv) && process.env[apiKeyEnv] === undefined)
    throw new InputError(
      `${source}: no variable of that name is set.`,
      "Give the variable's name, not the key itself.",
    );
  const schema = configSchema.shape.models.in.unwrap().valueType;
  return validate(schema, { url: urlOf(place.trim()), apiKeyEnv }, () => source);
}

function endpointOf(config: ModelConfig): Endpoint {
  const hasKey = config.apiKeyEnv !== undefined && Boolean(process.env[config.apiKeyEnv]?.trim());
  const apiKey = hasKey ? readApiKey('local', config, process.env) : undefined;
  return { key: 'local', config, apiKey, signal: new AbortController().signal };
}

export async function examineServer(config: ModelConfig): Promise<FoundServer> {
  const endpoint = endpointOf(config);
  const { answer, models } = await listModels(endpoint);
  const server = { url: config.url, apiKeyEnv: config.apiKeyEnv };
  if (models !== null) {
    const names = [...new Set(models.map(({ id }) => id))].filter((id) => id !== '' && !/embed|rerank/i.test(id));
    const { facts } = await probeServer(endpoint, names[0] ?? '', { reportedModel: null });
    return { ...server, state: 'open', answer: null, kind: facts.kind, models: names };
  }
  const closed = { ...server, answer: describeAnswer(endpoint, answer), kind: 'other' as const, models: [] };
  if (!isReply(answer)) return { ...closed, state: 'absent' };
  if (refusesKey(answer)) return { ...closed, state: 'wants-key' };
  if (answer.status === 503 && /loading model/i.test(answer.text)) return { ...closed, state: 'loading' };
  const meant = config.url.endsWith('/v1') ? undefined : await findApi(endpoint);
  return meant === undefined ? { ...closed, state: 'absent' } : examineServer({ ...config, url: meant });
}

/** Those with models come first. No key is sent: anything may be listening on a usual port. */
export async function findServers(places: readonly string[]): Promise<FoundServer[]> {
  const configs = places.map((place) => modelConfigOf(place, undefined, '--look-at'));
  const servers = (await Promise.all(configs.map(examineServer))).filter(({ state }) => state !== 'absent');
  return servers.toSorted((a, b) => Math.sign(b.models.length) - Math.sign(a.models.length));
}

export async function describeModel(
  { url, apiKeyEnv, kind }: FoundServer,
  name: string,
): Promise<{ facts: ServerFacts; warnings: string[] }> {
  const endpoint = endpointOf(modelConfigOf(url, apiKeyEnv, url));
  const { facts, warnings } = await probeServer(endpoint, name, { reportedModel: null, kind });
  return { facts, warnings: warnings.map(({ message }) => message) };
}
