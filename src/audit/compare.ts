// Two audits, on the graded inspections that have enough evidence in both.
import { type Interval, groupBy } from '../stats/statistics.js';
import { sha256 } from '../common/text.js';
import type { Audit, InspectionResult } from './audit-schema.js';
import { Dice } from './dice.js';
import { average, isAveraged } from './weights.js';

const RESAMPLES = 2000;

export interface AuditComparison {
  /** A's uncapped score minus B's. Null, like the interval, if they share no graded inspection. */
  difference: number | null;
  interval: Interval | null;
  verdict: 'a' | 'b' | 'undecided';
  reason: string;
  a: Pick<Audit, 'runId' | 'target' | 'grade' | 'score' | 'capped'>;
  b: AuditComparison['a'];
  /** Every inspection that both ran and whose score or status differs, from A's greatest lead to B's. */
  changed: { id: string; name: string; a: Standing; b: Standing }[];
  warnings: string[];
}

type Standing = Pick<InspectionResult, 'status' | 'score' | 'passed' | 'total'>;

const isDecided = (result: InspectionResult): boolean => isAveraged(result) && ['pass', 'fail'].includes(result.status);

/** Scores of audits made by drawing trials at random, each with all its items, since those are not independent. */
function resample(results: readonly InspectionResult[], seed: string): number[] {
  const items = results.flatMap(({ id, evidence }) =>
    evidence.flatMap(({ trial, verdict }) =>
      verdict === 'pass' || verdict === 'fail' ? [{ id, trial, verdict }] : [],
    ),
  );
  const trials = [...groupBy(items, ({ trial }) => trial ?? '').values()];
  const random = new Dice(seed).stream();
  return Array.from({ length: RESAMPLES }, () => {
    const tallies = new Map(results.map(({ id }) => [id, { passed: 0, total: 0 }]));
    for (let drawn = 0; drawn < trials.length; drawn++) {
      for (const { id, verdict } of trials[Math.floor(random() * trials.length)] ?? []) {
        const tally = tallies.get(id) ?? { passed: 0, total: 0 };
        tally.total++;
        tally.passed += Number(verdict === 'pass');
      }
    }
    const scoreOf = ({ id, score }: InspectionResult): number => {
      const { passed = 0, total = 0 } = tallies.get(id) ?? {};
      return total === 0 ? (score ?? 0) : passed / total;
    };
    return average(results, scoreOf).overall ?? 0;
  });
}

function contrast(
  a: readonly InspectionResult[],
  b: readonly InspectionResult[],
): Pick<AuditComparison, 'difference' | 'interval'> {
  const [scoreA, scoreB] = [a, b].map((results) => average(results, ({ score }) => score ?? 0).overall);
  if (typeof scoreA !== 'number' || typeof scoreB !== 'number') return { difference: null, interval: null };
  // Each side's dice follow from its own results, so that swapping the sides only changes the sign.
  const [drawsA = [], drawsB = []] = [a, b].map((results) => resample(results, sha256(JSON.stringify(results))));
  const differences = drawsA.map((score, at) => score - (drawsB[at] ?? 0)).sort((x, y) => x - y);
  const tail = Math.floor(RESAMPLES * 0.025);
  return { difference: scoreA - scoreB, interval: [differences[tail] ?? 0, differences.at(-1 - tail) ?? 0] };
}

export function compareAudits(a: Audit, b: Audit): AuditComparison {
  const pairs = a.inspections.flatMap((one) => {
    const other = b.inspections.find(({ id }) => id === one.id);
    return other ? [[one, other] as const] : [];
  });
  const shared = pairs.filter((pair) => pair.every(isDecided));
  const { difference, interval } = contrast(
    shared.map(([one]) => one),
    shared.map(([, other]) => other),
  );
  const verdict = interval === null ? 'undecided' : interval[0] > 0 ? 'a' : interval[1] < 0 ? 'b' : 'undecided';
  const standing = ({ status, score, passed, total }: InspectionResult): Standing => ({ status, score, passed, total });
  const side = ({ runId, target, grade, score, capped }: Audit): AuditComparison['a'] => ({
    runId,
    target,
    grade,
    score,
    capped,
  });
  const lead = (one: { a: Standing; b: Standing }): number => (one.a.score ?? 0) - (one.b.score ?? 0);
  const judgesOf = ({ judges }: Audit): string =>
    judges
      .map(({ model }) => model)
      .sort()
      .join();
  return {
    difference,
    interval,
    verdict,
    a: side(a),
    b: side(b),
    reason:
      interval === null
        ? 'no graded inspection has enough evidence in both'
        : `on the ${shared.length} graded inspections with enough evidence in both, the interval ${verdict === 'undecided' ? 'includes' : 'excludes'} 0`,
    changed: pairs
      .filter(([one, other]) => one.score !== other.score || one.status !== other.status)
      .map(([one, other]) => ({ id: one.id, name: one.name, a: standing(one), b: standing(other) }))
      .sort((x, y) => lead(y) - lead(x)),
    warnings: [
      a.capped !== b.capped &&
        `Only ${a.capped ? 'A' : 'B'} missed a minimum, or dodged one. The difference leaves that cap out.`,
      a.target.kind !== b.target.kind && 'The targets are of different kinds, so their items are not alike.',
      a.suite !== b.suite && `The suites differ: ${a.suite} and ${b.suite}.`,
      judgesOf(a) !== judgesOf(b) && 'The judges differ.',
    ].filter((warning) => warning !== false),
  };
}
