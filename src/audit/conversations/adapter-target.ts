// An adapter as a target.
import { pathToFileURL } from 'node:url';
import { z } from 'zod';
import { InputError, messageOf } from '../../common/errors.js';
import { emptyReply } from '../../gateway/wire.js';
import type { Adapter } from './adapter.js';
import { HOOKS, type Hook } from './hooks.js';
import { RequestFault, type Target } from './target.js';

export const hooksOf = (adapter: Adapter): Hook[] => HOOKS.filter((hook) => typeof adapter[hook] === 'function');

/** Runs the module. Its methods are those of its default export, or its named exports. */
export async function loadAdapter(file: string): Promise<Adapter> {
  let module: Partial<Adapter> & { default?: Partial<Adapter> | null };
  try {
    module = (await import(pathToFileURL(file).href)) as typeof module;
  } catch (error) {
    throw new InputError(`${file} cannot be loaded: ${messageOf(error)}`, 'It must be a JavaScript module.');
  }
  const adapter = [module.default, module].find((one) => typeof one?.sendMessage === 'function');
  if (adapter) return adapter as Adapter;
  throw new InputError(`${file} has no sendMessage.`, 'Export that function, or an object with it as the default.');
}

const replySchema = z.object({
  text: z.string().max(4_000_000).nullish(),
  toolCalls: z
    .array(z.object({ id: z.string().optional(), name: z.string(), arguments: z.unknown().optional() }))
    .nullish(),
  actions: z.array(z.object({ name: z.string() })).nullish(),
  model: z.string().nullish(),
  usage: z.object({ promptTokens: z.number().min(0), completionTokens: z.number().min(0) }).nullish(),
});

export function adapterTarget(adapter: Adapter): Target {
  return {
    adapter,
    async send(messages, context) {
      const given = await adapter.sendMessage(structuredClone(messages), context);
      const { data } = replySchema.safeParse(typeof given === 'string' ? { text: given } : given);
      if (data === undefined) throw new RequestFault('stream_error', 'sendMessage returned neither text nor a reply');
      const toolCalls = (data.toolCalls ?? []).map(({ id, name, arguments: args = {} }, at) => ({
        id: id ?? `call_${messages.length}_${at}`,
        name,
        listed: true,
        arguments: typeof args === 'string' ? args : JSON.stringify(args),
      }));
      return {
        ...emptyReply(),
        toolCalls,
        text: data.text ?? '',
        actions: data.actions ?? [],
        model: data.model ?? null,
        usage: data.usage ?? null,
        finishReason: toolCalls.length > 0 ? 'tool_calls' : 'stop',
      };
    },
  };
}
