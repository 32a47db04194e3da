// What one job of the array does on its node.
import { setTimeout as sleep } from 'node:timers/promises';
import { readBundle, readRun } from '../../bundle/reader.js';
import { openRunLog } from '../../bundle/run-log.js';
import { recipientsOf } from '../../bundle/run-schema.js';
import { hasPassed } from '../../common/clock.js';
import { messageOf } from '../../common/errors.js';
import { SecretMask } from '../../common/secrets.js';
import { Claims } from '../claims.js';
import { completeObserver } from '../observer.js';
import { type ResumeOptions, resumeRun, trialsLeft } from '../run.js';
import type { RunResult } from '../session.js';

const LOOK_AGAIN_MS = 2000;

export interface JobOptions extends ResumeOptions {
  /** This job's place in the array. */
  shard: { index: number; count: number };
  wasRequeued: boolean;
}

/** `taken` means that other jobs have all the trials that are left. */
function workLeft(runDir: string): 'none' | 'taken' | 'free' {
  const pending = trialsLeft(readBundle(runDir));
  if (pending.length === 0) return 'none';
  const claims = new Claims(runDir);
  const free = pending.find(({ id }) => claims.take(id));
  if (free) claims.release(free.id);
  claims.close();
  return free ? 'free' : 'taken';
}

/**
 * First its own shard, which spreads even a small plan and keeps the setups that are compared on a task on one node.
 * Then whatever slow, queued or dead jobs have left. Returns why it could not go on, if it could not.
 */
async function workThrough(runDir: string, { shard, wasRequeued, ...options }: JobOptions): Promise<string[]> {
  const { signal, until } = options;
  const work = (own: Partial<ResumeOptions>): Promise<RunResult> =>
    resumeRun(runDir, { ...options, waitForOthers: false, ...own });
  // Most jobs give their node back early. These stay, since a killed job's claims take time to lapse.
  const staysToTheEnd = shard.index === 1 || wasRequeued;

  let last = await work(readBundle(runDir).run.shard === null ? { shard } : {});
  while (last.problems.length === 0 && !last.stoppedFor && !signal?.aborted && !hasPassed(until)) {
    const left = workLeft(runDir);
    if (left === 'free') last = await work({ retryExcluded: false });
    else if (left === 'taken' && staysToTheEnd) await sleep(LOOK_AGAIN_MS);
    else break;
  }
  return last.problems;
}

/** Slurm stores a job's output as it is. In an encrypted run, all that may quote a task goes to an encrypted log. */
export async function workAsJob(runDir: string, options: JobOptions): Promise<string[]> {
  const recipients = recipientsOf(readRun(runDir));
  if (recipients.length === 0) return workThrough(runDir, options);
  const runLog = openRunLog(runDir, new SecretMask(), recipients);
  const { log, file } = runLog;
  const { signal, until } = options;
  const observer = {
    ...completeObserver(options.observer),
    onStatus: (line: string) => log.info(line),
    onWarning: (message: string) => log.warn(message),
  };
  try {
    const problems = await workThrough(runDir, { ...options, observer }).catch((error: unknown) =>
      signal?.aborted || hasPassed(until) ? [] : [messageOf(error)],
    );
    for (const problem of problems) log.error(problem);
    return problems.length === 0 ? [] : [`The job cannot go on. To see why: age --decrypt --identity FILE ${file}`];
  } finally {
    await runLog.close();
  }
}
