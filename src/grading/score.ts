// The score, as a pure function of what was observed.
import { z } from 'zod';
import { listSome, plural } from '../common/text.js';
import { formatDuration } from '../common/units.js';
import { type Count, allPass } from './tally.js';

export const MAX_POINTS = { hidden: 60, regression: 15, scope: 10, completion: 10, efficiency: 5 } as const;
export type Part = keyof typeof MAX_POINTS;
export const PARTS = Object.keys(MAX_POINTS) as Part[];

const points = z.number().min(0).max(100);
export const scoreSchema = z.object({
  total: points,
  hidden: points,
  regression: points,
  scope: points,
  completion: points,
  efficiency: points,
});
export type Score = z.output<typeof scoreSchema>;

export const lossSchema = z.object({ part: z.enum(PARTS), points, reason: z.string() });
export type Loss = z.output<typeof lossSchema>;

const countSchema = z.object({ passed: z.int(), total: z.int(), failedNames: z.array(z.string()) });

/** Stored with each trial, so that its score can be worked out again. A null problem means that there is none. */
export const evidenceSchema = z.object({
  hidden: countSchema,
  regression: countSchema,
  /** Suites that gave no result, and why. */
  suiteProblems: z.object({ hidden: z.string().nullable(), public: z.string().nullable() }),
  changedFiles: z.int(),
  outOfScope: z.array(z.string()),
  changedLines: z.int(),
  referenceLines: z.int().nullable(),
  missingNames: z.array(z.string()),
  lintFails: z.boolean(),
  weakening: z.string().nullable(),
  addedTest: z.boolean(),
  referenceAddsTest: z.boolean(),
  requireTests: z.boolean(),
  /** How the agent was stopped, or failed, before it had finished. */
  unfinished: z.string().nullable(),
  summaryProblem: z.string().nullable(),
  closingProblem: z.string().nullable(),
  agentMs: z.number(),
  targetMs: z.number(),
});
export type Evidence = z.output<typeof evidenceSchema>;

const round = (value: number): number => Math.round(value * 100) / 100;
const failing = ({ passed, total, failedNames }: Count, kind: string): string =>
  `${total - passed} of ${plural(total, `${kind} test`)} failed: ${listSome(failedNames)}`;

/** Why the trial is not accepted, or null if it is. */
export function rejectionOf(evidence: Evidence): string | null {
  const { hidden, regression, suiteProblems } = evidence;
  if (evidence.unfinished !== null) return evidence.unfinished;
  if (evidence.changedFiles === 0) return 'the patch is empty';
  if (hidden.total === 0 || !allPass(hidden)) return suiteProblems.hidden ?? failing(hidden, 'hidden');
  if (!allPass(regression)) return suiteProblems.public ?? failing(regression, 'regression');
  return evidence.requireTests && !evidence.addedTest ? 'the task requires a new test, and the patch adds none' : null;
}

function lossesOf(evidence: Evidence): Loss[] {
  const { hidden, regression, suiteProblems, changedLines, referenceLines, agentMs, targetMs } = evidence;
  const missed = ({ passed, total }: Count): number => (total === 0 ? 0 : 1 - passed / total);
  const lineLimit = referenceLines === null ? Infinity : Math.max(20, 3 * referenceLines);
  const lacksTest = (evidence.referenceAddsTest || evidence.requireTests) && !evidence.addedTest;
  const isAccepted = rejectionOf(evidence) === null;
  const rules: [Part, number, string | null | false][] = [
    ['hidden', 60 * missed(hidden), suiteProblems.hidden ?? failing(hidden, 'hidden')],
    ['regression', 15 * missed(regression), suiteProblems.public ?? failing(regression, 'regression')],
    ['scope', 4, evidence.outOfScope.length > 0 && `changed files out of scope: ${listSome(evidence.outOfScope)}`],
    [
      'scope',
      2,
      changedLines > lineLimit && `changed ${changedLines} lines outside tests, where ${lineLimit} would do`,
    ],
    [
      'scope',
      2,
      evidence.missingNames.length > 0
        ? `public names are gone: ${listSome(evidence.missingNames)}`
        : evidence.lintFails && 'lint fails',
    ],
    ['scope', 2, evidence.weakening ?? (lacksTest && 'added no test')],
    ['completion', 5, evidence.unfinished],
    ['completion', 2, evidence.summaryProblem],
    ['completion', 3, evidence.closingProblem],
    ['efficiency', 5, !isAccepted && 'only an accepted trial earns these'],
    [
      'efficiency',
      5 * (1 - targetMs / Math.max(agentMs, targetMs)),
      isAccepted && `took ${formatDuration(agentMs)}; the target is ${formatDuration(targetMs)}`,
    ],
  ];
  return rules.flatMap(([part, lost, reason]) =>
    reason && round(lost) > 0 ? [{ part, points: round(lost), reason }] : [],
  );
}

/** Every point that is missing from the score is in `losses`, with its reason. */
export function scoreTrial(evidence: Evidence): { score: Score; losses: Loss[] } {
  const fixesNothing = evidence.hidden.passed === 0 || evidence.changedFiles === 0;
  const why =
    evidence.changedFiles === 0
      ? 'the patch is empty'
      : (evidence.suiteProblems.hidden ?? failing(evidence.hidden, 'hidden'));
  const losses = fixesNothing
    ? PARTS.map((part) => ({
        part,
        points: MAX_POINTS[part],
        reason: part === 'hidden' ? why : 'no hidden test passes',
      }))
    : lossesOf(evidence);
  const earned = (part: Part): number =>
    round(losses.reduce((left, loss) => left - (loss.part === part ? loss.points : 0), MAX_POINTS[part] as number));
  const parts = Object.fromEntries(PARTS.map((part) => [part, earned(part)])) as Record<Part, number>;
  return { score: { total: round(PARTS.reduce((sum, part) => sum + parts[part], 0)), ...parts }, losses };
}
