// Which value of a sampling setting is in force: the pinned one, else the agent's, else the model's own.
import { InputError } from '../common/errors.js';
import { REQUEST_NAMES, SAMPLING_KEYS, type Sampling, pinsOf, samplingFrom } from '../common/sampling-settings.js';
import type { ServerFacts } from './server-facts.js';
import { samplingQuirksOf } from './servers/index.js';

/** The model's own values that its server would replace in a request that does not give them. */
export function ownValuesToSend({ kind, sampling = {} }: ServerFacts): Sampling {
  const { imposed } = samplingQuirksOf(kind);
  return samplingFrom((key) => key in imposed && sampling[key] !== imposed[key] && sampling[key]);
}

/** For a request that went to the server with `sent`. What neither it nor the server tells is left out. */
export function samplingInForce({ kind, sampling = {} }: ServerFacts, sent: Sampling): Sampling {
  const { ignored } = samplingQuirksOf(kind);
  return samplingFrom((key) => (ignored.includes(key) ? sampling[key] : (sent[key] ?? sampling[key])));
}

/** Whether the server's own Responses API would obey all that is pinned. */
export function pinsFitResponses({ kind }: ServerFacts, config: Parameters<typeof pinsOf>[0]): boolean {
  return samplingQuirksOf(kind).ignoredInResponses.every((key) => config[key] === undefined);
}

/** The Messages API has fields for these alone, and local servers ignore its way of asking for an effort. */
export function pinsFitMessages(config: Parameters<typeof pinsOf>[0] & { reasoning?: string | undefined }): boolean {
  const others = SAMPLING_KEYS.filter((key) => !['temperature', 'topP', 'topK'].includes(key));
  return config.reasoning === undefined && others.every((key) => config[key] === undefined);
}

/** Throws if the server would take a pinned setting without complaint, and use another value. */
export function assertPinsObeyed(model: string, config: Parameters<typeof pinsOf>[0], facts: ServerFacts): void {
  const pins = pinsOf(config);
  const inForce = samplingInForce(facts, pins);
  const lost = SAMPLING_KEYS.find((key) => pins[key] !== undefined && pins[key] !== inForce[key]);
  if (lost === undefined) return;
  const setting = `${REQUEST_NAMES[lost][0]} ${pins[lost]}`;
  throw new InputError(
    `The server of model "${model}" ignores ${lost} in a request, so models.${model}.${lost} would have no effect.`,
    `${samplingQuirksOf(facts.kind).cure(setting)} Or remove that key.`,
  );
}
