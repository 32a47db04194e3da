// Holds the files of a bundle against its lists of sums.
import path from 'node:path';
import pLimit from 'p-limit';
import { messageOf } from '../../common/errors.js';
import { listSome, plural, sha256 } from '../../common/text.js';
import { readBundleBytes, readBundleText } from '../documents.js';
import { REGRADE_FILE, RUN_FILES, SUMS, TRIAL_FILES, isSumsFile, isUnsummed } from '../layout.js';
import { sumOfFile } from '../../common/file-sum.js';
import type { RunRecord } from '../run-schema.js';
import { parseSums } from '../writer.js';
import type { IntegrityFindings, Problem } from './problem.js';
import type { Tree } from './tree.js';

const FILES_AT_ONCE = 16;

export interface CheckedBundle {
  runDir: string;
  tree: Tree;
  /** Null if run.json cannot be read. */
  run: RunRecord | null;
  wasPruned(file: string): boolean;
}

export interface SumsCheck extends IntegrityFindings {
  /** The run's own SHA256SUMS. */
  sums: Map<string, string>;
  /** The SHA-256 of that file. */
  seal: string;
  /** Every file that a list names, there or not. */
  listed: Map<string, string>;
  /** The listed files that exist and match their sums. */
  intact: Set<string>;
  pruned: number;
  /** Lists of finished work that the run's own does not name yet. */
  unsealed: string[];
  /** Being worked on, or killed before it was sealed. */
  isOpen: boolean;
}

const folderOf = (list: string): string => list.slice(0, -SUMS.length);
const isClaim = (file: string): boolean => path.dirname(file) === RUN_FILES.claims;

/** Whether a later attempt has moved the trial's list, which had this sum, to `attempts/`. */
export function wasMovedToAttempts(
  { runDir, tree }: Pick<CheckedBundle, 'runDir' | 'tree'>,
  list: string,
  sum: string,
): boolean {
  const attemptAt = (n: number): string => `${folderOf(list)}${TRIAL_FILES.attempts}/${n}`;
  for (let n = 1; tree.folders.has(attemptAt(n)); n++) {
    const file = `${attemptAt(n)}/${SUMS}`;
    if (tree.files.has(file) && sha256(readBundleBytes(path.join(runDir, file)) ?? '') === sum) return true;
  }
  return false;
}

/** The trial or regrade that a file is part of, and the record whose presence says that it finished. */
function workOf(file: string, planned: ReadonlySet<string>): { list: string; record: string; name: string } | null {
  const [, trial, grade] = /^(?:trials\/([^/]+)\/)?(?:grades\/(\d+)\/)?/.exec(file) ?? [];
  if (trial !== undefined && !planned.has(trial)) return null;
  const folder = trial === undefined ? '' : `${RUN_FILES.trials}/${trial}/`;
  if (grade !== undefined) {
    const own = `${RUN_FILES.grades}/${grade}/`;
    return { list: folder + own + SUMS, record: own + REGRADE_FILE, name: `regrade ${grade}` };
  }
  return trial === undefined ? null : { list: folder + SUMS, record: folder + TRIAL_FILES.trial, name: trial };
}

export async function checkSums(subject: CheckedBundle): Promise<SumsCheck> {
  const { runDir, tree, run } = subject;
  const problems: Problem[] = [];
  const textOf = (list: string): string =>
    tree.files.has(list) ? (readBundleText(path.join(runDir, list)) ?? '') : '';
  const rootText = textOf(SUMS);
  const sums = parseSums(rootText);
  if (!tree.files.has(SUMS)) problems.push({ file: SUMS, kind: 'missing', detail: 'so nothing vouches for the run' });
  else if (rootText.split('\n').filter(Boolean).length !== sums.size)
    problems.push({ file: SUMS, kind: 'changed', detail: 'it has a line that is no sum, or names a file twice' });

  const isOpen = !tree.files.has(RUN_FILES.summary) || [...tree.others].some(isClaim);
  const planned = new Set(run?.plan.map(({ id }) => id));
  const listed = new Map(
    [...sums].filter(([file, sum]) => !(isOpen && isSumsFile(file) && wasMovedToAttempts(subject, file, sum))),
  );
  const isFinished = (file: string): boolean => tree.files.has(workOf(file, planned)?.record ?? '');
  const lists = [...tree.files].filter((file) => file !== SUMS && isSumsFile(file));
  const unsealed = isOpen ? lists.filter((list) => !listed.has(list) && isFinished(list)) : [];
  // A list that is itself added or changed still tells which of its files match it.
  for (const list of lists.filter((file) => listed.has(file) || isFinished(file))) {
    for (const [name, sum] of parseSums(textOf(list))) {
      if (!listed.has(folderOf(list) + name)) listed.set(folderOf(list) + name, sum);
    }
  }

  const intact = new Set<string>();
  let pruned = 0;
  const check = async ([file, sum]: [string, string]): Promise<void> => {
    if (tree.others.has(file)) problems.push({ file, kind: 'changed', detail: 'it is now a link or a special file' });
    else if (tree.files.has(file)) {
      const detail = await sumOfFile(path.join(runDir, file)).then(
        (found) => (found === sum ? null : 'it does not match its sum'),
        (error: unknown) => `it cannot be read: ${messageOf(error)}`,
      );
      if (detail === null) intact.add(file);
      else problems.push({ file, kind: 'changed', detail });
    } else if (subject.wasPruned(file)) pruned++;
    else problems.push({ file, kind: 'missing', detail: isSumsFile(file) ? 'its folder cannot be checked' : '' });
  };
  const limit = pLimit(FILES_AT_ONCE);
  await Promise.all([...listed].map((entry) => limit(check, entry)));

  // Where a list is lost, that says more than calling each of its files added.
  const lost = problems.filter(({ file, kind }) => kind === 'missing' && isSumsFile(file)).map(({ file }) => file);
  const unfinished = new Set<string>();
  const known = new Set([...listed.keys(), ...unsealed]);
  for (const file of tree.files) {
    if (known.has(file) || isUnsummed(file) || lost.some((list) => file.startsWith(folderOf(list)))) continue;
    const work = workOf(file, planned);
    if (work && !listed.has(work.list) && !listed.has(work.record) && !tree.files.has(work.record))
      unfinished.add(work.name);
    else problems.push({ file, kind: 'added', detail: '' });
  }
  for (const file of tree.others) {
    if (!listed.has(file) && !isClaim(file)) problems.push({ file, kind: 'added', detail: 'a link or a special file' });
  }

  const notes = [
    unsealed.length > 0 &&
      `The run is being worked on, or was killed: ${plural(unsealed.length, 'finished folder')} could be checked only against its own sums. "resume" seals them.`,
    unfinished.size > 0 &&
      `No sums cover what unfinished work left, which counts for nothing: ${listSome([...unfinished], 5)}.`,
  ].filter((note) => note !== false);
  return { problems, notes, sums, seal: sha256(rootText), listed, intact, pruned, unsealed, isOpen };
}
