// One of the user's models, as the writer of prompts. It never sees a fix.
import { z } from 'zod';
import { assertCleared, assertNotForwarded } from '../../batch/clearance.js';
import type { Classification } from '../../common/classifications.js';
import { HostError, InputError } from '../../common/errors.js';
import { suggest } from '../../common/text.js';
import type { Config, ModelConfig } from '../../config/schema.js';
import { ask, bodyOf, describeAnswer } from '../../models/endpoint.js';
import { type OpenModelOptions, openModel } from '../../models/model-server.js';

const PATIENCE_MS = 600_000;
/** Room for a model that thinks first. */
const LONGEST_REPLY_TOKENS = 4000;

const INSTRUCTIONS = `You write issue reports for a programmer who has the project's code.
You get a draft: a request, and examples that fail today. Write a better opening for it, in one or two short paragraphs.
Say what happens today and what should happen, in general terms that cover every example. Keep every name that the request has in backticks.
Never say or guess how to mend it, or where. Write no code block and no heading, and do not repeat the examples: they will follow your text.`;

const replySchema = z.object({
  choices: z.tuple([
    z.object({ message: z.object({ content: z.string().nullish() }), finish_reason: z.string().nullish() }),
  ]),
});

export interface Writer {
  name: string;
  /** Empty if its reply was cut short. */
  write(draft: string, isRetry: boolean): Promise<string>;
  close(): Promise<void>;
}

export function writerConfig({ models }: Config, key: string): ModelConfig {
  const model = Object.hasOwn(models, key) ? models[key] : undefined;
  if (model === undefined)
    throw new InputError(`--writer: the config has no model "${key}".`, suggest(key, Object.keys(models)));
  return model;
}

export async function openWriter(
  key: string,
  config: ModelConfig,
  repo: { id: string; spec: { classification: Classification } },
  options: OpenModelOptions & { signal: AbortSignal },
): Promise<Writer> {
  assertCleared([repo], key, config);
  const model = await openModel(key, config, options);
  const endpoint = { key, config, apiKey: model.apiKey, signal: options.signal };
  return {
    name: model.name,
    close: () => model.close(),
    async write(draft, isRetry) {
      await assertNotForwarded([repo], model);
      const again = isRetry
        ? '\n\nAn earlier try told how to mend it, said too little or left a name out. Write it anew.'
        : '';
      const messages = [
        { role: 'system', content: INSTRUCTIONS },
        { role: 'user', content: draft + again },
      ];
      const body = { model: model.name, messages, max_tokens: LONGEST_REPLY_TOKENS };
      const answer = await ask(endpoint, `${model.url}/chat/completions`, {
        body,
        deadlineMs: PATIENCE_MS,
        bodyDeadlineMs: PATIENCE_MS,
      });
      const [choice] = bodyOf(answer, replySchema)?.choices ?? [];
      if (choice === undefined)
        throw new HostError(
          `The writer "${key}" gave no prompt: ${describeAnswer(endpoint, answer)}`,
          'Run this again when it works, or without --writer.',
        );
      return choice.finish_reason === 'length'
        ? ''
        : (choice.message.content ?? '').replace(/^[^]*<\/think>/, '').trim();
    },
  };
}
