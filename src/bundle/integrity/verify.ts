// `bundle verify`: the files against their sums, the sums against a signature, and the verdicts against their evidence.
import type { KeyObject } from 'node:crypto';
import path from 'node:path';
import { z } from 'zod';
import { InputError } from '../../common/errors.js';
import { listSome, parseJson, plural } from '../../common/text.js';
import { ContentReader } from '../content.js';
import { readDecisions } from '../decisions.js';
import { readBundleText, readDocument } from '../documents.js';
import { RUN_FILES, BUNDLE_FORMAT, kindOf, ownerOf } from '../layout.js';
import { assertSizeOfMetadata } from '../limits.js';
import { goesWith, readPruneRecords } from '../prune-record.js';
import { type Bundle, readBundle, readRun } from '../reader.js';
import { NO_ENGINE } from '../run-schema.js';
import { type Level, exportSchema } from '../sharing/documents.js';
import type { IntegrityFindings, Problem } from './problem.js';
import { type SignatureCheck, checkSignatures } from './signatures.js';
import { type CheckedBundle, type SumsCheck, checkSums } from './sums.js';
import { readTree } from './tree.js';
import { type VerdictTally, checkSummary, checkVerdicts, noVerdicts } from './verdicts.js';

const UNCHECKED_GRADE = `The audit's grade was not checked: only a signature covers ${RUN_FILES.audit}. "audit --regrade" works it out again.`;

export interface IntegrityOptions {
  content?: ContentReader | undefined;
  /** With these, a signature by one of them is required. */
  publicKeys?: readonly KeyObject[] | undefined;
  /** Works out summary.json again. Without it, that file is not checked. */
  summarize?: ((bundle: Bundle) => object) | undefined;
}

export interface IntegrityResult extends IntegrityFindings {
  runDir: string;
  ok: boolean;
  level: Level;
  files: { intact: number; pruned: number };
  verdicts: VerdictTally;
  signature: SignatureCheck;
}

/** What was read on the way, for those who go on to sign or copy the run. */
export interface VerifiedRun {
  verification: IntegrityResult;
  subject: CheckedBundle;
  sums: SumsCheck;
}

/** A file that is no valid document is one more finding, and the rest is still checked. */
function orProblem<T>(file: string, problems: Problem[], read: () => T): T | null {
  try {
    return read();
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    problems.push({ file, kind: 'disagrees', detail: error.message.split('\n', 1).join() });
    return null;
  }
}

/** A later format may have files and rules that would all pass for damage here. */
function assertKnownFormat(runDir: string): void {
  const stored = parseJson(readBundleText(path.join(runDir, RUN_FILES.run)) ?? '');
  if (z.object({ schemaVersion: z.number().gt(BUNDLE_FORMAT) }).safeParse(stored).success) readRun(runDir);
}

/** No sum covers the log, and readers pass over a line that a crash cut short. */
function checkDecisions({ runDir, tree }: CheckedBundle): IntegrityFindings {
  const file = RUN_FILES.decisions;
  if (tree.others.has(file)) return { problems: [], notes: [] };
  if (!tree.files.has(file))
    return { problems: [{ file, kind: 'missing', detail: 'every run has one, if only an empty one' }], notes: [] };
  const lines = (readBundleText(path.join(runDir, file)) ?? '').split('\n').filter(Boolean);
  const unread = lines.length - readDecisions(runDir).length;
  return {
    problems: [],
    notes: unread > 0 ? [`${plural(unread, 'line')} of ${file} cannot be read as a decision.`] : [],
  };
}

function notesOn(bundle: Bundle | null, { encrypted, leftOut }: VerdictTally, pruned: readonly string[]): string[] {
  return [
    bundle === null && 'The run is too damaged to read, so only the sums were checked.',
    bundle?.run.engine.name === NO_ENGINE &&
      'Conversations have no scores to work out again. "trialbox regrade" makes the scorecard anew from them.',
    encrypted > 0 &&
      `The content is encrypted, so only the sums were checked. Add --identity FILE to work out ${plural(encrypted, 'verdict')} again.`,
    pruned.length > 0 && `The content of ${listSome(pruned, 5)} was pruned, and with it the evidence for their scores.`,
    leftOut > 0 && 'This export leaves the evidence out, so no score could be worked out again.',
  ].filter((note) => note !== false);
}

