import timers from 'node:timers/promises';

const [FIRST_WAIT_MS, LONGEST_WAIT_MS] = [250, 15_000];

/** Milliseconds since the epoch, on a clock that never jumps. Every time in a bundle comes from it. */
export function now(): number {
  return performance.timeOrigin + performance.now();
}

export function isoTime(epochMs: number = now()): string {
  return new Date(epochMs).toISOString();
}

/** By the wall clock, as a user's deadline is. False if there is none. */
export function hasPassed(deadline: Date | undefined): boolean {
  return deadline !== undefined && deadline <= new Date();
}

/** Waits for `ms`, or less if `signal` aborts. */
export const pause = (ms: number, signal: AbortSignal): Promise<void> =>
  timers.setTimeout(ms, undefined, { signal }).catch(() => undefined);

/** Tries `works` after ever longer waits. False if it still fails after `patienceMs`. Throws if `signal` aborts. */
export async function waitUntil(
  works: () => Promise<boolean>,
  patienceMs: number,
  signal: AbortSignal,
): Promise<boolean> {
  const giveUpAt = now() + patienceMs;
  for (let waitMs = FIRST_WAIT_MS; !(await works()); waitMs = Math.min(2 * waitMs, LONGEST_WAIT_MS)) {
    if (now() >= giveUpAt) return false;
    await timers.setTimeout(Math.min(waitMs, giveUpAt - now()), undefined, { signal });
  }
  return true;
}

const BEAT_MS = 250;
const SHORTEST_SUSPENSION_MS = 1000;

export interface SuspensionWatch {
  /** Checks for a suspension now. A timer that fires on waking calls it, since the regular check may come later. */
  look(): void;
  stop(): void;
}

/** Reports each time that this process was not let run for a second or more, as after Ctrl-Z or in a paused machine. */
export function watchSuspensions(report: (from: number, to: number) => void): SuspensionWatch {
  const sample = (): { at: number; cpuMs: number } => {
    const { user, system } = process.cpuUsage();
    return { at: now(), cpuMs: (user + system) / 1000 };
  };
  let last = sample();
  const look = (): void => {
    const [before, after] = [last, sample()];
    last = after;
    // Being busy is no suspension, or an agent could stop its clock by giving trialbox work.
    const from = before.at + (after.cpuMs - before.cpuMs);
    if (after.at - from >= BEAT_MS + SHORTEST_SUSPENSION_MS) report(from, after.at);
  };
  const timer = setInterval(look, BEAT_MS).unref();
  return { look, stop: () => clearInterval(timer) };
}

/** Like `setTimeout`, but the time for which this process is suspended does not count. Returns what cancels it. */
export function afterRunningFor(ms: number, act: () => void): () => void {
  let owedMs = 0;
  const watch = watchSuspensions((from, to) => (owedMs += to - from));
  let since = now();
  const wake = (waitedMs: number): void => {
    watch.look();
    const leftMs = waitedMs + owedMs - Math.max(waitedMs, now() - since);
    [owedMs, since] = [0, now()];
    if (leftMs > 0) return void (timer = setTimeout(wake, leftMs, leftMs));
    watch.stop();
    act();
  };
  let timer = setTimeout(wake, ms, ms);
  return () => {
    clearTimeout(timer);
    watch.stop();
  };
}

/** Settles as `work` does, or rejects once `ms` have passed. The work itself is not cancelled. */
export async function withDeadline<T>(work: Promise<T>, ms: number, what: string): Promise<T> {
  let cancel: (() => void) | undefined;
  const expiry = new Promise<never>((_, reject) => {
    cancel = afterRunningFor(ms, () => reject(new Error(`${what} took more than ${ms / 1000} s`)));
  });
  try {
    return await Promise.race([work, expiry]);
  } finally {
    cancel?.();
  }
}
