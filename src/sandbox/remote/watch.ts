// Tells a sandbox that ended from a connection that was cut. It goes by the daemon's word alone, never by an exit code,
// which an agent can choose.
import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';
import type Docker from 'dockerode';
import { z } from 'zod';
import { parseJson } from '../../common/text.js';
import { BEAT_MS, MOST_MISSED_BEATS } from '../../guest/channels.js';
import { SANDBOX_LABEL } from '../daemon.js';
import type { Dialer } from './dialer.js';

/** Half of what a sandbox waits. So by the time that one ends for lack of beats, its connection counts as cut. */
const LONGEST_SILENCE_MS = (BEAT_MS * MOST_MISSED_BEATS) / 2;
const ACTIONS = ['oom', 'kill', 'die', 'destroy'] as const;

export type Action = (typeof ACTIONS)[number];

export interface Watcher {
  onEvent?(action: Action): void;
  onCut(reason: string): void;
}

const eventSchema = z.object({
  Action: z.enum(ACTIONS),
  Actor: z.object({ Attributes: z.object({ name: z.string() }) }),
});

/** Follows the daemon's events and pings it, for as long as any container is watched. */
export class DaemonWatch {
  private readonly watchers = new Map<string, Watcher>();
  private events: Promise<Readable> | null = null;
  private pings: NodeJS.Timeout | undefined;
  /** By the wall clock, since the daemon's time goes on while this machine sleeps. */
  private heardAt = 0;

  constructor(
    private readonly api: Docker,
    private readonly dialer: Dialer,
  ) {}

  /** Resolves once no event of the container `name` can be missed, with the function that stops watching it. */
  async add(name: string, watcher: Watcher): Promise<() => void> {
    this.check();
    this.watchers.set(name, watcher);
    await (this.events ??= this.start());
    return () => void this.watchers.delete(name);
  }

  /** Reports a cut at once if the daemon has been silent too long, as it has after this machine has slept. */
  check(): void {
    if (this.events === null || Date.now() - this.heardAt <= LONGEST_SILENCE_MS) return;
    this.cut(`nothing was heard from the daemon for ${LONGEST_SILENCE_MS / 1000} s`);
    this.dialer.reset();
  }

  private start(): Promise<Readable> {
    this.heardAt = Date.now();
    this.pings = setInterval(() => this.ping(), BEAT_MS).unref();
    const filters = { type: ['container' as const], label: [SANDBOX_LABEL], event: [...ACTIONS] };
    const events = this.api.getEvents({ filters }) as Promise<Readable & { socket: { unref(): void } }>;
    const broke = (): void => {
      if (this.events === events) this.cut('the connection to the daemon broke');
    };
    events.then((stream) => {
      stream.socket.unref();
      createInterface(stream.on('close', broke))
        .on('error', broke)
        .on('line', (line) => {
          const event = eventSchema.safeParse(parseJson(line)).data;
          if (event) this.watchers.get(event.Actor.Attributes.name)?.onEvent?.(event.Action);
        });
    }, broke);
    return events;
  }

  private ping(): void {
    this.check();
    if (this.watchers.size === 0) return this.stop();
    const answered = (): void => {
      this.check();
      this.heardAt = Date.now();
    };
    this.api.ping().then(answered, () => undefined);
  }

  private stop(): void {
    clearInterval(this.pings);
    this.events?.then(
      (stream) => stream.destroy(),
      () => undefined,
    );
    this.events = null;
  }

  private cut(reason: string): void {
    this.stop();
    const watchers = [...this.watchers.values()];
    this.watchers.clear();
    for (const watcher of watchers) watcher.onCut(reason);
  }
}
