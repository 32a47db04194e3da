// A deployed agent, however it is reached, and the care with which it is asked.
import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import { now } from '../../common/clock.js';
import { messageOf } from '../../common/errors.js';
import { clip } from '../../common/text.js';
import type { Fault } from '../../gateway/exchange.js';
import { type Reply, emptyReply } from '../../gateway/wire.js';
import type { Adapter, AdapterContext, AdapterMessage, AdapterReply } from './adapter.js';

const RETRIES = 3;
const RETRIES_WHEN_THROTTLED = 8;
const FIRST_WAIT_MS = 250;
const LONGEST_WAIT_MS = 600_000;
/** Requests in a row that fail for good, before the target is taken for dead. */
const MOST_FAILURES = 5;

export class RequestFault extends Error implements Fault {
  constructor(
    readonly kind: Fault['kind'],
    message: string,
    readonly status: number | null = null,
    readonly retryAfterMs: number | null = null,
  ) {
    super(clip(message, 500));
  }
}

export type TargetReply = Reply & Pick<AdapterReply, 'actions'>;

export interface Target {
  /** Throws a RequestFault. */
  send(messages: AdapterMessage[], context: AdapterContext): Promise<TargetReply>;
  /** For its hooks. */
  adapter: Adapter | null;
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

/** Rejects once the time is up or `stop` is aborted, even if the work pays its signal no heed. */
export async function inTime<T>(ms: number, stop: AbortSignal, work: (signal: AbortSignal) => T): Promise<Awaited<T>> {
  stop.throwIfAborted();
  const own = new AbortController();
  const done = new AbortController();
  const expiry = async (): Promise<never> => {
    await sleep(ms, undefined, { signal: AbortSignal.any([stop, done.signal]) });
    throw new RequestFault('unreachable', `no answer in ${ms / 1000} s; --timeout allows more`, 0);
  };
  try {
    return await Promise.race([(async () => await work(own.signal))(), expiry()]);
  } finally {
    done.abort();
    own.abort();
  }
}

function retriesFor({ kind, status }: RequestFault): number {
  if (status === 429) return RETRIES_WHEN_THROTTLED;
  // Status 0 is a timeout: the target may still be at work on the request.
  return status === 0 || (kind === 'http' && status !== null && status < 500 && status !== 408) ? 0 : RETRIES;
}

/** Shared by all conversations, so that a wait which the target asks of one holds for all. */
export class Pacer {
  /** Why no more is asked, if the reason is the pacer's own. */
  halt: { reason: 'spent' } | { reason: 'dead'; message: string } | null = null;
  readonly signal: AbortSignal;
  private readonly dead = new AbortController();
  private notBefore = 0;
  private failures = 0;

  constructor(
    readonly timeoutMs: number,
    private requestsLeft: number,
    stop: AbortSignal,
  ) {
    this.signal = AbortSignal.any([stop, this.dead.signal]);
    setMaxListeners(0, this.signal);
  }

  /** Null if the request was not made, or was given up for a stop. `onFault` hears of every failed try. */
  async ask<T>(
    request: (signal: AbortSignal) => Promise<T>,
    onFault: (fault: RequestFault) => void = () => undefined,
  ): Promise<T | RequestFault | null> {
    if (this.requestsLeft-- <= 0) return (this.halt ??= { reason: 'spent' }) && null;
    for (let tries = 0, pause = 0; ; tries++) {
      try {
        await sleep(pause, undefined, { signal: this.signal });
        while (this.notBefore > now()) await sleep(this.notBefore - now(), undefined, { signal: this.signal });
        const reply = await inTime(this.timeoutMs, this.signal, request);
        this.failures = 0;
        return reply;
      } catch (error) {
        if (this.signal.aborted) return null;
        const fault = error instanceof RequestFault ? error : new RequestFault('unreachable', messageOf(error));
        onFault(fault);
        const wait = fault.retryAfterMs ?? FIRST_WAIT_MS * 2 ** tries;
        if (wait > LONGEST_WAIT_MS) return this.giveUp(fault, `it asks for a wait of ${Math.round(wait / 1000)} s`);
        if (fault.status === 429 || fault.retryAfterMs !== null)
          this.notBefore = Math.max(this.notBefore, now() + wait);
        if (tries >= retriesFor(fault)) return ++this.failures < MOST_FAILURES ? fault : this.giveUp(fault);
        pause = wait;
      }
    }
  }

  private giveUp(fault: RequestFault, message: string = fault.message): RequestFault {
    this.halt = { reason: 'dead', message };
    this.dead.abort();
    return fault;
  }
}
