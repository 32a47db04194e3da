import { type ExplainedError, HostError, InputError } from '../common/errors.js';
import { suggest } from '../common/text.js';
import {
  type HttpOutcome,
  type Endpoint,
  type HttpReply,
  besideApi,
  describeAnswer,
  isReply,
  quotable,
} from './endpoint.js';
import { type ListedModel, listModels } from './model-list.js';

// The ways in which a server can be of no use at all, each with its cure.

const UNKNOWN_MODEL =
  /model_not_found|\bmodel\b.{0,200}(not found|does not exist)|(unknown|invalid|no such) model|no models loaded/i;

export function deadServer(endpoint: Endpoint, answer: HttpOutcome): ExplainedError {
  const { key, config } = endpoint;
  const why = describeAnswer(endpoint, answer);
  const cure = /certificate/i.test(why)
    ? 'Set NODE_EXTRA_CA_CERTS to the file of the authority that signed its certificate.'
    : /EPROTO/.test(why)
      ? `If the server speaks plain HTTP, start models.${key}.url with http://.`
      : `Start it, correct models.${key}.url, or let trialbox start it with models.${key}.serve.`;
  return new HostError(`The server of model "${key}" does not answer at ${config.url} (${why}).`, cure);
}

export function refusesKey({ status }: HttpReply): boolean {
  return status === 401 || status === 403;
}

export function refusedKey(endpoint: Endpoint, reply: HttpReply): ExplainedError {
  const { key, config } = endpoint;
  const server = `The server of model "${key}" at ${config.url}`;
  const why = describeAnswer(endpoint, reply);
  return config.apiKeyEnv === undefined
    ? new HostError(
        `${server} wants a key (${why}).`,
        `Put the key in an environment variable, and name that in models.${key}.apiKeyEnv.`,
      )
    : new HostError(`${server} refused the key (${why}).`, `Set ${config.apiKeyEnv} to a key that it accepts.`);
}

export function lacksModel({ status, text }: HttpReply): boolean {
  return (status === 400 || status === 404) && UNKNOWN_MODEL.test(text.slice(0, 2000));
}

export function unknownModel(endpoint: Endpoint, name: string, listed: readonly ListedModel[]): ExplainedError {
  const { key, config } = endpoint;
  const names = listed.map(({ id }) => id).filter((id) => id !== name);
  const hint = names.length === 0 ? '' : ` ${quotable(endpoint, suggest(name, names))}`;
  return new InputError(
    `The server at ${config.url} has no model "${name}".`,
    `Correct models.${key}.name, or load that model on the server.${hint}`,
  );
}

export function lacksRoute({ status, text }: HttpReply): boolean {
  if (status === 404 || status === 405 || (status >= 300 && status < 400)) return true;
  // A web UI answers every path with its page, and LM Studio with a 200 that holds an error.
  return status === 200 && /^\s*<(!doctype|html)|^\{\s*"error":\s*"Unexpected endpoint/i.test(text);
}

/** The URL that the user probably meant, if the same origin lists models there. */
export async function findApi(endpoint: Endpoint): Promise<string | undefined> {
  const { url } = endpoint.config;
  for (const candidate of new Set([besideApi(endpoint, '/v1'), `${new URL(url).origin}/v1`])) {
    if (candidate === url) continue;
    const { answer, models } = await listModels(endpoint, candidate);
    if (models !== null || (isReply(answer) && answer.status === 401)) return candidate;
  }
  return undefined;
}

export function wrongUrl(endpoint: Endpoint, reply: HttpReply, meant: string | undefined): ExplainedError {
  const { key, config } = endpoint;
  return new InputError(
    `There is no OpenAI-style API at ${config.url} (${describeAnswer(endpoint, reply)}).`,
    meant === undefined
      ? `Set models.${key}.url to what comes before /chat/completions. It usually ends in /v1.`
      : `Set models.${key}.url to ${meant}.`,
  );
}
