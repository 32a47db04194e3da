// signatures/<id>.json: what a run held when it was signed. The signature lies beside it, in <id>.json.sig.
import type { KeyObject } from 'node:crypto';
import path from 'node:path';
import { z } from 'zod';
import { parseJson, sha256 } from '../../common/text.js';
import { parseAs, readBundleBytes } from '../documents.js';
import { RUN_FILES, SIGNATURE_FILE, SUMS, isSumsFile } from '../layout.js';
import { checkedText } from '../limits.js';
import type { Problem } from './problem.js';
import { signerOf } from './ssh-signature.js';
import { type CheckedBundle, type SumsCheck, wasMovedToAttempts } from './sums.js';

export const SIGNATURE_SUFFIX = '.sig';

const digest = z.string().regex(/^[0-9a-f]{64}$/);

export const statementSchema = z.object({
  schemaVersion: z.int(),
  runId: z.string(),
  /** By the signer's clock. */
  signedAt: z.iso.datetime(),
  /** The SHA-256 of the run's SHA256SUMS. */
  seal: digest,
  /** What that list held, so that a later change can be named. */
  sums: z.record(z.string(), digest),
  /** The first `bytes` of each file that no list covers. */
  beginnings: z.record(z.string(), z.object({ bytes: z.int().min(0), sha256: digest })),
});
export type Statement = z.output<typeof statementSchema>;
export type State = Pick<Statement, 'seal' | 'sums' | 'beginnings'>;

export interface Signed {
  file: string;
  statement: Statement;
  signer: KeyObject;
}

const APPENDED_TO: readonly string[] = [RUN_FILES.decisions, RUN_FILES.pruned, RUN_FILES.votes];

export const bytesOf = ({ runDir, tree }: CheckedBundle, file: string): Buffer =>
  (tree.files.has(file) ? readBundleBytes(path.join(runDir, file)) : null) ?? Buffer.alloc(0);

export function stateOf(subject: CheckedBundle, { seal, sums }: SumsCheck): State {
  const beginnings = [...APPENDED_TO, RUN_FILES.audit].flatMap((file) => {
    const bytes = bytesOf(subject, file);
    return bytes.length === 0 ? [] : [[file, { bytes: bytes.length, sha256: sha256(bytes) }] as const];
  });
  return { seal, sums: Object.fromEntries(sums), beginnings: Object.fromEntries(beginnings) };
}

/** The statements that some key did sign, oldest first. */
export function readSignatures(subject: CheckedBundle): { signed: Signed[]; problems: Problem[] } {
  const { files } = subject.tree;
  const names = [...files].filter((file) => SIGNATURE_FILE.test(file)).map((file) => file.replace(/\.sig$/, ''));
  const signed: Signed[] = [];
  const problems: Problem[] = [];
  for (const file of new Set(names)) {
    const absent = [file, file + SIGNATURE_SUFFIX].find((name) => !files.has(name));
    const message = bytesOf(subject, file);
    const signer = signerOf(message, bytesOf(subject, file + SIGNATURE_SUFFIX).toString());
    const statement = parseAs(statementSchema, parseJson(checkedText(file, message)));
    if (absent !== undefined) problems.push({ file: absent, kind: 'missing', detail: 'half of a signature is there' });
    else if (signer && statement) signed.push({ file, statement, signer });
    else problems.push({ file, kind: 'changed', detail: 'it does not match its signature' });
  }
  return { signed: signed.sort((a, b) => a.statement.signedAt.localeCompare(b.statement.signedAt)), problems };
}

/**
 * How the run differs from a statement. Lines added to a log are no difference. `later` is what a resume or a regrade
 * adds to a run, and `broken` is all else.
 */
export function changesSince(
  statement: Statement,
  subject: CheckedBundle,
  check: SumsCheck,
): { broken: Problem[]; later: string[] } {
  const broken: Problem[] = [];
  const later: string[] = [...check.unsealed];
  const fail = (file: string, kind: Problem['kind'], detail: string = 'since it was signed'): void =>
    void broken.push({ file, kind, detail });
  const signed = new Map(Object.entries(statement.sums));
  for (const [file, sum] of signed) {
    if (check.listed.get(file) === sum && check.sums.has(file)) continue;
    if (isSumsFile(file) && wasMovedToAttempts(subject, file, sum)) later.push(file);
    else fail(file, check.sums.has(file) || subject.tree.files.has(file) ? 'changed' : 'missing');
  }
  for (const file of check.sums.keys()) {
    if (signed.has(file)) continue;
    if (/^(trials|grades)\//.test(file) && isSumsFile(file)) later.push(file);
    else fail(file, 'added');
  }
  if (broken.length + later.length === 0 && check.seal !== statement.seal) fail(SUMS, 'changed');

  for (const [file, { bytes, sha256: sum }] of Object.entries(statement.beginnings)) {
    const now = bytesOf(subject, file);
    if (!APPENDED_TO.includes(file)) {
      if (sha256(now) !== sum) later.push(file);
    } else if (!subject.tree.files.has(file)) {
      if (!subject.wasPruned(file)) fail(file, 'missing');
    } else if (sha256(now.subarray(0, bytes)) !== sum)
      fail(file, 'changed', 'lines that were signed are not as they were');
  }
  // It is an audit's result, so a signature from before the grading must not pass for one of it.
  if (subject.tree.files.has(RUN_FILES.audit) && !(RUN_FILES.audit in statement.beginnings))
    later.push(RUN_FILES.audit);
  return { broken, later: [...new Set(later)] };
}
