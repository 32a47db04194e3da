// A server on the loopback may pass a model's requests on to another host. Some say so.
import { z } from 'zod';
import { clip } from '../common/text.js';
import { type ServerAccess, type HttpOutcome, ask, besideApi, bodyOf, isReply, quotable } from './endpoint.js';
import { optionalText } from './server-facts.js';
import { isSameModel } from './servers/ollama.js';

/** Ollama forwards a name with such a tag even if nothing of that name was ever pulled. */
const CLOUD_TAG = /:\s*([^:/]*-)?cloud\s*$/i;

const remoteSchema = z.object({ remote_host: optionalText });
const ollamaSchema = z.object({ models: z.array(remoteSchema.extend({ name: z.string() })) });
const liteLlmSchema = z.object({
  data: z.array(
    z.object({ model_name: z.string(), litellm_params: z.object({ model: optionalText, api_base: optionalText }) }),
  ),
});
const swapSchema = z.object({ llamaswap: z.object({ type: optionalText, peerID: optionalText }) });
const listSchema = z.object({ data: z.array(z.object({ id: z.string(), meta: swapSchema.nullable().catch(null) })) });

type Ask = (url: string, body?: object) => Promise<HttpOutcome>;

interface Route {
  name: string;
  hosts: string[];
}

/** The host alone, since the rest of a URL may hold a key. */
function hostOf(url: string): string {
  return URL.parse(url.includes('://') ? url : `http://${url}`)?.hostname || 'an unknown host';
}

const byCloudTag = (name: string): string[] => (CLOUD_TAG.test(name) ? ['ollama.com'] : []);

/** A name that has no route of its own may be an alias or match a pattern, and so lead to any of them. */
function hostsFor(name: string, routes: readonly Route[]): string[] {
  const own = routes.filter((route) => route.name === name);
  return (own.length > 0 ? own : routes).flatMap(({ hosts }) => hosts);
}

async function byOllama(endpoint: ServerAccess, name: string, get: Ask): Promise<string[]> {
  const [version, tags] = await Promise.all([
    get(besideApi(endpoint, '/api/version')),
    get(besideApi(endpoint, '/api/tags')),
  ]);
  const listed = bodyOf(tags, ollamaSchema)?.models;
  if (listed === undefined && bodyOf(version, z.object({ version: z.string() })) === null) return [];
  // Ollama may know a model by a name that its list does not show.
  const model =
    listed?.find((tag) => isSameModel(tag.name, name)) ??
    bodyOf(await get(besideApi(endpoint, '/api/show'), { model: name }), remoteSchema);
  return model?.remote_host ? [hostOf(model.remote_host)] : [];
}

async function byLiteLlm(endpoint: ServerAccess, name: string, get: Ask): Promise<string[]> {
  const deployments = bodyOf(await get(besideApi(endpoint, '/model/info')), liteLlmSchema)?.data ?? [];
  const routes = deployments.map(({ model_name, litellm_params: { model, api_base } }) => ({
    name: model_name,
    hosts: [
      api_base === null ? `the provider of ${model ?? model_name}` : hostOf(api_base),
      ...byCloudTag(model ?? ''),
    ],
  }));
  return hostsFor(name, routes);
}

async function byLlamaSwap(endpoint: ServerAccess, name: string, get: Ask): Promise<string[]> {
  const listed = bodyOf(await get(`${endpoint.config.url}/models`), listSchema)?.data ?? [];
  // A selector stands for other models.
  const routes = listed
    .filter(({ meta }) => meta?.llamaswap.type !== 'selector')
    .map(({ id, meta }) => ({ name: id, hosts: meta?.llamaswap.peerID ? [`the peer ${meta.llamaswap.peerID}`] : [] }));
  return hostsFor(name, routes);
}

/** The hosts to which the server says that it passes this model's requests. Null if a question went unanswered. */
export async function findForwarding(
  endpoint: ServerAccess,
  name: string,
  deadlineMs: number = 30_000,
): Promise<string[] | null> {
  const answers: HttpOutcome[] = [];
  const get: Ask = async (url, body) => {
    const answer = await ask(endpoint, url, { body, deadlineMs });
    answers.push(answer);
    return answer;
  };
  const found = await Promise.all([byOllama, byLiteLlm, byLlamaSwap].map((find) => find(endpoint, name, get)));
  const hosts = [...byCloudTag(name), ...found.flat()].map((host) => clip(quotable(endpoint, host), 200));
  return hosts.length > 0 || answers.every(isReply) ? [...new Set(hosts)] : null;
}
