import { offersTools } from '../gateway/wire.js';
import type { Exchange } from '../gateway/exchange.js';

const MOST_REMEMBERED = 100;
/** Some servers work on after a client has hung up. */
const ABANDONED_WORK_MS = 120_000;

type Times = Pick<Exchange, 'startedAt' | 'endedAt' | 'cancelled'>;

/** What else a trial had asked of the server around one request. */
export class RequestHistory {
  /** The last request that the model answered. */
  lastAnswered: Exchange | null = null;
  /** The first of the failures since then. */
  firstFailed: Exchange | null = null;
  hasUsedTools: boolean = false;
  private recent: Times[] = [];
  private readonly timesOf = new WeakMap<Exchange, Times>();

  add(exchange: Exchange): void {
    const { request, startedAt, endedAt, cancelled, fault } = exchange;
    const times = { startedAt, endedAt, cancelled };
    this.timesOf.set(exchange, times);
    this.recent = [...this.recent.slice(-MOST_REMEMBERED), times];
    if (fault) this.firstFailed ??= exchange;
    if (fault || cancelled) return;
    [this.lastAnswered, this.firstFailed] = [exchange, null];
    this.hasUsedTools ||= offersTools(request);
  }

  /** When the server last gave this trial anything, as seen from a request that was left open. */
  quietSince(waiting: Exchange): number {
    return Math.max(waiting.heardAt, ...this.recent.flatMap(({ cancelled, endedAt }) => (cancelled ? [] : endedAt)));
  }

  /** How the agent may itself have made the server fail this request, in words. Null if it did nothing of the kind. */
  provocation(exchange: Exchange, since: number = exchange.startedAt): string | null {
    if (exchange.wasHeldUp) return 'it had stopped reading the reply';
    const others = this.recent.filter((times) => times !== this.timesOf.get(exchange));
    const overlaps = ({ startedAt, endedAt, cancelled }: Times): boolean =>
      startedAt < exchange.endedAt && endedAt + (cancelled ? ABANDONED_WORK_MS : 0) > since;
    return others.some(overlaps) ? 'it had the server at work on another request of its own' : null;
  }
}
