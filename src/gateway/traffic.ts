import { EventEmitter, once } from 'node:events';
import { afterRunningFor } from '../common/clock.js';

/** A request that hangs must not keep every other trial waiting. */
const LONGEST_WAIT_TO_BE_ALONE_MS = 300_000;

export interface Passage {
  /** No other request of this process is open, and none starts before `leave`. */
  isAlone: boolean;
  leave(): void;
}

/** The open requests of all trials to one model server, so that one request can be tried alone. */
export class Traffic {
  private readonly changes = new EventEmitter().setMaxListeners(0);
  private open = 0;
  /** Some request has the server to itself, or is waiting for that. */
  isReserved: boolean = false;

  /** Waits while the server is reserved, or less if `signal` aborts. */
  async enter(signal: AbortSignal): Promise<Passage> {
    while (this.isReserved && !signal.aborted) await this.change(signal);
    this.open++;
    return { isAlone: false, leave: () => this.update(() => this.open--) };
  }

  /** Holds new requests back, and waits for the open ones to end. */
  async enterAlone(signal: AbortSignal): Promise<Passage> {
    while (this.isReserved && !signal.aborted) await this.change(signal);
    if (signal.aborted) return { isAlone: false, leave: () => undefined };
    this.isReserved = true;
    const deadline = new AbortController();
    const cancel = afterRunningFor(LONGEST_WAIT_TO_BE_ALONE_MS, () => deadline.abort());
    const patience = AbortSignal.any([signal, deadline.signal]);
    while (this.open > 0 && !patience.aborted) await this.change(patience);
    cancel();
    return { isAlone: this.open === 0, leave: () => this.update(() => (this.isReserved = false)) };
  }

  private change(signal: AbortSignal): Promise<unknown> {
    return once(this.changes, 'change', { signal }).catch(() => undefined);
  }

  private update(change: () => unknown): void {
    change();
    this.changes.emit('change');
  }
}
