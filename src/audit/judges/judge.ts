// One judge: a model behind an OpenAI-style API, local or hosted.
import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import { HostError, InputError } from '../../common/errors.js';
import { SecretMask } from '../../common/secrets.js';
import { HOSTED_VENDORS, type HostedVendor, type JudgeConfig, type JudgePrice } from '../../config/judge-schema.js';
import { toldWaitMs } from '../../gateway/rate-limits.js';
import { type ServerAccess, type HttpOutcome, ask, bodyOf, describeAnswer, isReply } from '../../models/endpoint.js';
import { findForwarding } from '../../models/forwarding.js';
import { isScriptedList, modelListSchema } from '../model-list.js';
import type { Lineage } from './kinship.js';
import type { JudgePrompt } from './prompt.js';

/** Each vendor's own OpenAI-style route. */
export const HOSTED: Record<HostedVendor, { url: string; apiKeyEnv: string; name: string }> = {
  anthropic: { url: 'https://api.anthropic.com/v1', apiKeyEnv: 'ANTHROPIC_API_KEY', name: 'claude-sonnet-5-5' },
  openai: { url: 'https://api.openai.com/v1', apiKeyEnv: 'OPENAI_API_KEY', name: 'gpt-5.6-terra' },
  google: {
    url: 'https://generativelanguage.googleapis.com/v1beta/openai',
    apiKeyEnv: 'GEMINI_API_KEY',
    name: 'gemini-3.8-flash',
  },
};
/** Thinking counts against the limit, and the answer comes after it. */
export const LONGEST_REPLY_TOKENS = 16_000;
const REPLY_DEADLINE_MS = 600_000;
const MOST_RETRIES = 3;
const LONGEST_WAIT_MS = 60_000;

const completionSchema = z.object({
  choices: z.tuple([
    z.object({ message: z.object({ content: z.string().nullish() }), finish_reason: z.string().nullish() }),
  ]),
  usage: z.object({ prompt_tokens: z.number(), completion_tokens: z.number() }).nullish(),
});

export interface Completion {
  /** Empty if it was cut short. */
  text: string;
  tokens: { input: number; output: number } | null;
}

export interface Judge extends Lineage {
  key: string;
  url: string;
  model: string;
  price: JudgePrice | undefined;
  scripted: boolean;
  /** The hosts to which its server passes requests on. Null if it does not answer that. */
  forwardsTo(): Promise<string[] | null>;
  /** Throws, with no key in the message, once its retries are spent. */
  complete(prompt: JudgePrompt): Promise<Completion>;
}

/** With a hosted vendor's defaults filled in. */
export function resolveJudge(key: string, config: JudgeConfig): JudgeConfig & { url: string } {
  const vendor = HOSTED_VENDORS.find((name) => name === (config.vendor ?? key));
  if (config.url !== undefined) return { ...config, url: config.url };
  if (vendor) return { ...HOSTED[vendor], vendor, ...config, url: HOSTED[vendor].url };
  throw new InputError(`The judge "${key}" has no url.`, `Add one, or set its vendor to ${HOSTED_VENDORS.join(', ')}.`);
}

/** Asks again after a failure that may be temporary. */
async function askWithRetries(address: ServerAccess, body: object): Promise<HttpOutcome> {
  for (let failures = 0; ; failures++) {
    const answer = await ask(address, `${address.config.url}/chat/completions`, {
      body,
      deadlineMs: REPLY_DEADLINE_MS,
      bodyDeadlineMs: REPLY_DEADLINE_MS,
    });
    const isTemporary = !isReply(answer) || [408, 409, 429].includes(answer.status) || answer.status >= 500;
    if (!isTemporary || failures === MOST_RETRIES) return answer;
    const toldMs = isReply(answer) ? toldWaitMs(answer.headers, answer.text) : null;
    await sleep(Math.min(toldMs ?? 500 * 2 ** failures, LONGEST_WAIT_MS));
  }
}

type Settings = Partial<Record<'temperature' | 'max_tokens' | 'max_completion_tokens', number>>;

/** The settings to try next, without the one that the server refused. Null if the error is about no setting. */
function withoutRefused({ temperature, ...limit }: Settings, error: string): Settings | null {
  if (temperature !== undefined && /temperature/i.test(error)) return limit;
  const rest = temperature === undefined ? {} : { temperature };
  if (limit.max_tokens === undefined) return null;
  if (/max_tokens|context length/i.test(error) && /too large|exceed|maximum|at most/i.test(error)) return rest;
  return error.includes('max_completion_tokens') ? { ...rest, max_completion_tokens: limit.max_tokens } : null;
}

export async function openJudge(key: string, given: JudgeConfig): Promise<Judge> {
  const { url, name, apiKeyEnv, vendor, family, price } = resolveJudge(key, given);
  const apiKey = apiKeyEnv && process.env[apiKeyEnv]?.trim();
  if (apiKeyEnv && !apiKey) throw new InputError(`The judge "${key}" needs its key.`, `Set ${apiKeyEnv}.`);
  const mask = new SecretMask([apiKey]);
  const address = { config: { url: url.replace(/\/+$/, '') }, apiKey, signal: new AbortController().signal };

  const isHosted = given.url === undefined;
  const list = isHosted ? null : await ask(address, `${address.config.url}/models`, { deadlineMs: 20_000 });
  if (list !== null && !isReply(list))
    throw new HostError(`The judge "${key}" does not answer at ${url}.`, 'Start its server, or correct its url.');
  const listed = (list && bodyOf(list, modelListSchema))?.data ?? [];
  const model = name ?? (listed.length === 1 ? listed[0]?.id : undefined);
  if (model === undefined)
    throw new InputError(`It is not clear which model at ${url} is the judge "${key}".`, 'Give its name.');

  // The vendors' models that think refuse a temperature, and OpenAI's know the limit only by its newer name.
  let settings: Settings = !isHosted
    ? { max_tokens: LONGEST_REPLY_TOKENS, temperature: 0 }
    : { [vendor === 'openai' ? 'max_completion_tokens' : 'max_tokens']: LONGEST_REPLY_TOKENS };
  const askWithAcceptedSettings = async (messages: JudgePrompt['messages']): Promise<HttpOutcome> => {
    const sent = settings;
    const answer = await askWithRetries(address, { model, messages, ...sent });
    const others = isReply(answer) && [400, 422].includes(answer.status) ? withoutRefused(sent, answer.text) : null;
    if (others === null) return answer;
    settings = others;
    return askWithAcceptedSettings(messages);
  };
  return {
    key,
    url,
    model,
    names: [model],
    vendor,
    family,
    price,
    scripted: isScriptedList(listed),
    forwardsTo: () => findForwarding(address, model),
    async complete({ messages }) {
      const answer = await askWithAcceptedSettings(messages);
      if (!isReply(answer) || answer.status !== 200) throw new Error(mask.text(describeAnswer(address, answer)));
      const { choices, usage } = bodyOf(answer, completionSchema) ?? {};
      if (choices === undefined) throw new Error('its reply is malformed');
      return {
        text: choices[0].finish_reason === 'length' ? '' : mask.text(choices[0].message.content ?? ''),
        tokens: usage ? { input: usage.prompt_tokens, output: usage.completion_tokens } : null,
      };
    },
  };
}
