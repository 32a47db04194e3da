// Reads each trial's details.json. Views need only the metadata, and say more where this content can be read.
import pLimit from 'p-limit';
import { type ContentReader, WrongIdentityError } from '../bundle/content.js';
import { type StoredTrial, gradeDirOf, readDetails } from '../bundle/reader.js';
import type { TrialDetails, TrialRecord } from '../bundle/trial-schema.js';
import { InputError } from '../common/errors.js';
import { plural } from '../common/text.js';

const FILES_AT_ONCE = 8;

export type DetailsOf = (trial: StoredTrial) => TrialDetails | null;

/** A view of many trials passes over a damaged file. `show RUN TRIAL` names the damage. */
function passOver(error: unknown): null {
  if (error instanceof InputError && !(error instanceof WrongIdentityError)) return null;
  throw error;
}

export function ifReadable<T>(read: () => T | null): T | null {
  try {
    return read();
  } catch (error) {
    return passOver(error);
  }
}

/** Gives null for encrypted details. */
export const plainDetails: DetailsOf = (trial) => ifReadable(() => readDetails(gradeDirOf(trial)));

export async function loadDetails(trials: readonly StoredTrial[], content: ContentReader): Promise<DetailsOf> {
  const read = async (trial: StoredTrial): Promise<[string, TrialDetails | null]> => [
    trial.id,
    await content.details(trial).catch(passOver),
  ];
  const limit = pLimit(FILES_AT_ONCE);
  const found = new Map(await Promise.all(trials.map((trial) => limit(read, trial))));
  return ({ id }) => found.get(id) ?? null;
}

/** Why a trial was rejected, as far as its metadata tells. Other outcomes speak for themselves. */
export function reasonOf({ outcome, patch, tests }: TrialRecord, details: TrialDetails | null): string {
  if (details !== null || outcome !== 'rejected') return details?.reason ?? '';
  if (patch.files === 0) return 'the patch is empty';
  const kind = (['hidden', 'regression'] as const).find((name) => tests[name].passed < tests[name].total);
  return kind ? `${tests[kind].total - tests[kind].passed} of ${plural(tests[kind].total, `${kind} test`)} failed` : '';
}
