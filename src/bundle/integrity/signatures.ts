// What the signatures of a run prove. Only a key that the verifier names can make a run count as signed.
import type { KeyObject } from 'node:crypto';
import { listSome, plural } from '../../common/text.js';
import { decisionSchema } from '../decisions.js';
import { parseLines } from '../documents.js';
import { RUN_FILES } from '../layout.js';
import type { IntegrityFindings, Problem } from './problem.js';
import { fingerprintOf } from './ssh-signature.js';
import { type Signed, bytesOf, changesSince, readSignatures } from './statement.js';
import type { CheckedBundle, SumsCheck } from './sums.js';

export interface SignatureCheck {
  /** `unchecked`: there is one, and no key was named. `invalid`: none by a named key covers the run as it is. */
  status: 'none' | 'unchecked' | 'valid' | 'invalid';
  /** The rest is null unless a named key has signed. */
  key: string | null;
  signedAt: string | null;
  decisions: { signed: number; later: number } | null;
}

const NOT_PROVEN = { key: null, signedAt: null, decisions: null };

/** Any key can show that a run has changed, though only a trusted one can show that it has not. */
function withoutKeys(latest: Signed | undefined, subject: CheckedBundle, sums: SumsCheck): IntegrityFindings {
  const accidents = 'Sums alone catch only accidents: whoever can change a file can change its sum.';
  if (latest === undefined) return { problems: [], notes: [accidents] };
  const { broken, later } = changesSince(latest.statement, subject, sums);
  const stale = later.length > 0 ? ' The run has been worked on since it was signed.' : '';
  return { problems: broken, notes: [`${accidents} Check the signature with --public-key FILE.${stale}`] };
}

function withKey(
  { statement, signer }: Signed,
  subject: CheckedBundle,
  sums: SumsCheck,
): IntegrityFindings & Omit<SignatureCheck, 'status'> {
  const { broken, later } = changesSince(statement, subject, sums);
  const signedBytes = (file: string): number => statement.beginnings[file]?.bytes ?? 0;
  const hasGrown = (file: string): boolean => bytesOf(subject, file).length > signedBytes(file);
  const log = bytesOf(subject, RUN_FILES.decisions);
  const [signed = 0, all = 0] = [log.subarray(0, signedBytes(RUN_FILES.decisions)), log].map(
    (bytes) => parseLines(bytes.toString(), decisionSchema).length,
  );
  const uncovered = [
    all > signed && `the last ${plural(all - signed, 'decision')}`,
    hasGrown(RUN_FILES.pruned) && 'the last pruning',
    hasGrown(RUN_FILES.votes) && `the end of ${RUN_FILES.votes}`,
  ].filter((part) => part !== false);
  const detail = 'it is not as it was signed, as after a resume or a regrade';
  return {
    problems: [...broken, ...later.map((file): Problem => ({ file, kind: 'unsigned', detail }))],
    notes: uncovered.length > 0 ? [`Added since the signature, so anyone may have: ${uncovered.join(', ')}.`] : [],
    key: fingerprintOf(signer),
    signedAt: statement.signedAt,
    decisions: { signed, later: all - signed },
  };
}

export function checkSignatures(
  subject: CheckedBundle,
  sums: SumsCheck,
  trusted: readonly KeyObject[] | undefined,
): IntegrityFindings & { signature: SignatureCheck } {
  const { signed, problems: damaged } = readSignatures(subject);
  if (trusted === undefined) {
    const { problems, notes } = withoutKeys(signed.at(-1), subject, sums);
    const status = signed.length > 0 ? 'unchecked' : 'none';
    return { problems: [...damaged, ...problems], notes, signature: { status, ...NOT_PROVEN } };
  }
  const latest = signed.findLast(({ signer }) => trusted.some((key) => key.equals(signer)));
  if (latest === undefined) {
    const others = [...new Set(signed.map(({ signer }) => fingerprintOf(signer)))];
    const detail = others.length > 0 ? `the run is signed only by ${listSome(others)}` : 'the run has no signature';
    const problems: Problem[] = [...damaged, { file: RUN_FILES.signatures, kind: 'unsigned', detail }];
    return { problems, notes: [], signature: { status: 'invalid', ...NOT_PROVEN } };
  }
  const { problems, notes, ...facts } = withKey(latest, subject, sums);
  const status = problems.length + sums.problems.length === 0 ? 'valid' : 'invalid';
  return { problems: [...damaged, ...problems], notes, signature: { status, ...facts } };
}
