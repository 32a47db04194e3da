// One judge: a model behind an OpenAI-style API, local or hosted.
import OpenAI from 'openai';
import { z } from 'zod';
import { HostError, InputError, messageOf } from '../../common/errors.js';
import { SecretMask } from '../../common/secrets.js';
import { clip } from '../../common/text.js';
import { HOSTED_VENDORS, type HostedVendor, type JudgeConfig, type Price } from '../../config/judge-schema.js';
import { findForwarding } from '../../models/forwarding.js';
import type { Lineage } from './kinship.js';
import type { JudgePrompt } from './prompt.js';

/** Each vendor's own OpenAI-style route. */
export const HOSTED: Record<HostedVendor, { url: string; apiKeyEnv: string; name: string }> = {
  anthropic: { url: 'https://api.anthropic.com/v1', apiKeyEnv: 'ANTHROPIC_API_KEY', name: 'claude-sonnet-4-6' },
  openai: { url: 'https://api.openai.com/v1', apiKeyEnv: 'OPENAI_API_KEY', name: 'gpt-5.4-mini' },
  google: {
    url: 'https://generativelanguage.googleapis.com/v1beta/openai',
    apiKeyEnv: 'GEMINI_API_KEY',
    name: 'gemini-2.5-pro',
  },
};
/** Room for a model that thinks first. */
export const LONGEST_REPLY_TOKENS = 2000;
const PATIENCE_MS = 600_000;

const completionSchema = z.object({
  choices: z.tuple([z.object({ message: z.object({ content: z.string() }), finish_reason: z.string().nullish() })]),
  usage: z.object({ prompt_tokens: z.number(), completion_tokens: z.number() }).nullish(),
});
const listSchema = z.array(z.object({ id: z.string(), owned_by: z.string().optional() }));

export interface Completion {
  /** Empty if it was cut short. */
  text: string;
  tokens: { input: number; output: number } | null;
}

export interface Judge extends Lineage {
  key: string;
  url: string;
  model: string;
  price: Price | undefined;
  scripted: boolean;
  /** The hosts to which its server passes requests on. Null if it does not answer that. */
  forwardsTo(): Promise<string[] | null>;
  /** Throws, with no key in the message, once the client's own retries are spent. */
  complete(prompt: JudgePrompt): Promise<Completion>;
}

/** With a hosted vendor's defaults filled in. */
export function resolveJudge(key: string, config: JudgeConfig): JudgeConfig & { url: string } {
  const vendor = HOSTED_VENDORS.find((name) => name === (config.vendor ?? key));
  if (config.url !== undefined) return { ...config, url: config.url };
  if (vendor) return { ...HOSTED[vendor], vendor, ...config, url: HOSTED[vendor].url };
  throw new InputError(`The judge "${key}" has no url.`, `Add one, or set its vendor to ${HOSTED_VENDORS.join(', ')}.`);
}

export async function openJudge(key: string, given: JudgeConfig): Promise<Judge> {
  const { url, name, apiKeyEnv, vendor, family, price } = resolveJudge(key, given);
  const apiKey = apiKeyEnv && process.env[apiKeyEnv]?.trim();
  if (apiKeyEnv && !apiKey) throw new InputError(`The judge "${key}" needs its key.`, `Set ${apiKeyEnv}.`);
  const mask = new SecretMask([apiKey]);
  const explain = (error: unknown): string => clip(mask.text(messageOf(error)), 300);
  // Whatever is left undefined, the client would take from OPENAI_* variables, and send to this host.
  const inherited = process.env.OPENAI_CUSTOM_HEADERS?.match(/^[^:\n]+(?=:)/gm) ?? [];
  const defaultHeaders = {
    ...Object.fromEntries(inherited.map((header) => [header.trim().toLowerCase(), null])),
    authorization: `Bearer ${apiKey || 'none'}`,
  };
  const client = new OpenAI({
    organization: null,
    project: null,
    logLevel: 'off',
    baseURL: url,
    apiKey: apiKey || 'none',
    defaultHeaders,
    timeout: PATIENCE_MS,
    maxRetries: 3,
  });

  const isHosted = given.url === undefined;
  const listed = isHosted
    ? []
    : await client.models.list({ maxRetries: 0, timeout: 20_000 }).then(
        ({ data }) => listSchema.safeParse(data).data ?? [],
        (error: unknown) => {
          if (!(error instanceof OpenAI.APIConnectionError)) return [];
          throw new HostError(`The judge "${key}" does not answer at ${url}.`, 'Start its server, or correct its url.');
        },
      );
  const model = name ?? (listed.length === 1 ? listed[0]?.id : undefined);
  if (model === undefined)
    throw new InputError(`It is not clear which model at ${url} is the judge "${key}".`, 'Give its name.');

  // OpenAI's reasoning models take no temperature, and know the limit only by its newer name.
  const settings =
    isHosted && vendor === 'openai'
      ? { max_completion_tokens: LONGEST_REPLY_TOKENS }
      : { max_tokens: LONGEST_REPLY_TOKENS, temperature: 0 };
  return {
    key,
    url,
    model,
    names: [model],
    vendor,
    family,
    price,
    scripted: listed.some(({ owned_by }) => owned_by === 'trialbox-scripted'),
    forwardsTo: () =>
      findForwarding({ config: { url: url.replace(/\/+$/, '') }, apiKey, signal: new AbortController().signal }, model),
    async complete({ messages }) {
      try {
        const { choices, usage } = completionSchema.parse(
          await client.chat.completions.create({ model, messages, ...settings }),
        );
        return {
          text: choices[0].finish_reason === 'length' ? '' : mask.text(choices[0].message.content),
          tokens: usage ? { input: usage.prompt_tokens, output: usage.completion_tokens } : null,
        };
      } catch (error) {
        throw new Error(error instanceof z.ZodError ? 'its reply is malformed' : explain(error), { cause: error });
      }
    },
  };
}
