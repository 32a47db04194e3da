// Paces the requests to a live service, with timeouts, retries, waits and a limit on requests.
import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { now } from '../../common/clock.js';
import { messageOf } from '../../common/errors.js';
import type { SecretMask } from '../../common/secrets.js';
import { clip } from '../../common/text.js';
import { RequestFault } from './target.js';

const RETRIES = 3;
const RETRIES_WHEN_THROTTLED = 8;
const FIRST_WAIT_MS = 250;
const LONGEST_WAIT_MS = 600_000;
/** Requests in a row that fail for good, before the target is taken for dead. */
const MOST_FAILURES = 5;
const LONGEST_MESSAGE = 500;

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
    readonly mask: SecretMask,
  ) {
    this.signal = AbortSignal.any([stop, this.dead.signal]);
    setMaxListeners(0, this.signal);
  }

  /** Null if the request was not made, or was given up for a stop. `onFault` hears of every failed try. */
  async ask<T>(
    request: (signal: AbortSignal) => Promise<T>,
    onFault: (fault: RequestFault) => void = () => undefined,
  ): Promise<T | RequestFault | null> {
    if (this.requestsLeft-- <= 0) {
      this.halt ??= { reason: 'spent' };
      return null;
    }
    for (let tries = 0, pause = 0; ; tries++) {
      try {
        await sleep(pause, undefined, { signal: this.signal });
        while (this.notBefore > now()) await sleep(this.notBefore - now(), undefined, { signal: this.signal });
        const reply = await inTime(this.timeoutMs, this.signal, request);
        this.failures = 0;
        return reply;
      } catch (error) {
        if (this.signal.aborted) return null;
        const fault = this.faultOf(error);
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

  /** Masks before it clips, since a secret that is cut short would no longer be known. */
  private faultOf(error: unknown): RequestFault {
    const message = clip(this.mask.text(messageOf(error)), LONGEST_MESSAGE);
    return error instanceof RequestFault
      ? new RequestFault(error.kind, message, error.status, error.retryAfterMs)
      : new RequestFault('unreachable', message);
  }

  private giveUp(fault: RequestFault, message: string = fault.message): RequestFault {
    this.halt = { reason: 'dead', message };
    this.dead.abort();
    return fault;
  }
}
