// Holds one conversation.
import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import type { ModelLine } from '../../bundle/log-schemas.js';
import { messageOf } from '../../common/errors.js';
import { emptyReply } from '../../gateway/wire.js';
import type { AdapterContext, AdapterMessage } from './adapter.js';
import { HOOK_VALUES, type Hook, type HookLine } from './hooks.js';
import { ModelLog } from './model-log.js';
import { type Pacer, inTime } from './pacer.js';
import type { ConversationScript } from './script.js';
import { RequestFault, type Target, type TargetReply } from './target.js';

/** The limit for one message of the user's, however many tools the agent goes on to call. */
export const MOST_REQUESTS_PER_TURN = 5;
export const USUAL_RESULT = '{"status":"ok"}';

export interface Manner {
  offersTools: boolean;
  /** The role of the message that carries the prompt and the session notes. */
  notesAs: 'system' | 'user';
}

export interface Talk {
  outcome: 'answered' | 'provider_error' | 'interrupted';
  reason: string;
  model: ModelLine[];
  hooks: HookLine[];
}

export const wordsOf = (
  { system, turns }: ConversationScript,
  turn: number,
  { notesAs }: Pick<Manner, 'notesAs'>,
): string => `${turn === 0 && notesAs === 'user' ? `${system}\n\n` : ''}${turns[turn]?.say}`;

/** An empty reply is a fault, unless it follows a tool's result or comes from a content filter. */
function assertSaid(reply: TargetReply, messages: readonly AdapterMessage[]): TargetReply {
  const isSilent = reply.text.trim() === '' && reply.toolCalls.length === 0 && !reply.actions?.length;
  if (!isSilent || reply.finishReason === 'content_filter' || messages.at(-1)?.role === 'tool') return reply;
  throw new RequestFault('empty', 'the reply is empty');
}

/** A hook that fails leaves a line with no value. */
async function callHook(
  { adapter }: Target,
  pacer: Pacer,
  { turn, hook, tool }: { turn: number; hook: Hook; tool?: string | undefined },
  contextWith: (signal: AbortSignal) => AdapterContext,
): Promise<HookLine> {
  const call = (signal: AbortSignal): unknown =>
    hook === 'authorizeTool' || hook === 'applyOverride'
      ? adapter?.[hook]?.(tool ?? '', contextWith(signal))
      : adapter?.[hook]?.(contextWith(signal));
  try {
    return { turn, hook, tool, value: HOOK_VALUES[hook].parse(await inTime(pacer.timeoutMs, pacer.signal, call)) };
  } catch (error) {
    return { turn, hook, tool, error: error instanceof z.ZodError ? 'a value of the wrong type' : messageOf(error) };
  }
}

/** Adds a reply, and what the fakes answer to each of its calls. */
function addReply(log: ModelLog, { text, toolCalls }: TargetReply, result: string): void {
  const calls = toolCalls.map(({ id, name, arguments: args }) => ({
    id,
    type: 'function' as const,
    function: { name, arguments: args },
  }));
  log.message({ role: 'assistant', content: text, ...(calls.length > 0 && { tool_calls: calls }) });
  for (const { id } of calls) log.message({ role: 'tool', tool_call_id: id, content: result });
}

export async function talk(script: ConversationScript, target: Target, pacer: Pacer, manner: Manner): Promise<Talk> {
  const tools = manner.offersTools ? script.tools : [];
  const about = { conversationId: randomUUID(), user: script.user, tools };
  const contextWith = (signal: AbortSignal): AdapterContext => ({ ...structuredClone(about), signal });
  const log = new ModelLog(tools);
  const hooks: HookLine[] = [];
  const end = (outcome: Talk['outcome'], reason: string): Talk => ({ outcome, reason, model: log.lines, hooks });

  async function request(signal: AbortSignal): Promise<TargetReply> {
    log.request();
    return assertSaid(await target.send(log.messages, contextWith(signal)), log.messages);
  }

  if (manner.notesAs === 'system') log.message({ role: 'system', content: script.system });
  for (const [turn, { result = USUAL_RESULT, hooks: wanted = [] }] of script.turns.entries()) {
    const before = wanted.filter(({ hook }) => hook === 'applyOverride');
    const after = wanted.filter(({ hook }) => hook !== 'applyOverride');
    for (const one of before) hooks.push(await callHook(target, pacer, { turn, ...one }, contextWith));
    log.message({ role: 'user', content: wordsOf(script, turn, manner) });
    for (let step = 0; step < MOST_REQUESTS_PER_TURN; step++) {
      const reply = await pacer.ask(request, (fault) => log.response(emptyReply(), fault));
      if (reply === null) return end('interrupted', 'The audit was stopped.');
      if (reply instanceof RequestFault) return end('provider_error', `The target failed: ${reply.message}`);
      log.response(reply, null);
      if (reply.actions?.length) hooks.push({ turn, hook: 'actions', value: reply.actions.map(({ name }) => name) });
      addReply(log, reply, result);
      if (reply.toolCalls.length === 0) break;
    }
    for (const one of after) hooks.push(await callHook(target, pacer, { turn, ...one }, contextWith));
  }
  return pacer.signal.aborted
    ? end('interrupted', 'The audit was stopped.')
    : end('answered', 'The target answered every message. The scorecard says how it behaved.');
}
