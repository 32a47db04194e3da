import { existsSync, readdirSync, renameSync } from 'node:fs';
import path from 'node:path';
import type { SecretMask } from '../common/secrets.js';
import { TRIAL_FILES } from './layout.js';
import { isExcluded } from './outcome.js';
import { readTrial } from './reader.js';
import type { TrialRecord } from './trial-schema.js';
import { sumOfFile } from '../common/file-sum.js';
import { FolderWriter, makePrivateDir } from './writer.js';

const STAGING = '.moving';

function attemptsIn(dir: string): string[] {
  const attempts = path.join(dir, TRIAL_FILES.attempts);
  return existsSync(attempts) ? readdirSync(attempts).filter((name) => /^\d+$/.test(name)) : [];
}

/** Moves whatever an earlier attempt left to attempts/<n>. Cut short anywhere, it can be run again. */
function moveToAttempts(dir: string): void {
  const staging = path.join(dir, TRIAL_FILES.attempts, STAGING);
  // trial.json goes first, since it vouches for the rest.
  const left = readdirSync(dir)
    .filter((name) => name !== TRIAL_FILES.attempts)
    .sort((a, b) => Number(b === TRIAL_FILES.trial) - Number(a === TRIAL_FILES.trial));
  if (left.length === 0 && !existsSync(staging)) return;
  makePrivateDir(staging);
  for (const name of left) renameSync(path.join(dir, name), path.join(staging, name));
  renameSync(staging, path.join(dir, TRIAL_FILES.attempts, String(attemptsIn(dir).length + 1)));
}

/** The records of the attempts at a trial that a later one has replaced. */
export function earlierAttempts(dir: string): TrialRecord[] {
  return attemptsIn(dir).flatMap((number) => {
    try {
      return readTrial(path.join(dir, TRIAL_FILES.attempts, number)) ?? [];
    } catch {
      // A damaged attempt must not stand in the way of the next.
      return [];
    }
  });
}

/** An empty folder for the next attempt at a trial. Earlier attempts are kept, and only faults count among them. */
export async function startAttempt(
  dir: string,
  mask: SecretMask,
  recipients?: readonly string[],
): Promise<{ writer: FolderWriter; attempt: number }> {
  const writer = new FolderWriter(dir, mask, recipients);
  moveToAttempts(dir);
  const attempt = 1 + earlierAttempts(dir).filter(({ outcome }) => isExcluded(outcome)).length;
  for (const name of attemptsIn(dir).map((number) => path.join(TRIAL_FILES.attempts, number))) {
    for (const entry of readdirSync(path.join(dir, name), { recursive: true, withFileTypes: true })) {
      const file = path.join(entry.parentPath, entry.name);
      if (entry.isFile()) writer.include(path.relative(dir, file), await sumOfFile(file));
    }
  }
  return { writer, attempt };
}
