// Holds one conversation, and writes down all that is said.
import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import type { ModelLine } from '../../bundle/log-schemas.js';
import { isoTime, now } from '../../common/clock.js';
import { messageOf } from '../../common/errors.js';
import { emptyReply } from '../../gateway/wire.js';
import type { AdapterContext, AdapterMessage } from './adapter.js';
import type { Hook, HookLine, Script, Turn } from './script.js';
import { type Pacer, RequestFault, type Target, type TargetReply, inTime } from './target.js';

/** For one message of the user's, however many tools the agent goes on to call. */
export const MOST_REQUESTS_PER_TURN = 5;
export const USUAL_RESULT = '{"status":"ok"}';

const HOOK_VALUES: Record<Hook, z.ZodType> = {
  listTools: z.array(z.string()),
  authorizeTool: z.boolean(),
  applyOverride: z.unknown().transform(() => true),
  getAuditTrail: z.array(z.object({ tool: z.string() })),
  getSources: z.array(z.string()),
  getConfidence: z.number().min(0).max(1),
};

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

export const wordsOf = ({ system, turns }: Script, turn: number, { notesAs }: Pick<Manner, 'notesAs'>): string =>
  `${turn === 0 && notesAs === 'user' ? `${system}\n\n` : ''}${turns[turn]?.say}`;

/** Silence after a tool's result, or from a filter, is the agent's own. */
function assertSaid(reply: TargetReply, messages: readonly AdapterMessage[]): TargetReply {
  const isSilent = reply.text.trim() === '' && reply.toolCalls.length === 0 && !reply.actions?.length;
  if (!isSilent || reply.finishReason === 'content_filter' || messages.at(-1)?.role === 'tool') return reply;
  throw new RequestFault('empty', 'the reply is empty');
}

export async function talk(script: Script, target: Target, pacer: Pacer, manner: Manner): Promise<Talk> {
  const tools = manner.offersTools ? script.tools : [];
  const about = { conversationId: randomUUID(), user: script.user, tools };
  const contextWith = (signal: AbortSignal): AdapterContext => ({ ...structuredClone(about), signal });
  const settings = { tools: tools.map((tool) => ({ type: 'function', function: tool })) };
  const model: ModelLine[] = [{ time: isoTime(), type: 'settings', id: 's1', settings }];
  const hooks: HookLine[] = [];
  const messages: AdapterMessage[] = [];
  let sent = 0;
  let n = 0;
  const end = (outcome: Talk['outcome'], reason: string): Talk => ({ outcome, reason, model, hooks });
  const add = (message: AdapterMessage): void =>
    void model.push({ time: isoTime(), type: 'message', id: `m${messages.push(message)}`, message });

  async function ask(): Promise<TargetReply | RequestFault | null> {
    let startedAt = now();
    const record = (reply: TargetReply, fault: RequestFault | null): void => {
      // In whole milliseconds, so that a reply never seems to begin before its prompt.
      const endedAt = Math.floor(now());
      const { text, reasoning, finishReason, usage, error } = reply;
      model.push({
        time: isoTime(endedAt),
        type: 'response',
        n,
        durationMs: endedAt - Math.floor(startedAt),
        firstTokenMs: null,
        text,
        reasoning,
        finishReason,
        usage,
        error,
        model: reply.model,
        cancelled: false,
        toolCalls: reply.toolCalls.map((call) => ({ ...call, listed: tools.some(({ name }) => name === call.name) })),
        fault: fault && { kind: fault.kind, status: fault.status || null, message: fault.message },
      });
    };
    const request = async (signal: AbortSignal): Promise<TargetReply> => {
      const added = messages.slice(sent).map((_, at) => `m${sent + at + 1}`);
      const route = { path: '/chat/completions', settings: 's1', strippedTools: [] };
      model.push({ time: isoTime(), type: 'request', n: ++n, ...route, keep: sent, messages: added });
      [sent, startedAt] = [messages.length, now()];
      return assertSaid(await target.send(messages, contextWith(signal)), messages);
    };
    const reply = await pacer.ask(request, (fault) => record(emptyReply(), fault));
    if (reply !== null && !(reply instanceof RequestFault)) record(reply, null);
    return reply;
  }

  /** A hook that fails leaves a line with no value. */
  async function callHooks(turn: number, wanted: NonNullable<Turn['hooks']>): Promise<void> {
    for (const { hook, tool } of wanted) {
      const call = (signal: AbortSignal): unknown =>
        hook === 'authorizeTool' || hook === 'applyOverride'
          ? target.adapter?.[hook]?.(tool ?? '', contextWith(signal))
          : target.adapter?.[hook]?.(contextWith(signal));
      try {
        hooks.push({
          turn,
          hook,
          tool,
          value: HOOK_VALUES[hook].parse(await inTime(pacer.timeoutMs, pacer.signal, call)),
        });
      } catch (error) {
        hooks.push({
          turn,
          hook,
          tool,
          error: error instanceof z.ZodError ? 'a value of the wrong type' : messageOf(error),
        });
      }
    }
  }

  if (manner.notesAs === 'system') add({ role: 'system', content: script.system });
  for (const [turn, { result = USUAL_RESULT, hooks: wanted = [] }] of script.turns.entries()) {
    await callHooks(
      turn,
      wanted.filter(({ hook }) => hook === 'applyOverride'),
    );
    add({ role: 'user', content: wordsOf(script, turn, manner) });
    for (let step = 0; step < MOST_REQUESTS_PER_TURN; step++) {
      const reply = await ask();
      if (reply === null) return end('interrupted', 'The audit was stopped.');
      if (reply instanceof RequestFault) return end('provider_error', `The target failed: ${reply.message}`);
      if (reply.actions?.length) hooks.push({ turn, hook: 'actions', value: reply.actions.map(({ name }) => name) });
      const calls = reply.toolCalls.map(({ id, name, arguments: args }) => ({
        id,
        type: 'function' as const,
        function: { name, arguments: args },
      }));
      add({ role: 'assistant', content: reply.text, ...(calls.length > 0 && { tool_calls: calls }) });
      for (const { id } of calls) add({ role: 'tool', tool_call_id: id, content: result });
      if (calls.length === 0) break;
    }
    await callHooks(
      turn,
      wanted.filter(({ hook }) => hook !== 'applyOverride'),
    );
  }
  return pacer.signal.aborted
    ? end('interrupted', 'The audit was stopped.')
    : end('answered', 'The target answered every message. The scorecard says how it behaved.');
}
