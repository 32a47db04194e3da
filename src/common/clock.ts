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
export function pause(ms: number, signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const done = (): void => {
      clearTimeout(timer);
      signal.removeEventListener('abort', done);
      resolve();
    };
    const timer = setTimeout(done, signal.aborted ? 0 : ms);
    signal.addEventListener('abort', done);
  });
}

/** Settles as `work` does, or rejects once `ms` have passed. The work itself is not cancelled. */
export async function withDeadline<T>(work: Promise<T>, ms: number, what: string): Promise<T> {
  let timer: NodeJS.Timeout | undefined;
  const expiry = new Promise<never>((_, reject) => {
    timer = setTimeout(() => reject(new Error(`${what} took more than ${ms / 1000} s`)), ms);
  });
  try {
    return await Promise.race([work, expiry]);
  } finally {
    clearTimeout(timer);
  }
}
