// llama.cpp takes a request's tools without complaint, even if its chat template has no place for them.
import { z } from 'zod';
import { InputError } from '../common/errors.js';
import type { OpenModel } from './model-server.js';
import { clientOf, curesFor } from './servers/index.js';

const TOOL = { name: 'trialbox_template_check', description: 'Does nothing.', parameters: { type: 'object' } };

/** Throws if the prompt that the server makes of a request leaves the tools out. Some builds add them by themselves. */
export async function assertToolsReachModel(server: OpenModel, signal: AbortSignal): Promise<void> {
  const { key, name, facts, warnings } = server;
  if (!warnings.some(({ code }) => code === 'tools_unsupported')) return;
  const tools = [{ type: 'function', function: TOOL }];
  const request = { model: name, messages: [{ role: 'user', content: 'Say OK.' }], tools };
  const made = await clientOf({ ...server, signal }).post('/apply-template', request, z.object({ prompt: z.string() }));
  if (made === null || made.prompt.includes(TOOL.name)) return;
  throw new InputError(
    `The chat template of the model "${key}" leaves the tools out of the prompt, so no agent could use one.`,
    curesFor(facts.kind).toolCalls,
  );
}
