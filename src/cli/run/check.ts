// `run --check`: everything that `run` does before its first trial. `schedule` tries out its night with it.
import { constants } from 'node:fs';
import { access } from 'node:fs/promises';
import path from 'node:path';
import { shareOf } from '../../bundle/shards.js';
import type { Planned } from '../../batch/run.js';
import { Session } from '../../batch/session.js';
import { checkForSlurm } from '../../batch/slurm/slurm.js';
import { EXIT, HostError, codeOf, messageOf } from '../../common/errors.js';
import { plural } from '../../common/text.js';
import { present } from '../shared/output.js';
import { showProgress } from '../shared/progress.js';
import type { RunFlags } from './run.js';

/** A folder that is not there yet will be made in the nearest one that is. */
async function assertWritable(dir: string): Promise<void> {
  try {
    await access(dir, constants.W_OK);
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return assertWritable(path.dirname(dir));
    throw new HostError(`Runs cannot be stored: ${messageOf(error)}`, 'Choose another folder with --runs.');
  }
}

export async function checkRun(planned: Planned, flags: RunFlags): Promise<number> {
  await assertWritable(planned.config.runs);
  const trials = shareOf(planned.plan, flags.shard ?? null);
  const observer = showProgress();
  const session = new Session(planned, { observer, needsEveryTask: true });
  try {
    if (flags.slurm) await checkForSlurm(planned, { ...flags, observer: session.observer });
    const { engine } = await session.prepare(trials, !flags.slurm);
    const document = { ok: true, engine: engine.name, trials: trials.length, warnings: [...session.warnings] };
    present(flags, document, () => `Ready to run ${plural(trials.length, 'trial')} on ${engine.name}.`);
    return EXIT.done;
  } finally {
    await session.close();
    observer.stop();
  }
}
