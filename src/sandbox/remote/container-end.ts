// What is known of the end of one container on a daemon elsewhere.
import type { Postmortem } from '../engine.js';
import type { Action, Watcher } from './watch.js';

/** How long the daemon may take to report an end that the stream has shown, and the reverse. */
export const REPORT_DEADLINE_MS = 15_000;
const SETTLE_MS = 2000;
const LOG_CHARS = 2000;

/** A flag that is set once, and can be waited for. */
class Latch {
  isSet = false;
  private resolve: (() => void) | undefined;
  readonly promise: Promise<void> = new Promise((resolve) => (this.resolve = resolve));

  set(): void {
    this.isSet = true;
    this.resolve?.();
  }
}

export interface DaemonQueries {
  /** Attaches to the container's output anew, and calls back at its first byte. Returns what detaches. */
  listenAgain(onOutput: () => void): () => void;
  /** Why the daemon does not answer now, or null if it does. */
  whySilent(): Promise<string | null>;
}

export class ContainerEnd implements Watcher {
  readonly events: Record<Action, Latch> = {
    oom: new Latch(),
    kill: new Latch(),
    die: new Latch(),
    destroy: new Latch(),
  };
  readonly streamEnd = new Latch();
  readonly cut = new Latch();
  private cutReason = '';
  private log = '';

  onEvent(action: Action): void {
    this.events[action].set();
    if (action !== 'die') return;
    // A stream that was lost on the way never closes by itself.
    void this.waitFor(this.streamEnd, REPORT_DEADLINE_MS).then(() => {
      if (!this.streamEnd.isSet) this.onCut("the container's stream was lost");
    });
  }

  onCut(reason: string): void {
    this.cutReason ||= reason;
    this.cut.set();
  }

  note(stderr: Buffer): void {
    this.log = (this.log + stderr.toString()).slice(-LOG_CHARS);
  }

  /** Waits until the latch is set, `ms` have passed or the connection is cut. */
  async waitFor({ promise }: Latch, ms: number): Promise<void> {
    let timer: NodeJS.Timeout | undefined;
    await Promise.race([promise, this.cut.promise, new Promise((resolve) => (timer = setTimeout(resolve, ms)))]);
    clearTimeout(timer);
  }

  /** The engine is blamed only on evidence that no agent can make. */
  async postmortem(queries: DaemonQueries): Promise<Postmortem> {
    const { oom, kill, die } = this.events;
    // If the stream stays open, trialbox has closed the link itself, on a supervisor that did not answer.
    await this.waitFor(this.streamEnd, SETTLE_MS);
    if (this.streamEnd.isSet && !die.isSet && !this.cut.isSet) {
      // Only a supervisor that still lives can write there, and it does so at every beat.
      const detach = queries.listenAgain(() => this.onCut("the container's stream was cut"));
      await this.waitFor(die, REPORT_DEADLINE_MS).finally(detach);
    }
    if (die.isSet) await this.waitFor(this.streamEnd, 2 * REPORT_DEADLINE_MS);
    const silence = this.cut.isSet ? null : await queries.whySilent();
    const failure = this.cutReason || silence || (kill.isSet && 'the container was stopped from outside');
    return failure
      ? { oomKilled: false, engineFailed: true, log: failure }
      : { oomKilled: oom.isSet, engineFailed: false, log: this.log };
  }
}
