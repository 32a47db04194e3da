import { z } from 'zod';
import { HostError } from '../common/errors.js';
import { parseJson } from '../common/text.js';
import { formatDuration } from '../common/units.js';
import { type HttpOutcome, type Endpoint, ask, describeAnswer, isReply } from './endpoint.js';
import { listModels, onlyModelName } from './model-list.js';
import { assertFits } from './out-of-memory.js';
import {
  deadServer,
  findApi,
  lacksModel,
  lacksRoute,
  refusedKey,
  refusesKey,
  unknownModel,
  wrongUrl,
} from './refusals.js';
import { type ServerWarning, optionalText } from './server-facts.js';

const completionSchema = z.object({ model: optionalText, choices: z.array(z.unknown()).min(1) });

export interface WarmUp {
  reportedModel: string | null;
  warnings: ServerWarning[];
}

/** The name to send: the configured one, or else the one that the server lists. */
export async function modelName(endpoint: Endpoint): Promise<string> {
  if (endpoint.config.name !== undefined) return endpoint.config.name;
  const { answer, models } = await listModels(endpoint);
  if (!isReply(answer)) throw deadServer(endpoint, answer);
  if (refusesKey(answer)) throw refusedKey(endpoint, answer);
  const meant = models === null ? await findApi(endpoint) : undefined;
  if (meant !== undefined) throw wrongUrl(endpoint, answer, meant);
  return onlyModelName(endpoint, models ?? []);
}

function completionOf(answer: HttpOutcome): z.output<typeof completionSchema> | undefined {
  if (!isReply(answer) || answer.status !== 200) return undefined;
  // A few servers stream whatever they are asked.
  const json = /^data:(.*)/m.exec(answer.text)?.[1] ?? answer.text;
  return completionSchema.safeParse(parseJson(json)).data;
}

/** Throws if `answer` shows that no trial could work. Anything less is left for the trials to meet and record. */
async function assertUsable(endpoint: Endpoint, name: string, answer: HttpOutcome): Promise<void> {
  const { key, config } = endpoint;
  if (!isReply(answer)) {
    if (answer.failure === 'cut') return;
    if (answer.failure === 'unreachable') throw deadServer(endpoint, answer);
    throw new HostError(
      `Model "${key}" did not answer a one-line request at ${config.url} in ${formatDuration(config.startTimeout)}.`,
      `Look at the server's log. If the model only needs longer to load, raise models.${key}.startTimeout.`,
    );
  }
  if (refusesKey(answer)) throw refusedKey(endpoint, answer);
  assertFits(endpoint, answer.text);
  if (!lacksModel(answer) && !lacksRoute(answer)) return;
  const { models } = await listModels(endpoint);
  if (lacksModel(answer)) throw unknownModel(endpoint, name, models ?? []);
  const meant = await findApi(endpoint);
  // A server that lists models here may speak only the Responses API.
  if (models === null || meant !== undefined) throw wrongUrl(endpoint, answer, meant);
}

/** Has the server load the model, so that the first trial does not pay for that. */
export async function warmUp(endpoint: Endpoint, name: string): Promise<WarmUp> {
  const { key, config } = endpoint;
  const answer = await ask(endpoint, `${config.url}/chat/completions`, {
    body: { model: name, messages: [{ role: 'user', content: 'Say OK.' }], max_tokens: 8, stream: false },
    deadlineMs: config.startTimeout,
  });
  const completion = completionOf(answer);
  if (completion !== undefined) return { reportedModel: completion.model, warnings: [] };
  await assertUsable(endpoint, name, answer);
  const message =
    `Model "${key}" gave no proper reply to a one-line request (${describeAnswer(endpoint, answer)}). ` +
    "Trials may end as provider errors: look at the server's log.";
  return { reportedModel: null, warnings: [{ code: 'warm_up_failed', message }] };
}
