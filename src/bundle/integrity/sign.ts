import path from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import { isoTime } from '../../common/clock.js';
import { HostError, messageOf } from '../../common/errors.js';
import { RUN_FILES, SCHEMA_VERSION } from '../layout.js';
import type { Bundle } from '../reader.js';
import { newRunId } from '../run-folder.js';
import { isImported } from '../sharing/documents.js';
import { makePrivateDir, toJson, writeAtomically } from '../writer.js';
import { type Signer, readSigner } from './keys.js';
import { fingerprintOf, publicKeyLine, signerOf } from './ssh-signature.js';
import { SIGNATURE_SUFFIX, type Statement, changesSince, readSignatures, stateOf } from './statement.js';
import { type IntegrityOptions, describeProblems, inspectBundle } from './verify.js';

export interface Signature {
  /** The statement. Its signature has the same name, and ends in .sig. */
  file: string;
  key: string;
  /** As OpenSSH writes it. */
  publicKey: string;
  signedAt: string;
  /** False if this key had signed the run as it is. */
  isNew: boolean;
}

/** Signs the run as it is now, unless it fails a check or contradicts what the same key has signed before. */
export async function signRun(runDir: string, sign: Signer, options: IntegrityOptions = {}): Promise<Signature> {
  const { verification, subject, sums } = await inspectBundle(runDir, options);
  const refuse = (problems: string): HostError =>
    new HostError(`${runDir} fails its check, so it is not signed:${problems}`, 'Restore those files from a copy.');
  if (!verification.ok || subject.run === null) throw refuse(describeProblems(verification));
  if (sums.unsealed.length > 0)
    throw new HostError(`${runDir} is being worked on, or was killed.`, 'Wait for it, or seal it with "resume".');

  const state = stateOf(subject, sums);
  const statement: Statement = { schemaVersion: SCHEMA_VERSION, runId: subject.run.id, signedAt: isoTime(), ...state };
  const message = Buffer.from(toJson(statement));
  const signature = await sign(message);
  const signer = signerOf(message, signature);
  if (signer === null) throw new Error('The key gave a signature that does not verify.');
  const facts = { key: fingerprintOf(signer), publicKey: publicKeyLine(signer) };

  const earlier = readSignatures(subject).signed.findLast((one) => one.signer.equals(signer));
  if (earlier) {
    const { broken } = changesSince(earlier.statement, subject, sums);
    if (broken.length > 0) throw refuse(describeProblems({ problems: broken }));
    const { seal, beginnings, signedAt } = earlier.statement;
    if (seal === state.seal && isDeepStrictEqual(beginnings, state.beginnings))
      return { file: path.join(runDir, earlier.file), ...facts, signedAt, isNew: false };
  }
  const file = path.join(runDir, RUN_FILES.signatures, `${newRunId()}.json`);
  makePrivateDir(path.dirname(file));
  await Promise.all([writeAtomically(file + SIGNATURE_SUFFIX, signature), writeAtomically(file, message)]);
  return { file, ...facts, signedAt: statement.signedAt, isNew: true };
}

/**
 * Signs with the key that the run was configured with, if any, and returns what went wrong. An imported run does not
 * get to choose among the keys of this machine.
 */
export async function signAsConfigured({ runDir, run }: Pick<Bundle, 'runDir' | 'run'>): Promise<string[]> {
  const key = z.object({ key: z.string() }).safeParse(run.config.signing).data?.key;
  try {
    if (key !== undefined && !isImported(runDir)) await signRun(runDir, await readSigner(key));
    return [];
  } catch (error) {
    return [`The run is not signed. ${messageOf(error)}\nThen sign it with: trialbox bundle sign ${run.id}`];
  }
}
