// One request of an agent's, sent again while the server refuses it for a cause that passes.
import { now, pause } from '../common/clock.js';
import { isCacheFull } from '../models/error-text.js';
import { type Exchange, type Listener, type Remainder, type Upstream, exchangeWith } from './exchange.js';
import { waitAfter } from './rate-limits.js';
import type { Permit, Traffic } from './traffic.js';
import type { WireRequest } from './wire.js';

export interface SharedUpstream extends Upstream {
  traffic?: Traffic;
  /** The most that one request is kept waiting for a rate limit. Without it, none is. */
  longestWaitMs?: number;
}

/** `refused`: the server has put this request off. `in_line`: another request has the server to itself. */
export type HoldCause = 'refused' | 'in_line';

export interface ResendObserver {
  /** Once for each time that the request is sent. */
  beforeRequest(request: WireRequest): Promise<void>;
  afterExchange(exchange: Exchange): void;
  /** The request is kept waiting until the returned function is called. */
  onHold?(request: WireRequest, cause: HoldCause): () => void;
}

/** How long a refused request waits, and whether it then goes with no other request open. */
interface Plan {
  waitMs: number;
  goesAlone: boolean;
}

async function awaitPermit(
  upstream: SharedUpstream,
  plan: Plan | null,
  signal: AbortSignal,
  hold: (cause: HoldCause) => (() => void) | undefined,
): Promise<Permit | undefined> {
  const { traffic } = upstream;
  if (plan === null) {
    const release = traffic?.mustWait(upstream) ? hold('in_line') : undefined;
    return traffic?.enter(signal, upstream).finally(release);
  }
  const release = hold('refused');
  await pause(plan.waitMs, signal);
  const permit = await (plan.goesAlone ? traffic?.enterAlone(signal) : traffic?.enter(signal, upstream));
  release?.();
  return permit;
}

/** Returns the last exchange. The agent hears nothing of the ones before it. */
export async function sendUntilTaken(
  upstream: SharedUpstream,
  request: WireRequest,
  signal: AbortSignal,
  observer: ResendObserver,
  listener?: Listener,
): Promise<{ exchange: Exchange; remainder: Remainder }> {
  const giveUpAt = now() + (upstream.longestWaitMs ?? 0);
  let plan: Plan | null = null;
  let hasGoneAlone = false;
  for (let refusals = 0; ; refusals++) {
    await observer.beforeRequest(request);
    const permit = await awaitPermit(upstream, plan, signal, (cause) => observer.onHold?.(request, cause));
    const result = await exchangeWith(upstream, request, signal, listener);
    permit?.leave();
    const { exchange, remainder } = result;
    observer.afterExchange(exchange);
    // A stream that has begun cannot be taken back.
    if (exchange.fault === null || remainder.status === null || signal.aborted) return result;

    const goesAlone: boolean = upstream.traffic !== undefined && !hasGoneAlone && isCacheFull(exchange.fault.message);
    const waitMs = goesAlone ? 0 : waitAfter(exchange, refusals);
    if (waitMs === null || (!goesAlone && now() + waitMs > giveUpAt)) return result;
    hasGoneAlone ||= goesAlone;
    plan = { waitMs, goesAlone };
  }
}
