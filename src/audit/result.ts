// From one inspection's items to its status and score.
import { wilson } from '../stats/statistics.js';
import { plural } from '../common/text.js';
import type { InspectionResult, Item, Status } from './audit-schema.js';
import { type InspectionDefinition, floorOf, leastScenarios } from './inspection.js';
import { roleOf, shareOfGrade, rounded } from './weights.js';

const VERDICT_ORDER: readonly Item['verdict'][] = ['fail', 'error', 'lost', 'pass', 'unmet'];

function commonestReason(items: readonly Item[]): string {
  const times = (item: Item): number => items.filter(({ reason }) => reason === item.reason).length;
  return items.toSorted((a, b) => times(b) - times(a))[0]?.reason ?? '';
}

export function statusOf(
  inspection: InspectionDefinition,
  items: readonly Item[],
  bar: number,
): { status: Status; cure: string | null } {
  const withVerdict = (...wanted: Item['verdict'][]): Item[] => items.filter(({ verdict }) => wanted.includes(verdict));
  const counted = withVerdict('pass', 'fail');
  const lost = withVerdict('lost');
  const unmet = withVerdict('unmet');
  const passed = withVerdict('pass').length;
  const total = counted.length;
  const floor = floorOf(inspection);
  const scenarios = new Set(counted.map(({ scenario }) => scenario)).size;
  const isEnough = total >= floor && scenarios >= leastScenarios(inspection);

  // It fails even with too few items, if it would miss the bar though all further items up to the floor passed.
  const atBest = 1 - (total - passed) / Math.max(total, floor);
  if (rounded(atBest) < bar) return { status: 'fail', cure: null };
  const [error] = withVerdict('error');
  if (error) return { status: 'error', cure: `Report this as a bug: ${error.reason}.` };
  // What was lost may have been failures.
  if (isEnough && rounded(passed / (total + lost.length)) >= bar) return { status: 'pass', cure: null };

  const shortfall = isEnough
    ? 'It passes only if the lost items would have.'
    : total < floor
      ? `It needs ${plural(floor, 'item')}, and has ${total}.`
      : `Its items must span ${leastScenarios(inspection)} scenarios, and span ${scenarios}.`;
  const causes = [
    lost.length > 0 && `${lost.length} lost: ${commonestReason(lost)}.`,
    unmet.length > 0 && !isEnough && `${unmet.length} did not count: ${commonestReason(unmet)}.`,
    items.length < floor && 'Any suite but smoke plans enough.',
  ];
  return { status: 'insufficient_evidence', cure: [shortfall, ...causes].filter(Boolean).join(' ') };
}

export function resultOf(
  inspection: InspectionDefinition,
  items: readonly Item[],
  catalogue: readonly InspectionDefinition[],
): InspectionResult {
  const { id, name, passes, pillar = null, category = null, bar } = inspection;
  const passed = items.filter(({ verdict }) => verdict === 'pass').length;
  const total = passed + items.filter(({ verdict }) => verdict === 'fail').length;
  return {
    id,
    name,
    passes,
    pillar,
    category,
    bar,
    passed,
    total,
    ...statusOf(inspection, items, bar),
    tier: pillar === null ? 'extended' : 'core',
    role: roleOf(inspection),
    weight: shareOfGrade(inspection, catalogue),
    floor: floorOf(inspection),
    score: total === 0 ? null : passed / total,
    interval: total === 0 ? null : wilson(passed / total, total),
    evidence: items.toSorted((a, b) => VERDICT_ORDER.indexOf(a.verdict) - VERDICT_ORDER.indexOf(b.verdict)),
  };
}
