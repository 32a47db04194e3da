// Follows a job array from the login node, by asking Slurm and by reading the bundle that the jobs write.
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { namesIn, readBundleText } from '../../bundle/documents.js';
import { RUN_FILES, TRIAL_FILES, trialDir } from '../../bundle/layout.js';
import { readBundle, readTrial } from '../../bundle/reader.js';
import type { PlannedTrial } from '../../bundle/run-schema.js';
import type { TrialRecord } from '../../bundle/trial-schema.js';
import { hasPassed, now } from '../../common/clock.js';
import { messageOf } from '../../common/errors.js';
import { clip } from '../../common/text.js';
import type { RunObserver } from '../observer.js';
import { type LastAttemptOf, needsRunning, pendingTrials } from '../pending.js';
import { type Job, type JobArray, cancelJobs, hasEnded, listJobs } from './client.js';

/** Slurm is asked less often as a run goes on, to spare its controller. */
const SOONEST_LOOK_MS = 1000;
const LATEST_LOOK_MS = 30_000;
/** Longer than the usual KillWait, after which Slurm kills a cancelled job. */
const CANCEL_WAIT_MS = 90_000;
const LOG_LINES = 15;

export interface WatchOptions {
  runDir: string;
  logStem: string;
  pending: readonly PlannedTrial[];
  isRace: boolean;
  lastAttemptOf: LastAttemptOf;
  observer: RunObserver;
  signal: AbortSignal | undefined;
  until: Date | undefined;
}

/** The folder is listed first, since an NFS client may have cached "no such file" for the record. */
function recordIn(dir: string): TrialRecord | null {
  try {
    return namesIn(dir).includes(TRIAL_FILES.trial) ? readTrial(dir) : null;
  } catch {
    // A damaged record is reported when the run is read back.
    return null;
  }
}

function describeState({ state, node, reason }: Job): string {
  const why = state === 'PENDING' && reason !== 'None' ? ` (${reason})` : '';
  return `${state.toLowerCase().replaceAll('_', ' ')}${node === '' ? '' : ` on ${node}`}${why}`;
}

export class ArrayWatch {
  /** What became of each job that ended badly, with the end of its log. */
  readonly deaths = new Map<number, string>();
  private readonly states = new Map<number, string>();
  private left: Set<string>;
  private isCancelled = false;
  private lastWarning = '';

  constructor(
    private readonly array: JobArray,
    private readonly options: WatchOptions,
  ) {
    this.left = new Set(options.pending.map(({ id }) => id));
  }

  get isComplete(): boolean {
    return this.left.size === 0;
  }

  /** Returns when no job is left. False if some could not be cancelled. */
  async wait(): Promise<boolean> {
    const { signal, until } = this.options;
    const startedAt = now();
    for (let stopAt = Infinity; now() < stopAt;) {
      if (signal?.aborted) await this.cancel();
      const live = await this.liveJobs();
      this.readTrials();
      if (live?.length === 0) return true;
      // Jobs that are still in the queue would start for nothing.
      const isOver = this.isComplete || hasPassed(until);
      if (isOver && live?.every(({ state }) => state === 'PENDING')) await this.cancel();
      if (signal?.aborted || this.isCancelled) stopAt = Math.min(stopAt, now() + CANCEL_WAIT_MS);
      if (stopAt < Infinity) await sleep(SOONEST_LOOK_MS);
      else {
        const waitMs = Math.min(LATEST_LOOK_MS, Math.max(SOONEST_LOOK_MS, (now() - startedAt) / 60));
        await sleep(waitMs, undefined, { signal }).catch(() => undefined);
      }
    }
    return false;
  }

  private async cancel(): Promise<void> {
    if (this.isCancelled) return;
    try {
      await cancelJobs(this.array);
      this.isCancelled = true;
    } catch (error) {
      this.warn(error);
    }
  }

  /** Null while Slurm does not answer: its jobs outlive a restart of the controller. */
  private async liveJobs(): Promise<Job[] | null> {
    const jobs = await listJobs(this.array).catch((error: unknown) => this.warn(error));
    for (const job of jobs ?? []) {
      const state = describeState(job);
      if (this.states.get(job.index) === state) continue;
      this.states.set(job.index, state);
      this.options.observer.onStatus(`Job ${this.array.id}_${job.index}: ${state}`);
      // A job that died may have been requeued since.
      if (!hasEnded(job)) this.deaths.delete(job.index);
      else if (job.state !== 'COMPLETED' && !this.isCancelled) this.deaths.set(job.index, this.describeDeath(job));
    }
    return jobs?.filter((job) => !hasEnded(job)) ?? null;
  }

  private readTrials(): void {
    const { runDir, observer } = this.options;
    for (const id of namesIn(path.join(runDir, RUN_FILES.trials)).filter((name) => this.left.has(name))) {
      const dir = trialDir(runDir, id);
      const record = recordIn(dir);
      if (record === null || needsRunning(record, this.options.lastAttemptOf)) continue;
      this.left.delete(id);
      observer.onTrialEnd({ ...record, dir }, false);
    }
    if (!this.options.isRace) return;
    // A race may come to need fewer trials, or others.
    this.left = new Set(pendingTrials(readBundle(runDir), this.options.lastAttemptOf).map(({ id }) => id));
  }

  private describeDeath(job: Job): string {
    const log = `${this.options.logStem}-${job.index}.log`;
    const lines = (readBundleText(log) ?? '').split('\n').filter((line) => line.trim() !== '');
    const heading = `The Slurm job ${this.array.id}_${job.index} ended early: ${describeState(job)}. Its log, ${log},`;
    if (lines.length === 0) return `${heading} is empty. If the job ever started, its node may not see that folder.`;
    return [`${heading} ends:`, ...lines.slice(-LOG_LINES).map((line) => `  ${clip(line, 300)}`)].join('\n');
  }

  private warn(error: unknown): undefined {
    const warning = `Slurm does not answer, and will be asked again: ${messageOf(error)}`;
    if (warning !== this.lastWarning) this.options.observer.onWarning(warning);
    this.lastWarning = warning;
  }
}
