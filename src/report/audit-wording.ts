// How a scorecard is put into words, for every kind of report.
import type { Audit, InspectionResult, Item, Status } from '../audit/audit-schema.js';
import { type Interval, groupBy } from '../stats/statistics.js';
import { TRIAL_FILES } from '../bundle/layout.js';

const MOST_REASONS = 3;

export const NO_GRADE_YET = 'This audit has no grade. "resume" finishes and grades it.';

export const STATUS_WORDS: Record<Status, string> = {
  pass: 'pass',
  fail: 'FAIL',
  insufficient_evidence: 'insufficient evidence',
  error: 'ERROR',
};

/** Rounded down, so that 0.899 does not read as the 0.90 of an A. */
export const formatShare = (share: number | null): string =>
  share === null ? '-' : (Math.trunc(share * 100 + Math.sign(share) * 1e-6) / 100).toFixed(2);
export const formatRange = (range: Interval | null): string =>
  range === null ? '' : `(${formatShare(range[0])} to ${formatShare(range[1])})`;
export const tallyOf = ({ passed, total }: Pick<InspectionResult, 'passed' | 'total'>): string => `${passed}/${total}`;

export function headline({
  grade,
  score,
  capped,
  provisional,
}: Pick<Audit, 'grade' | 'score' | 'capped' | 'provisional'>): string {
  const missed = capped ? [`${grade === null ? '' : 'capped: '}a minimum was not met`] : [];
  if (grade === null) return ['none', ...missed].join('; ');
  return [`${grade}, ${formatShare(score)}`, ...missed, ...(provisional ? ['provisional'] : [])].join('; ');
}

/** Within each part, the worst findings are first. */
export function partsOf({ inspections, minimums }: Audit): [title: string, results: InspectionResult[]][] {
  const partOf = ({ id, role }: InspectionResult): string =>
    minimums.some((minimum) => minimum.id === id) ? 'minimum' : role;
  const parts = groupBy(inspections, partOf);
  return [
    ['Mandatory minimums', parts.get('minimum') ?? []],
    ['Graded', parts.get('graded') ?? []],
    ['Shown apart: these never move the grade', parts.get('shown') ?? []],
    ['Checks of the run itself: these earn the agent nothing', parts.get('harness') ?? []],
  ];
}

function placeOf({ trial, at: [pointer] }: Item): string {
  if (trial === null) return '';
  const line = pointer?.line ? `:${pointer.line}` : '';
  return `, as in trials/${trial}${pointer ? `/${TRIAL_FILES[pointer.file]}${line}` : ''}`;
}

/** The commonest reasons, each with one place to look. */
export function describeFailures({ evidence }: InspectionResult): string[] {
  const failures = evidence.filter(({ verdict }) => verdict === 'fail');
  return [...groupBy(failures, ({ reason }) => reason)]
    .sort(([, a], [, b]) => b.length - a.length)
    .slice(0, MOST_REASONS)
    .map(([reason, items]) => `${items.length}x ${reason}${items[0] ? placeOf(items[0]) : ''}`);
}
