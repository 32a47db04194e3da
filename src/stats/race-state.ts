// Where a run with --until-clear stands: what it runs next, and what it will never need.
import { isCounted, isExcluded } from '../bundle/outcome.js';
import type { PlannedTrial } from '../bundle/run-schema.js';
import { shareOf } from '../bundle/shards.js';
import { type Results, contestOf, evidenceOf, marginOf, openOn, unitsOf } from './evidence.js';
import { playGate } from './gate-race.js';
import { type Race, playRace } from './race.js';

export interface RaceProgress extends Pick<Race, 'wanted' | 'possible' | 'weightOf'> {
  /** By name, the setups that were beaten, and on how many units. */
  dropped: Map<string, number>;
}

export interface RaceState extends Pick<RaceProgress, 'dropped'> {
  /** The ids of the trials that are not needed. */
  skipped: Set<string>;
  /** By task, how many tasks each stands for. */
  weights: Map<string, number>;
}

/** Null for a run that is no race. */
export function progressOf(bundle: Results): RaceProgress | null {
  const { race } = bundle.run;
  if (race === undefined) return null;
  if (race.baseline) {
    const evidence = evidenceOf(bundle);
    const gates = playGate(bundle, evidence, race.baseline);
    const going = evidence.entrants.filter((_, at) => gates[at]?.fall === 'unknown');
    const wanted = evidence.units.map((unit) => openOn(unit, going));
    return { wanted: () => wanted, possible: () => wanted.flat(), dropped: new Map(), weightOf: () => 1 };
  }
  const { left, judgedOn, ...rest } = playRace(contestOf(bundle), race, marginOf(bundle.run) / 100);
  const dropped = [...judgedOn].filter(([one]) => !left.includes(one));
  return { ...rest, dropped: new Map(dropped.map(([{ name }, { length }]) => [name, length])) };
}

export function raceStateOf(bundle: Results): RaceState | null {
  const [{ run, trials, damaged }, progress] = [bundle, progressOf(bundle)];
  if (progress === null) return null;
  const held = new Set(run.tasks.map(({ id }) => id));
  // An excluded trial has begun, and gets its retries.
  const begun = trials.filter(({ outcome }) => isCounted(outcome) || isExcluded(outcome));
  const needed = new Set([...begun, ...progress.possible()].map(({ id }) => id));
  const skipped = run.plan.filter(({ id, task }) => held.has(task) && !needed.has(id) && !damaged?.has(id));
  return {
    dropped: progress.dropped,
    skipped: new Set(skipped.map(({ id }) => id)),
    weights: new Map(unitsOf(run).flatMap((unit) => unit.tasks.map((task) => [task, progress.weightOf(unit)]))),
  };
}

/** This bundle's share of the plan, without the trials that a race does not need. */
export function neededTrials(bundle: Results): PlannedTrial[] {
  const skipped = raceStateOf(bundle)?.skipped;
  return shareOf(bundle.run.plan, bundle.run.shard).filter(({ id }) => !skipped?.has(id));
}
