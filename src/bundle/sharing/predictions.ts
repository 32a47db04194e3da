// Patches as SWE-bench predictions: one line for each task, whose id is taken as the instance's.
import { isUtf8 } from 'node:buffer';
import path from 'node:path';
import type { ContentReader } from '../content.js';
import { TRIAL_FILES } from '../layout.js';
import { isCounted } from '../outcome.js';
import type { StoredTrial } from '../reader.js';

export interface Prediction {
  instance_id: string;
  model_name_or_path: string;
  model_patch: string;
}

/** The trial's patch, or why it has none. An empty patch is a prediction too, and fails. */
export async function predictionOf(trial: StoredTrial, content: ContentReader): Promise<Prediction | string> {
  if (!isCounted(trial.outcome)) return `it is ${trial.outcome}`;
  const patch = await content.bytes(path.join(trial.dir, TRIAL_FILES.patch));
  if (patch === null) return 'its patch is not in this bundle';
  if (!isUtf8(patch)) return 'its patch is not UTF-8, so JSON cannot hold it';
  // SWE-bench names a folder after it.
  const setup = [trial.agent, trial.model ?? []].flat().join('__');
  return { instance_id: trial.task, model_name_or_path: setup, model_patch: patch.toString() };
}
