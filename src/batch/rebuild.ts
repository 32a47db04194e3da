// Goes on with a run whose files in the cache or in TMPDIR were removed.
import { readBundle } from '../bundle/reader.js';
import { isCounted } from '../bundle/outcome.js';
import { now, pause } from '../common/clock.js';
import { ExplainedError, HostError, messageOf } from '../common/errors.js';
import { formatDuration } from '../common/units.js';
import { type RunResult, type SessionOptions, finishRun } from './session.js';
import { SuppliesLostError } from './supplies.js';

/** The first wait also lets whatever is removing the files finish. */
const FIRST_WAIT_MS = 500;
const LONGEST_WAIT_MS = 60_000;
/** After this many with no trial judged, the files are being removed as fast as they are made. */
const MOST_REBUILDS_IN_A_ROW = 3;

/** Calls `resume` until it gets through, for up to `pauseMs`. Throws if it is given up. */
async function retry(
  resume: () => Promise<RunResult>,
  pauseMs: number,
  { observer, signal = new AbortController().signal, until }: SessionOptions,
): Promise<RunResult> {
  const giveUpAt = now() + Math.min(pauseMs, (until?.getTime() ?? Infinity) - Date.now());
  for (let waitMs = FIRST_WAIT_MS; ; waitMs = Math.min(2 * waitMs, LONGEST_WAIT_MS)) {
    await pause(waitMs, signal);
    try {
      return await resume();
    } catch (error) {
      // A registry or a disk may come back. A changed task or model is the user's to mend.
      const mayPass = error instanceof HostError && !(error instanceof SuppliesLostError);
      if (!mayPass || signal.aborted || now() >= giveUpAt) throw error;
      if (waitMs === FIRST_WAIT_MS)
        observer?.onWarning(`${error.message}\nThe run pauses for up to ${formatDuration(pauseMs)}.`);
    }
  }
}

/** `resume` opens a new session, which makes all that is missing, and holds it to the run's digests. */
export async function rebuildAfter(
  lost: SuppliesLostError,
  runDir: string,
  resume: () => Promise<RunResult>,
  pauseMs: number,
  options: SessionOptions,
): Promise<RunResult> {
  const judged = (): number => readBundle(runDir).trials.filter(({ outcome }) => isCounted(outcome)).length;
  let last: unknown = lost;
  for (let inARow = 0; last instanceof SuppliesLostError && inARow < MOST_REBUILDS_IN_A_ROW;) {
    options.observer?.onWarning(`${last.message} They are made again.`);
    const before = judged();
    try {
      return await retry(resume, pauseMs, options);
    } catch (error) {
      last = error;
      inARow = judged() > before ? 0 : inARow + 1;
    }
  }
  if (options.signal?.aborted) return finishRun(runDir);
  const cause = last instanceof ExplainedError ? last.message : `${messageOf(last)}.`;
  return finishRun(runDir, [`${lost.message} They cannot be made again: ${cause}`]);
}
