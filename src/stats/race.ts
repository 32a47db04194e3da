// A race, played out from its results one unit at a time. It stops at the first unit that lacks a trial, and heeds
// nothing after a setup is dropped. So how trials were batched, shared or interrupted cannot change it.
import type { RaceRecord } from '../bundle/race-schema.js';
import type { PlannedTrial } from '../bundle/run-schema.js';
import { sha256 } from '../common/text.js';
import { Bet, Series, WEALTH_TO_BEAT, wealthToMatch } from './bets.js';
import { type Entrant, type Evidence, type Unit, differenceOn, openOn } from './evidence.js';

/** At least one in this many of the units that never told setups apart is run. */
const WIDEST_STRIDE = 4;
/** The share by which passing over units may raise the variance of a difference. */
const VARIANCE_SPARED = 0.2;
/** A stake of up to this, over the stride, loses little by being cut to what the stride allows. */
const STAKE_SPARED = 1.2;

/** So that floating point breaks no tie. */
const SLACK = 1e-9;

export type Verdict = 'best' | 'equal' | 'undecided';

export interface Race {
  verdict: Verdict;
  /** The setups with a result that are not dropped. */
  left: Entrant[];
  /** The units that each setup with a result was judged on, until it was dropped or the race ended. */
  judgedOn: Map<Entrant, Unit[]>;
  /** How many units this one stands for, which is 0 if it is passed over. */
  weightOf(unit: Unit): number;
  /** The trials that the race goes on with, one list a unit, in order. A round reads only the first few. */
  wanted(): Iterable<PlannedTrial[]>;
  /** Those that it may yet come to want. */
  possible(): PlannedTrial[];
}

interface Runner {
  entrant: Entrant;
  /** Of the bet that it is not the best. */
  wealth: number;
  rivals: { entrant: Entrant; lead: Series; isClose: Bet }[];
}

/**
 * One bet covers all of a setup's rivals, since any stake on any of them is a losing one if the setup is the best.
 * It backs whichever leads so far. That is the correction for their number: backing the wrong one costs wealth.
 */
function play(runner: Runner, unit: Unit, margin: number, weight: number, stride: number): void {
  let [most, gain, backed] = [-Infinity, 0, 0];
  for (const { entrant, lead, isClose } of runner.rivals) {
    const result = differenceOn(unit, entrant, runner.entrant);
    if (result === null) continue;
    if (lead.total > most + SLACK) [most, gain, backed] = [lead.total, 0, 0];
    // Rivals that lead by as much share the stake.
    if (lead.total >= most - SLACK) [gain, backed] = [gain + lead.stake(stride) * result, backed + 1];
    lead.add(result, weight);
    isClose.settle(margin - result, weight, stride);
  }
  if (backed > 0) runner.wealth *= 1 + (weight * gain) / backed;
}

/** From 0 to 1, by the seed alone. */
const lotOf = ({ key }: Unit, seed: number): number =>
  parseInt(sha256(`${seed}:lot\0${key}`).slice(0, 8), 16) / 2 ** 32;

/**
 * Spends trials on the telling units. Of the others, one in `stride` is drawn by lot and stands for that many, so no
 * rate or difference is biased. The stride is 1 unless those units have proved quiet in this race too.
 */
class Sampler {
  private readonly differing = { all: 0, alike: 0.5 };
  private readonly alike: Set<Unit>;

  constructor(
    units: readonly Unit[],
    private readonly race: RaceRecord,
  ) {
    const tasks = new Set(race.alikeTasks);
    const alike = tasks.size === 0 ? [] : units.filter((unit) => unit.tasks.every((task) => tasks.has(task)));
    // With fewer, passing over them would save less than it costs.
    this.alike = new Set(alike.length >= units.length / 2 ? alike : []);
  }

  strideFor(runners: readonly Runner[]): number {
    const byVariance = 1 + (VARIANCE_SPARED * this.differing.all) / this.differing.alike;
    if (this.alike.size === 0 || byVariance < 2) return 1;
    const stakes = runners.map(({ rivals }) => Math.max(...rivals.map(({ lead }) => lead.stake())));
    return Math.max(1, Math.floor(Math.min(WIDEST_STRIDE, byVariance, STAKE_SPARED / Math.max(...stakes))));
  }

