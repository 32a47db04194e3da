import { EventEmitter, once } from 'node:events';
import { afterRunningFor } from '../common/clock.js';
import type { Policy } from './wire.js';

/** A request that hangs must not keep every other trial waiting. */
const LONGEST_WAIT_TO_BE_ALONE_MS = 300_000;

/** Lets one request go to the server. */
export interface Permit {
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
  private lastTrial: object | undefined;
  private readonly freeSlots: number[];

  /** With `slots`, that many trials each keep a slot of llama.cpp, and take turns, so that each finds it as if alone. */
  constructor(readonly slots?: number) {
    this.freeSlots = Array.from({ length: slots ?? 0 }, (_, slot) => slot);
  }

  /** Keeps the requests under `policy` in one slot, until the returned function is called. */
  takeSlot(policy: Policy): () => void {
    const slot = this.freeSlots.shift();
    if (slot === undefined) return () => undefined;
    // Left to itself, the server picks the slot with the most similar prompt, which is another trial's.
    policy.pins = { ...policy.pins, id_slot: slot };
    return () => void this.freeSlots.unshift(slot);
  }

  /** `trial` is any object that all of one trial's requests share. */
  mustWait(trial?: object): boolean {
    return this.isReserved || (this.slots !== undefined && this.open > 0 && this.lastTrial !== trial);
  }

  /** Waits while it must, or less if `signal` aborts. Those who wait go in the order in which they came. */
  async enter(signal: AbortSignal, trial?: object): Promise<Permit> {
    while (this.mustWait(trial) && !signal.aborted) await this.change(signal);
    if (!signal.aborted) this.lastTrial = trial;
    this.open++;
    return { isAlone: false, leave: () => this.update(() => this.open--) };
  }

  /** Holds new requests back, and waits for the open ones to end. */
  async enterAlone(signal: AbortSignal): Promise<Permit> {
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
