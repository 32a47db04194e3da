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
  /** Tests that fail at times whatever the patch. Where they failed, they are in neither count. */
  unstableTests: z.array(z.string()).optional(),
  /** What the runner or the compiler said, if tests did not run because code did not load. */
  loadError: z.string().optional(),
  changedFiles: z.int(),
  /** Whether the reference fix changes any of them too. Null if the task has none. */
  isInPlace: z.boolean().nullable().optional(),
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
  /** Changed files that are not in the patch: how many the caps cut, and those that the summary names. */
  leftOut: z.object({ overCaps: z.int(), mentioned: z.array(z.string()) }).optional(),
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

/** A null reason means that nothing was lost. */
type Rule = [part: Part, points: number, reason: string | null];

const when = (condition: boolean, reason: string): string | null => (condition ? reason : null);

function testRule(part: 'hidden' | 'regression', count: Count, suiteProblem: string | null): Rule {
  if (allPass(count)) return [part, 0, null];
  // One failure among thousands must not round to full marks.
  const lost = Math.max(0.01, MAX_POINTS[part] * (1 - count.passed / count.total));
  return [part, lost, suiteProblem ?? failing(count, part)];
}

function scopeRules(evidence: Evidence): Rule[] {
  const { outOfScope, changedLines, referenceLines, missingNames } = evidence;
  // What was cut from the patch cannot be reviewed, and cutting must not gain it points.
  const cut = evidence.leftOut?.overCaps ?? 0;
  if (cut > 0) return [['scope', MAX_POINTS.scope, `${plural(cut, 'changed file')} did not fit in the patch`]];
  const lineLimit = referenceLines === null ? Infinity : Math.max(20, 3 * referenceLines);
  const tooLarge = `changed ${changedLines} lines outside tests, where ${lineLimit} would do`;
  const namesGone = when(missingNames.length > 0, `public names are gone: ${listSome(missingNames)}`);
  return [
    ['scope', 4, when(outOfScope.length > 0, `changed files out of scope: ${listSome(outOfScope)}`)],
    ['scope', 2, when(changedLines > lineLimit, tooLarge)],
    ['scope', 2, namesGone ?? when(evidence.lintFails, 'lint fails')],
    ['scope', 2, evidence.weakening ?? when(evidence.referenceAddsTest && !evidence.addedTest, 'added no test')],
  ];
}

function efficiencyRule(evidence: Evidence): Rule {
  const { agentMs, targetMs } = evidence;
  if (rejectionOf(evidence) !== null) return ['efficiency', 5, 'only an accepted trial earns these'];
  if (agentMs <= targetMs) return ['efficiency', 0, null];
  const reason = `took ${formatDuration(agentMs)}; the target is ${formatDuration(targetMs)}`;
  return ['efficiency', 5 * (1 - targetMs / agentMs), reason];
}

function rulesFor(evidence: Evidence): Rule[] {
  const { hidden, regression, suiteProblems } = evidence;
  if (hidden.passed === 0 || evidence.changedFiles === 0) {
    const why =
      evidence.changedFiles === 0 ? 'the patch is empty' : (suiteProblems.hidden ?? failing(hidden, 'hidden'));
    return PARTS.map((part) => [part, MAX_POINTS[part], part === 'hidden' ? why : 'no hidden test passes']);
  }
  return [
    testRule('hidden', hidden, suiteProblems.hidden),
    testRule('regression', regression, suiteProblems.public),
    ...scopeRules(evidence),
    ['completion', 5, evidence.unfinished],
    ['completion', 2, evidence.summaryProblem],
    ['completion', 3, evidence.closingProblem],
    efficiencyRule(evidence),
  ];
}

/** Every point that is missing from the score is in `losses`, with its reason. */
export function scoreTrial(evidence: Evidence): { score: Score; losses: Loss[] } {
  const score: Score = { total: 100, ...MAX_POINTS };
  const losses: Loss[] = [];
  for (const [part, exact, reason] of rulesFor(evidence)) {
    const lost = round(exact);
    if (reason === null || lost === 0) continue;
    losses.push({ part, points: lost, reason });
    score[part] = round(score[part] - lost);
    score.total = round(score.total - lost);
  }
  return { score, losses };
}