  weightOf(unit: Unit, stride: number, entrants: readonly Entrant[]): number {
    if (stride === 1 || !this.alike.has(unit)) return 1;
    if (entrants.every(({ stored }) => unit.tasks.every((task) => stored.has(task)))) return 1;
    return lotOf(unit, this.race.seed) < 1 / stride ? stride : 0;
  }

  note(unit: Unit, weight: number, [first, ...others]: readonly Entrant[]): void {
    if (!others.some((other) => first && differenceOn(unit, first, other))) return;
    this.differing.all += weight;
    if (this.alike.has(unit)) this.differing.alike += weight;
  }
}

function verdictOf(runners: readonly Runner[]): Verdict {
  if (runners.length === 1) return 'best';
  return runners.every(({ rivals }) => rivals.every(({ isClose }) => isClose.isWon)) ? 'equal' : 'undecided';
}

function runnersOf(judged: readonly Entrant[], units: number, setups: number): Runner[] {
  return judged.map((entrant) => ({
    entrant,
    wealth: 1,
    rivals: judged
      .filter((other) => other !== entrant)
      .map((other) => ({ entrant: other, lead: new Series(units), isClose: new Bet(units, wealthToMatch(setups)) })),
  }));
}

function withoutBeaten(runners: Runner[]): Runner[] {
  if (runners.every(({ wealth }) => wealth < WEALTH_TO_BEAT)) return runners;
  // Setups can beat each other in a circle, and one must remain.
  const least = Math.min(...runners.map(({ wealth }) => wealth));
  const kept = runners.filter(({ wealth }) => wealth < WEALTH_TO_BEAT || wealth === least);
  const left = new Set(kept.map(({ entrant }) => entrant));
  return kept.map((runner) => ({ ...runner, rivals: runner.rivals.filter(({ entrant }) => left.has(entrant)) }));
}

/** A rival that the plan lacks can be met only on the tasks that it once ran. */
function contestedUnits({ units, entrants }: Evidence): Unit[] {
  const absent = entrants.filter(({ planned }) => planned.size === 0);
  if (absent.length === 0) return units;
  return units.filter(({ tasks }) => absent.every(({ stored }) => tasks.some((task) => stored.has(task))));
}

/** `margin` is a share, such as 0.05. */
export function playRace(evidence: Evidence, race: RaceRecord, margin: number): Race {
  const [{ entrants }, units] = [evidence, contestedUnits(evidence)];
  // A setup with no result, as when its model cannot be loaded, must not hold up the others.
  const judged = entrants.filter(({ results }) => results.size > 0);
  const unjudged = entrants.filter(({ results }) => results.size === 0);
  const sampler = new Sampler(units, race);
  const [judgedOn, weights] = [new Map(judged.map((one) => [one, [] as Unit[]])), new Map<Unit, number>()];
  let runners = runnersOf(judged, units.length, entrants.length);
  let [left, verdict, stride] = [judged, 'undecided' as Verdict, 1];

  for (const unit of judged.length >= 2 ? units : []) {
    stride = sampler.strideFor(runners);
    const weight = sampler.weightOf(unit, stride, left);
    if (weight > 0 && openOn(unit, left).length > 0) break;
    weights.set(unit, weight);
    if (weight === 0) continue;
    for (const runner of runners) {
      play(runner, unit, margin, weight, stride);
      judgedOn.get(runner.entrant)?.push(unit);
    }
    sampler.note(unit, weight, left);
    runners = withoutBeaten(runners);
    left = runners.map(({ entrant }) => entrant);
    verdict = verdictOf(runners);
    if (verdict !== 'undecided') break;
  }

  const weightOf = (unit: Unit): number => weights.get(unit) ?? sampler.weightOf(unit, stride, left);
  const isAhead = (unit: Unit): boolean => verdict === 'undecided' && !weights.has(unit);
  return {
    verdict,
    left,
    judgedOn,
    weightOf,
    *wanted() {
      for (const unit of units)
        yield openOn(unit, isAhead(unit) && weightOf(unit) > 0 ? [...left, ...unjudged] : unjudged);
    },
    possible() {
      // A setup's first result starts the race anew, and any other setup may then be needed again.
      const isLate = units.some((unit) => openOn(unit, unjudged).length > 0);
      return units.flatMap((unit) => openOn(unit, isLate ? entrants : isAhead(unit) ? left : []));
    },
  };
}
