// A task that cannot be made ready, or a model that does not fit, costs only its own trials.
import { trialDir } from '../bundle/layout.js';
import { DOES_NOT_FIT } from '../bundle/outcome.js';
import { readTrial } from '../bundle/reader.js';
import type { PlannedTrial } from '../bundle/run-schema.js';
import { startAttempt } from '../bundle/trial-folder.js';
import type { DoesNotFitError } from '../models/out-of-memory.js';
import { type SetAside, sealSetAside } from '../trial/set-aside.js';
import { needsRunning } from './pending.js';
import type { Batch } from './scheduler.js';

/** Records these trials as excluded, with no model loaded for them. */
export async function recordSetAside(
  batch: Pick<Batch, 'runDir' | 'config' | 'resources' | 'claims' | 'observer' | 'lastAttemptOf'>,
  trials: readonly PlannedTrial[],
  noRoom?: DoesNotFitError,
): Promise<void> {
  const { runDir, config, resources, claims, observer } = batch;
  for (const planned of trials) {
    if (!claims.take(planned.id)) continue;
    const dir = trialDir(runDir, planned.id);
    if (needsRunning(readTrial(dir), batch.lastAttemptOf)) {
      const attempt = await startAttempt(dir, resources.mask, config.encryption?.recipients);
      const reason =
        noRoom?.message ?? resources.setAside.get(planned.task)?.reason ?? 'Its task was set aside when the run began.';
      const why: SetAside = noRoom
        ? { outcome: 'provider_error', reason, flags: [{ code: DOES_NOT_FIT, reason: noRoom.evidence }] }
        : { outcome: 'task_error', reason, flags: [] };
      const record = await sealSetAside(planned, attempt, { engine: resources.engine.name, ...why });
      observer.onTrialEnd({ ...record, dir }, false);
    }
    claims.release(planned.id);
  }
}
