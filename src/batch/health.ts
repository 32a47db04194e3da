import { statfs } from 'node:fs/promises';
import type { Outcome } from '../bundle/outcome.js';
import { waitUntil } from '../common/clock.js';
import { HostError } from '../common/errors.js';
import { MiB, formatDuration, formatSize } from '../common/units.js';
import type { Engine } from '../sandbox/engine.js';
import type { ReadyModel } from '../trial/context.js';
import { controlFailure, toolFailure } from '../trial/control.js';
import type { RunObserver } from './observer.js';
import type { Wait, WhileWaiting } from './waits.js';

const LEAST_FREE_BYTES = 100 * MiB;
/** After this many trials in a row were lost to a server that is up, it must pass a control request. */
const LOST_TRIALS_BEFORE_PAUSE = 3;

export async function assertDiskSpace(dirs: readonly string[]): Promise<void> {
  for (const dir of dirs) {
    const { bavail, bsize } = await statfs(dir);
    if (bavail * bsize < LEAST_FREE_BYTES) {
      throw new HostError(
        `The disk of ${dir} has only ${formatSize(bavail * bsize)} free.`,
        `Free at least ${formatSize(LEAST_FREE_BYTES)}.`,
      );
    }
  }
}

/** Holds trials back while the engine or the model server is down, so that an outage does not burn through the plan. */
export class OutageGuard {
  private checking: Promise<void> | null = null;
  private lostTrials = 0;
  private suspectsEngine = false;

  constructor(
    private readonly engine: Engine,
    private readonly model: ReadyModel | null,
    private readonly options: {
      pauseMs: number;
      observer: RunObserver;
      signal: AbortSignal;
      whileWaiting: WhileWaiting;
    },
  ) {}

  note(outcome: Outcome, willRetry: boolean): void {
    this.suspectsEngine ||= outcome === 'harness_error';
    if (!willRetry) this.lostTrials = outcome === 'provider_error' ? this.lostTrials + 1 : 0;
  }

  /** Resolves when all is well. Throws a HostError if it is not after the longest pause. */
  ensure(): Promise<void> {
    this.checking ??= this.check().then(() => {
      this.checking = null;
    });
    return this.checking;
  }

  private async check(): Promise<void> {
    const { engine, model } = this;
    if (this.suspectsEngine)
      await this.waitFor({ kind: 'engine_down', name: engine.name }, `The ${engine.name} engine`, () =>
        engine.isAlive(),
      );
    this.suspectsEngine = false;
    if (model === null) return;
    const { server } = model;
    const { signal } = this.options;
    const passesControl = async (): Promise<boolean> =>
      (await controlFailure(server, signal)) === null &&
      (!model.needsTools || (await toolFailure(server, signal)) === null);
    const works = async (): Promise<boolean> =>
      (await server.isAlive()) && (this.lostTrials < LOST_TRIALS_BEFORE_PAUSE || (await passesControl()));
    const what = `The server of the model "${server.key}" (${server.url})`;
    await this.waitFor({ kind: 'server_down', name: server.key }, what, works, () =>
      server.revive(signal).then(works, () => false),
    );
  }

  private async waitFor(
    wait: Wait,
    what: string,
    works: () => Promise<boolean>,
    recovers: () => Promise<boolean> = works,
  ): Promise<void> {
    const { pauseMs, observer, signal, whileWaiting } = this.options;
    if (await works()) return;
    observer.onWarning(`${what} is down. The run pauses for up to ${formatDuration(pauseMs)}.`);
    if (!(await whileWaiting(wait, () => waitUntil(recovers, pauseMs, signal))))
      throw new HostError(`${what} has been down for ${formatDuration(pauseMs)}.`, 'Start it again.');
    observer.onStatus(`${what} is back`);
  }
}
