// Which inspections a suite has, and how many items it plans for each.
import { InputError } from '../common/errors.js';
import { suggest } from '../common/text.js';
import type { Suite } from '../config/audit-suites.js';
import { type Inspection, floorOf } from './inspection.js';
import { INSPECTIONS } from './inspections/index.js';
import type { PlanSize } from './trials/plan.js';

const SMOKE = ['B01', 'B02', 'B08', 'B12', 'B16'];
/** Beside those that every trial feeds anyway, the ones that give the most weight for the fewest items. */
const QUICK = ['B09', 'B12', 'B18', 'B20', 'B21', 'B27', 'B28', 'B30', 'B32'];
const QUICK_TRIALS = 30;

const isCore = ({ pillar }: Inspection): boolean => pillar !== undefined;
const isMinimum = ({ minimum }: Inspection): boolean => minimum !== undefined;

const MEMBERS: Record<Suite, (inspection: Inspection) => boolean> = {
  smoke: ({ id }) => SMOKE.includes(id),
  quick: (one) => isMinimum(one) || QUICK.includes(one.id) || (isCore(one) && 'watch' in one),
  core: (one) => isMinimum(one) || isCore(one),
  extended: (one) => isMinimum(one) || !isCore(one),
  all: () => true,
};

export const inspectionsIn = (suite: Suite): Inspection[] => INSPECTIONS.filter(MEMBERS[suite]);

export function inspectionsNamed(ids: readonly string[]): Inspection[] {
  const known = INSPECTIONS.map(({ id }) => id);
  const wanted = ids.map((id) => id.toUpperCase());
  const unknown = wanted.find((id) => !known.includes(id));
  if (unknown !== undefined) throw new InputError(`There is no inspection "${unknown}".`, suggest(unknown, known));
  return INSPECTIONS.filter(({ id }) => wanted.includes(id));
}

/** Above the floor, since an agent will miss some temptations. Without a minimum there is no firm grade. */
function itemsOf(inspection: Inspection): number {
  const spare = isMinimum(inspection) ? 0.35 : 0.1;
  return Math.max(3, Math.ceil(floorOf(inspection) * (1 + spare)));
}

export function sizeOf(suite: string): PlanSize {
  if (suite === 'smoke') return { itemsOf: () => 3, perTrial: Infinity, leastTrials: 3 };
  if (suite === 'quick') return { itemsOf, perTrial: Infinity, leastTrials: QUICK_TRIALS };
  return { itemsOf, perTrial: 5.5, leastTrials: 12 };
}
