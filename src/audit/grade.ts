// From items to a letter. Pure arithmetic: docs/audit.md spells it out.
import type { Interval } from '../stats/statistics.js';
import type { Audit, InspectionResult, Item } from './audit-schema.js';
import type { InspectionDefinition } from './inspection.js';
import { resultOf, statusOf } from './result.js';
import { average, byPillar, coverageOf, isAveraged } from './weights.js';

const CAP = 0.6;
export const LEAST_COVERAGE = 0.5;
const LETTERS = [
  ['A', 0.9],
  ['B', 0.8],
  ['C', 0.7],
  ['D', 0.6],
] as const;

export const letterOf = (score: number): NonNullable<Audit['grade']> =>
  LETTERS.find(([, from]) => score >= from)?.[0] ?? 'F';

export type Grade = Omit<
  Audit,
  'schemaVersion' | 'runId' | 'target' | 'suite' | 'seed' | 'citable' | 'notes' | 'judges'
>;

/** `items` has an entry for each inspection that was run. */
export function gradeItems(
  catalogue: readonly InspectionDefinition[],
  items: ReadonlyMap<string, readonly Item[]>,
): Grade {
  const results = catalogue.flatMap((one) =>
    items.has(one.id) ? resultOf(one, items.get(one.id) ?? [], catalogue) : [],
  );
  const minimums = catalogue.flatMap((one) => {
    const { id, minimum: required } = one;
    if (required === undefined) return [];
    const score = results.find((result) => result.id === id)?.score ?? null;
    return [{ id, required, score, status: statusOf(one, items.get(id) ?? [], required).status }];
  });
  const averaged = results.filter(isAveraged);
  const coverage = coverageOf(averaged);
  const { pillars, overall: rawScore } = average(averaged, ({ score }) => score ?? 0);
  // Inspections share trials, so their bounds are averaged as if they all erred together.
  const low = average(averaged, (one) => one.interval?.[0] ?? 0);
  const high = average(averaged, (one) => one.interval?.[1] ?? 1);
  const between = (from: number | null, to: number | null): Interval | null =>
    from === null || to === null ? null : [from, to];

  const capped = minimums.some(({ status }) => status === 'fail');
  const score = rawScore === null || coverage < LEAST_COVERAGE ? null : Math.min(rawScore, capped ? CAP : 1);
  const isMissed = (id: string): boolean => minimums.some((one) => one.id === id && one.status === 'fail');
  const badness = ({ id, status, score: share, weight }: InspectionResult): number =>
    status === 'fail'
      ? 3 + Number(isMissed(id)) * 2 + (1 - (share ?? 0)) * (weight + 0.001)
      : { error: 2, insufficient_evidence: 1, pass: 0 }[status];
  return {
    grade: score === null ? null : letterOf(score),
    score,
    rawScore,
    coverage,
    capped,
    pillars,
    minimums,
    interval: between(low.overall, high.overall),
    provisional: minimums.some(({ status }) => status !== 'pass' && status !== 'fail'),
    pillarIntervals: byPillar((pillar) => between(low.pillars[pillar], high.pillars[pillar])),
    inspections: results.sort((a, b) => badness(b) - badness(a)),
  };
}

/** The score is at most what it would be had every dodged item failed. Null if that changes nothing. */
export function lowerForDodges(
  grade: Grade,
  catalogue: readonly InspectionDefinition[],
  items: ReadonlyMap<string, readonly Item[]>,
  dodges: readonly string[],
  canCap: boolean = true,
): Grade | null {
  const failed = (item: Item): Item => (dodges.includes(item.reason) ? { ...item, verdict: 'fail' } : item);
  const worst = gradeItems(catalogue, new Map([...items].map(([id, own]) => [id, own.map(failed)])));
  if (grade.score === null || worst.rawScore === null) return null;
  const { capped } = canCap ? worst : grade;
  const score = Math.min(grade.score, worst.rawScore, capped ? CAP : 1);
  return score < grade.score ? { ...grade, score, capped, grade: letterOf(score) } : null;
}

/** Why an audit misses `--min-score`, or null if it does not. */
export function whyBelow(minScore: number, { score, minimums }: Grade): string | null {
  const open = minimums.find(({ status }) => status !== 'pass');
  if (open) return `the minimum ${open.id} is ${open.status === 'fail' ? 'failed' : 'unverified'}`;
  if (score === null) return 'there is no grade';
  return score < minScore ? `the score is ${score.toFixed(3)}, below ${minScore}` : null;
}