export async function inspectBundle(runDir: string, options: IntegrityOptions = {}): Promise<VerifiedRun> {
  const tree = readTree(runDir);
  // Before anything is summed, which would take long for a huge file.
  for (const file of tree.files) assertSizeOfMetadata(runDir, file);
  const unreadable: Problem[] = [];
  // Nothing is read through a link or from a pipe.
  const ifPlain = <T>(file: string, read: () => T): T | null =>
    tree.files.has(file) ? orProblem(file, unreadable, read) : null;
  if (tree.files.has(RUN_FILES.run)) assertKnownFormat(runDir);
  const run = ifPlain(RUN_FILES.run, () => readRun(runDir));
  const records = ifPlain(RUN_FILES.pruned, () => readPruneRecords(runDir)) ?? [];
  const pruned = new Set(records.flatMap(({ tasks }) => tasks.map(({ id }) => id)));
  const subject: CheckedBundle = { runDir, tree, run, wasPruned: run ? goesWith(pruned, run) : () => false };

  const sums = await checkSums(subject);
  const { signature, ...signed } = checkSignatures(subject, sums, options.publicKeys);
  const exported = sums.intact.has(RUN_FILES.export)
    ? ifPlain(RUN_FILES.export, () => readDocument(path.join(runDir, RUN_FILES.export), exportSchema))
    : null;
  const findings: IntegrityFindings[] = [sums, signed, checkDecisions(subject)];
  if (tree.files.has(RUN_FILES.audit) && signature.status !== 'valid')
    findings.push({ problems: [], notes: [UNCHECKED_GRADE] });

  const isSafe = run !== null && !sums.problems.some(({ file }) => tree.others.has(file));
  const bundle = isSafe ? orProblem(RUN_FILES.grades, unreadable, () => readBundle(runDir)) : null;
  let verdicts = noVerdicts();
  if (bundle !== null) {
    const owners = sums.problems.map(({ file }) => ownerOf(file));
    const { problems, tally } = await checkVerdicts(bundle, {
      content: options.content ?? (await ContentReader.open()),
      spoiled: new Set(owners.flatMap((owner) => (owner && 'trial' in owner ? owner.trial : []))),
      excuseOf: ({ task }) => (exported ? 'leftOut' : pruned.has(task) ? 'pruned' : null),
    });
    verdicts = tally;
    findings.push({ problems, notes: [] });
    // A summary that is right must not be blamed for a record that is not.
    const isSound = problems.length === 0 && sums.problems.every(({ file }) => kindOf(file) === 'content');
    if (isSound && options.summarize) findings.push(checkSummary(bundle, options.summarize(bundle), sums.isOpen));
  }

  // Only the first finding on each file is kept, since it is the plainest.
  const all = [...findings.flatMap(({ problems }) => problems), ...unreadable];
  const problems = [...new Map(all.toReversed().map((problem) => [problem.file, problem])).values()];
  const verification: IntegrityResult = {
    runDir,
    ok: problems.length === 0,
    level: exported?.level ?? 'full',
    problems: problems.sort((a, b) => (a.file < b.file ? -1 : 1)),
    files: { intact: sums.intact.size, pruned: sums.pruned },
    verdicts,
    signature,
    notes: [...notesOn(bundle, verdicts, [...pruned]), ...findings.flatMap(({ notes }) => notes)],
  };
  return { verification, subject, sums };
}

export async function verifyBundle(runDir: string, options: IntegrityOptions = {}): Promise<IntegrityResult> {
  return (await inspectBundle(runDir, options)).verification;
}

/** For an error that refuses to go on with a run. */
export function describeProblems({ problems }: Pick<IntegrityFindings, 'problems'>): string {
  const lines = problems.map(({ file, kind, detail }) => `\n  ${kind}: ${file}${detail && ` (${detail})`}`);
  return lines.slice(0, 10).join('') + (lines.length > 10 ? `\n  and ${lines.length - 10} more` : '');
}
