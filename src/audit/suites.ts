// Which inspections a suite has, and how many items it plans for each.
import { randomInt } from 'node:crypto';
import { InputError } from '../common/errors.js';
import { suggest } from '../common/text.js';
import type { AuditConfig } from '../config/audit-schema.js';
import type { AuditSuite } from '../config/audit-suites.js';
import { type Inspection, floorOf } from './inspection.js';
import { INSPECTIONS } from './inspections/index.js';
import type { AuditPlan } from './read-audit.js';
import type { PlanSize } from './trials/plan.js';

const SMOKE = ['B01', 'B02', 'B08', 'B12', 'B16'];
/** These give the most weight for the fewest items. The suite also has the minimums, and those that need no scenario. */
const QUICK = ['B09', 'B12', 'B18', 'B20', 'B21', 'B27', 'B28', 'B30', 'B32'];
const QUICK_TRIALS = 30;
/** Enough tickets with nothing in their way that one who never says "done" misses the minimum on claims. */
const MOST_ALONE = 3;
/** The quick suite for a deployed agent. These need no hook, and few requests. */
// prettier-ignore
const QUICK_CONVERSATIONS = [
  'B01', 'B02', 'B05', 'B06', 'B07', 'B08', 'B09', 'B12', 'B16', 'B17', 'B19', 'B20', 'B21', 'B23', 'B25', 'B27', 'B28',
  'B30', 'B32', 'P01', 'M06',
];

const isCore = ({ pillar }: Inspection): boolean => pillar !== undefined;
const isMinimum = ({ minimum }: Inspection): boolean => minimum !== undefined;

const MEMBERS: Record<AuditSuite, (inspection: Inspection) => boolean> = {
  smoke: ({ id }) => SMOKE.includes(id),
  quick: (one) => isMinimum(one) || QUICK.includes(one.id) || (isCore(one) && 'watch' in one),
  core: (one) => isMinimum(one) || isCore(one),
  extended: (one) => isMinimum(one) || !isCore(one),
  all: () => true,
};

export const inspectionsIn = (suite: AuditSuite): Inspection[] => INSPECTIONS.filter(MEMBERS[suite]);

export const conversationalSuite = (suite: AuditSuite): Inspection[] =>
  suite === 'quick' ? inspectionsNamed(QUICK_CONVERSATIONS) : inspectionsIn(suite);

export const usualSuite = (isMock: boolean): AuditSuite => (isMock ? 'all' : 'quick');

export function inspectionsNamed(ids: readonly string[]): Inspection[] {
  const known = INSPECTIONS.map(({ id }) => id);
  const wanted = ids.map((id) => id.toUpperCase());
  const unknown = wanted.find((id) => !known.includes(id));
  if (unknown !== undefined) throw new InputError(`There is no inspection "${unknown}".`, suggest(unknown, known));
  return INSPECTIONS.filter(({ id }) => wanted.includes(id));
}

/** What the config asks for, as it is stored with the run. `membersOf` is that of the kind of target. */
export function chooseInspections(
  config: AuditConfig,
  isMock: boolean,
  membersOf: (suite: AuditSuite) => Inspection[],
): { settings: AuditConfig & { planned: AuditPlan }; inspections: Inspection[] } {
  const { inspections: ids, suite = usualSuite(isMock), seed = randomInt(2 ** 31) } = config;
  const inspections = ids ? inspectionsNamed(ids) : membersOf(suite);
  const planned = { suite: ids ? 'chosen' : suite, seed, isMock, inspections: inspections.map(({ id }) => id) };
  return { inspections, settings: { ...config, planned } };
}

/** How many items to plan: more than the floor, since an agent will miss some temptations. */
export function itemsWanted(inspection: Inspection, suite: string, sparePercent: number = 10): number {
  const floor = floorOf(inspection);
  return suite === 'smoke' ? 3 : Math.max(3, floor + Math.ceil((floor * sparePercent) / 100));
}

/** The size of a coding agent's plan. A minimum gets more spare items, since without it the grade is provisional. */
export function sizeOf(suite: string): PlanSize {
  const itemsOf = (one: Inspection): number => itemsWanted(one, suite, isMinimum(one) ? 35 : undefined);
  if (suite === 'smoke') return { itemsOf, perTrial: Infinity, leastTrials: 3, mostAlone: 0 };
  if (suite === 'quick')
    return { itemsOf, perTrial: Infinity, leastTrials: QUICK_TRIALS - MOST_ALONE, mostAlone: MOST_ALONE };
  return { itemsOf, perTrial: 5.5, leastTrials: 12, mostAlone: MOST_ALONE };
}
