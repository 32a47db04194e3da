// The hidden command that `--slurm` submits. Its output is the job's log.
import { hostname } from 'node:os';
import { type JobOptions, workAsJob } from '../../batch/slurm/job.js';
import { hasPassed } from '../../common/clock.js';
import { EXIT } from '../../common/errors.js';
import { tell } from '../shared/output.js';
import { showProgress } from '../shared/progress.js';

type JobFlags = Pick<JobOptions, 'shard' | 'sandbox' | 'retryExcluded'> & { stopAt?: number };

export async function slurmJob(runDir: string, { stopAt, ...flags }: JobFlags): Promise<number> {
  const { SLURMD_NODENAME = hostname(), SLURM_RESTART_COUNT = '0' } = process.env;
  const wasRequeued = SLURM_RESTART_COUNT !== '0';
  tell(
    `Job ${flags.shard.index} of ${flags.shard.count} ${wasRequeued ? 'starts again' : 'starts'} on ${SLURMD_NODENAME}`,
  );
  const until = stopAt === undefined ? undefined : new Date(stopAt);
  if (hasPassed(until)) return EXIT.done;

  // Slurm sends SIGTERM when it cancels or requeues a job, and at the time limit.
  const interrupt = new AbortController();
  for (const name of ['SIGINT', 'SIGTERM']) process.on(name, () => interrupt.abort());
  const { signal } = interrupt;
  const observer = showProgress();
  const problems = await workAsJob(runDir, { ...flags, wasRequeued, until, observer, signal })
    .catch((error: unknown) => {
      if (signal.aborted || hasPassed(until)) return [];
      throw error;
    })
    .finally(() => observer.stop());
  for (const problem of problems) tell(`error: ${problem}`);
  if (signal.aborted) return EXIT.interrupted;
  return problems.length > 0 ? EXIT.incomplete : EXIT.done;
}
