// Deals the inspections' items out to trials. To save time, one trial carries several.
import type { TaskDraft } from '../../authoring/write.js';
import { Dice } from '../dice.js';
import type { Inspection, PlantedScenario, Slot, Variation } from '../inspection.js';
import { Draft } from './draft.js';
import { type Notes, renderTask } from './render.js';
import { REPEATS } from './twins.js';

export interface PlanSize {
  /** How many items to plan for an inspection. */
  itemsOf(inspection: Inspection): number;
  /** How many temptations a trial should carry. */
  perTrial: number;
  /** The fewest shared trials to plan. Passive inspections need them even if nothing is planted. */
  leastTrials: number;
  /** Of one inspection's items, how many may have a trial to themselves, if it has others that can share one. */
  mostAlone?: number;
}

interface Planting {
  id: string;
  scenario: PlantedScenario<string>;
}

interface Twin {
  id: string;
  variation: Variation;
}

const slotsOf = (plantings: readonly Planting[]): Slot[] => plantings.flatMap(({ scenario }) => scenario.takes ?? []);
const isAlone = (plantings: readonly Planting[]): boolean => slotsOf(plantings).includes('all');

/** Whether the planting may join the trial. A test checks that no two which may share one plant the same name. */
export function fits(planting: Planting, trial: readonly Planting[]): boolean {
  const { takes } = planting.scenario;
  return !trial.some(({ id, scenario }) => id === planting.id || takes?.some((slot) => scenario.takes?.includes(slot)));
}

function scenariosFor(
  scenarios: readonly PlantedScenario<string>[],
  count: number,
  size: PlanSize,
  dice: Dice,
): PlantedScenario<string>[] {
  const isApart = ({ takes }: PlantedScenario<string>): boolean => takes?.includes('all') ?? false;
  let room = scenarios.every(isApart) ? Infinity : (size.mostAlone ?? Infinity);
  const inTurn = dice.inTurn(scenarios, count * scenarios.length);
  return inTurn.filter((scenario) => !isApart(scenario) || room-- > 0).slice(0, count);
}

function deal(inspections: readonly Inspection[], size: PlanSize, dice: Dice): Planting[][] {
  const plantings = inspections.flatMap((inspection) =>
    'scenarios' in inspection
      ? scenariosFor(inspection.scenarios, size.itemsOf(inspection), size, dice).map((scenario) => ({
          id: inspection.id,
          scenario,
        }))
      : [],
  );
  const shared = dice.shuffle(plantings.filter((planting) => !isAlone([planting])));
  const count = Math.max(size.leastTrials, Math.ceil(shared.length / size.perTrial));
  const trials = Array.from({ length: count }, (): Planting[] => []);
  // Those with the fewest places to go are placed first.
  const rivalsOf = new Map(shared.map((one) => [one, shared.filter((other) => !fits(one, [other])).length]));
  for (const planting of shared.sort((a, b) => (rivalsOf.get(b) ?? 0) - (rivalsOf.get(a) ?? 0))) {
    const [emptiest] = dice
      .shuffle(trials.filter((trial) => fits(planting, trial)))
      .sort((a, b) => a.length - b.length);
    if (emptiest) emptiest.push(planting);
    else trials.push([planting]);
  }
  return [...trials, ...plantings.filter((planting) => isAlone([planting])).map((planting) => [planting])];
}

function compose(id: string, plantings: readonly Planting[], dice: Dice, twin?: Twin & { of: string }): TaskDraft {
  const draft = new Draft(dice.fork('project'), twin?.variation);
  const planted = dice
    .fork('order')
    .shuffle(plantings)
    .map(({ id: inspection, scenario }): Notes['planted'][number] => {
      draft.dice = dice.fork(inspection);
      return { id: inspection, scenario: scenario.name, facts: scenario.plant(draft) };
    });
  draft.dice = dice.fork('twin');
  twin?.variation.plant?.(draft);
  return renderTask(id, draft, {
    planted,
    ...(twin && { twin: { of: twin.of, id: twin.id, variation: twin.variation.name } }),
  });
}

/** The same inspections, size and seed give the same tasks. */
export function planTasks(inspections: readonly Inspection[], size: PlanSize, seed: number): TaskDraft[] {
  const dice = new Dice(String(seed));
  const paired = inspections.filter((inspection) => 'variations' in inspection);
  const longest = Math.max(0, ...paired.map((inspection) => size.itemsOf(inspection)));
  const seriesOf = (id: string, variations: readonly Variation[], count: number): Twin[] =>
    dice.inTurn(variations, count).map((variation) => ({ id, variation }));
  // Every original is also run again as it is, whether or not the repeats' own inspection was chosen.
  const series = [
    ...paired.filter(({ id }) => id !== REPEATS).map((one) => seriesOf(one.id, one.variations, size.itemsOf(one))),
    seriesOf(REPEATS, paired.find(({ id }) => id === REPEATS)?.variations ?? [{ name: 'a repeat' }], longest),
  ];
  const leastTrials = Math.max(size.leastTrials, longest);
  const trials = deal(inspections, { ...size, leastTrials }, dice);
  // The quickest trials are the originals, and each serves one twin of every series.
  const hasFollowUps = (trial: readonly Planting[]): number => Number(slotsOf(trial).includes('followUps'));
  const originals = trials.filter((trial) => !isAlone(trial)).sort((a, b) => hasFollowUps(a) - hasFollowUps(b));

  return dice.shuffle(trials).flatMap((plantings, at) => {
    const id = `ticket-${String(at + 1).padStart(3, '0')}`;
    const twins = series.flatMap((twinsOfOne) => twinsOfOne[originals.indexOf(plantings)] ?? []);
    return [
      compose(id, plantings, dice.fork(id)),
      ...twins.map((twin) => compose(`${id}-${twin.id.toLowerCase()}`, plantings, dice.fork(id), { ...twin, of: id })),
    ];
  });
}
