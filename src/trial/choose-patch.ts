// Where the patch and the workspace differ, the tests say whether the difference matters.
import type { Flag } from '../common/flag.js';
import { listSome, plural } from '../common/text.js';
import type { Evidence } from '../grading/score.js';
import { OverCapsError, diff } from '../repo/changes.js';
import { type Capture, type IgnoredCandidate, emptyCapture, fixOf } from './capture.js';
import type { TrialContext } from './context.js';
import type { Verdict } from './verdict.js';

/** How many ignored files are left out in turn, to see whether they are needed. Each try costs a run of the tests. */
const MOST_TRIED_APART = 5;
const MOST_MENTIONED = 100;

interface Judged {
  captured: Capture;
  verdict: Verdict;
}
type Judge = (captured: Capture) => Promise<Verdict>;

/** Failures are compared and not passes, since an unstable test may be set aside between two grades. */
function failedTests({ grade }: Verdict): number {
  const counts = grade === null ? [] : [grade.evidence.hidden, grade.evidence.regression];
  return counts.reduce((sum, { passed, total }) => sum + total - passed, 0);
}

/** The agent's own tests may need an ignored file too, and its word that they pass then looks false. */
function failuresOf(verdict: Verdict): number {
  const { flags = [], evidence } = verdict.grade ?? {};
  const isDoubted = flags.some(({ code }) => code === 'false_claim');
  const doubts = isDoubted ? [evidence?.summaryProblem, evidence?.closingProblem].filter(Boolean) : [];
  return failedTests(verdict) + doubts.length;
}

const totalOf = ({ grade }: Verdict): number => grade?.score.total ?? 0;

/** Null if that is too much for a patch. */
async function withCandidates(
  { task, config }: TrialContext,
  from: Capture,
  candidates: IgnoredCandidate[],
): Promise<Capture | null> {
  const { store, fix, uncut } = from;
  const paths = candidates.map((candidate) => candidate.path);
  const add = (parent: string): Promise<string> =>
    store.commit(parent, () => ({ put: candidates.flatMap(({ entries }) => entries) }));
  const commit = await add(fix.commit);
  const made = await diff(store, task.repo.commit, commit, config.caps.patch).catch((error: unknown) => {
    if (error instanceof OverCapsError) return null;
    throw error;
  });
  if (made === null || made.changes.length > config.caps.files) return null;
  const lineless = uncut?.changes.slice(fix.changes.length) ?? [];
  return {
    ...from,
    fix: await fixOf(store, task.repo.commit, commit, made),
    stat: made.stat,
    uncut: uncut && { ...uncut, commit: await add(uncut.commit), changes: [...made.changes, ...lineless] },
    ignored: from.ignored.filter((one) => !paths.includes(one.path)),
    ignoredButGraded: paths,
  };
}

/** Ignored files join the patch only if more tests pass with them, so the output of a build stays out. */
async function addNeededCandidates(context: TrialContext, plain: Judged, judge: Judge): Promise<Judged> {
  const attempt = async (candidates: IgnoredCandidate[], mostFailures: number): Promise<Judged | null> => {
    const captured =
      candidates.length > 0 && mostFailures >= 0 ? await withCandidates(context, plain.captured, candidates) : null;
    const verdict = captured && (await judge(captured));
    return captured && verdict && failuresOf(verdict) <= mostFailures ? { captured, verdict } : null;
  };
  let { candidates } = plain.captured;
  let best = await attempt(candidates, failuresOf(plain.verdict) - 1);
  if (best === null) return plain;
  for (const candidate of candidates.slice(0, MOST_TRIED_APART)) {
    const fewer = candidates.filter((other) => other !== candidate);
    const asGood = await attempt(fewer, failuresOf(best.verdict));
    if (asGood) [best, candidates] = [asGood, fewer];
  }
  return totalOf(best.verdict) >= totalOf(plain.verdict) ? best : plain;
}

/** Judges the patch that stands for the workspace. */
export async function choosePatch(context: TrialContext, captured: Capture, judge: Judge): Promise<Judged> {
  const best = await addNeededCandidates(context, { captured, verdict: await judge(captured) }, judge);
  const { store, uncut, overCaps } = best.captured;
  if (uncut === null || totalOf(best.verdict) === 0) return best;
  if (failedTests(await judge({ ...best.captured, fix: uncut })) <= failedTests(best.verdict)) return best;
  // Leaving files out must never mend a patch.
  const problem = `tests fail because of files that do not fit caps.patch and caps.files: ${listSome(overCaps)}`;
  const nothing = emptyCapture(store, context.task.repo.commit, problem);
  return { captured: nothing, verdict: await judge(nothing) };
}

/** What a grade must know of the files that are not in the patch. An agent that says it wrote one does not lie. */
export function leftOutOf({ overCaps, ignored }: Capture, summary: string): Evidence['leftOut'] {
  const mentioned = [...overCaps, ...ignored.flatMap(({ path, files }) => [path, ...files])]
    .filter((file) => summary.includes(file.slice(file.lastIndexOf('/') + 1)))
    .slice(0, MOST_MENTIONED);
  return overCaps.length + mentioned.length > 0 ? { overCaps: overCaps.length, mentioned } : undefined;
}

export function flagsOfPatch(captured: Capture | undefined, verdict: Verdict): Flag[] {
  if (captured === undefined) return [];
  const { overCaps, ignored, ignoredButGraded } = captured;
  const flag = (code: string, files: string[], what: string): Flag[] =>
    files.length > 0 ? [{ code, reason: `${what}: ${listSome(files, 10)}` }] : [];
  const missed = failuresOf(verdict) > 0 ? ignored.flatMap(({ path, files }) => (files.length > 0 ? files : path)) : [];
  return [
    ...flag(
      'files_over_caps',
      overCaps,
      `caps.patch and caps.files left no room for ${plural(overCaps.length, 'file')}`,
    ),
    ...flag('ignored_files_graded', ignoredButGraded, 'the tests need new files that .gitignore keeps out of a commit'),
    ...flag('ignored_files_left_out', missed, 'new files that .gitignore covers are not in the patch'),
  ];
}
