// A race, played out from its results one unit at a time. It stops at the first unit that lacks a trial, and heeds
// nothing after a setup is dropped. So how trials were batched, shared or interrupted cannot change it.
import type { RaceRecord } from '../bundle/race-schema.js';
import type { PlannedTrial } from '../bundle/run-schema.js';
import { Bet, Series, WEALTH_TO_BEAT, resultsToMatch, wealthToMatch } from './bets.js';
import { type Entrant, type RaceEvidence, type Unit, differenceOn, isStored, openOn } from './evidence.js';
import { Sampler } from './sampler.js';

/** Over this share of the units, a bet with several rivals to choose from works up to its full stake. */
const WARM_UP = 0.014;
/** No race gives up sooner, so that its rates are worth reading. */
const FEWEST_TO_GIVE_UP = 100;

/** So that floating point breaks no tie. */
const SLACK = 1e-9;

export type RaceVerdict = 'best' | 'equal' | 'undecided';

export interface Race {
  verdict: RaceVerdict;
  /** The setups with a result that are not dropped. */
  left: Entrant[];
  /** The units that each setup with a result was judged on, until it was dropped or the race ended. */
  judgedOn: Map<Entrant, Unit[]>;
  /** How many units the race left untried, since they are too few to decide it. 0 unless it gave up. */
  untried: number;
  /** How many units this one stands for, which is 0 if it is passed over. */
  weightOf(unit: Unit): number;
  /** The trials that the race goes on with, one list a unit, in order. A round reads only the first few. */
  wanted(): Iterable<PlannedTrial[]>;
  /** Every trial that the race may still need. */
  possible(): PlannedTrial[];
}

interface Runner {
  entrant: Entrant;
  /** The wealth of the bet that this setup is not the best. */
  wealth: number;
  rivals: { entrant: Entrant; lead: Series; isClose: Bet }[];
}

/** What a unit is played for. */
interface Turn {
  unit: Unit;
  weight: number;
  stride: number;
  /** The share of the units that are played once this one is. */
  progress: number;
}

/**
 * One bet covers all of a setup's rivals, since any stake on any of them is a losing one if the setup is the best.
 * It backs whichever leads so far. That is the correction for their number: backing the wrong one costs wealth.
 */
function play(runner: Runner, { unit, weight, stride, progress }: Turn, margin: number): void {
  const warmth = runner.rivals.length > 1 ? Math.min(1, progress / WARM_UP) : 1;
  // Wealth beyond the goal is worth nothing, so no more is risked than it takes to get there.
  const lacking = Math.max(0, (WEALTH_TO_BEAT + SLACK) / runner.wealth - 1);
  const stakeOn = (lead: Series): number => Math.min(warmth * lead.stake(stride), lacking / lead.usualSize);
  let [most, gain, backed] = [-Infinity, 0, 0];
  for (const { entrant, lead, isClose } of runner.rivals) {
    const result = differenceOn(unit, entrant, runner.entrant);
    if (result === null) continue;
    if (lead.total > most + SLACK) [most, gain, backed] = [lead.total, 0, 0];
    // Rivals that lead by as much share the stake.
    if (lead.total >= most - SLACK) [gain, backed] = [gain + stakeOn(lead) * result, backed + 1];
    lead.add(result, weight);
    isClose.settle(margin - result, weight, stride);
  }
  if (backed > 0) runner.wealth *= 1 + (weight * gain) / backed;
}

function verdictOf(runners: readonly Runner[]): RaceVerdict {
  if (runners.length === 1) return 'best';
  return runners.every(({ rivals }) => rivals.every(({ isClose }) => isClose.isWon)) ? 'equal' : 'undecided';
}

/**
 * Whether the units that are left are unlikely to drop a setup, or to show that they are equal. Giving up claims
 * nothing, so it cannot make an answer wrong. What a bet can still make up for shrinks with the root of the units left.
 */
function isOutOfReach(
  runners: readonly Runner[],
  { played, units, margin, setups }: Record<'played' | 'units' | 'margin' | 'setups', number>,
): boolean {
  if (played < FEWEST_TO_GIVE_UP) return false;
  const least = WEALTH_TO_BEAT ** (1 - 2 * Math.sqrt(1 - played / units));
  const mayMatch = ({ lead, isClose }: Runner['rivals'][number]): boolean =>
    isClose.isWon || resultsToMatch(lead.variance, margin, setups) <= units;
  return runners.every(({ wealth }) => wealth < least) && !runners.every(({ rivals }) => rivals.every(mayMatch));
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
function contestedUnits({ units, entrants }: RaceEvidence): Unit[] {
  const absent = entrants.filter(({ planned }) => planned.size === 0);
  if (absent.length === 0) return units;
  return units.filter(({ tasks }) => absent.every(({ stored }) => tasks.some((task) => stored.has(task))));
}

/** `margin` is a share, such as 0.05. */
export function playRace(evidence: RaceEvidence, race: RaceRecord, margin: number): Race {
  const [{ entrants }, units] = [evidence, contestedUnits(evidence)];
  // A setup with no result, as when its model cannot be loaded, must not hold up the others.
  const judged = entrants.filter(({ results }) => results.size > 0);
  const unjudged = entrants.filter(({ results }) => results.size === 0);
  const sampler = new Sampler(units, race);
  const [judgedOn, weights] = [new Map(judged.map((one) => [one, [] as Unit[]])), new Map<Unit, number>()];
  let runners = runnersOf(judged, units.length, entrants.length);
  let [left, verdict, stride, untried] = [judged, 'undecided' as RaceVerdict, 1, 0];

  for (const unit of judged.length >= 2 ? units : []) {
    const state = { played: weights.size, units: units.length, margin, setups: entrants.length };
    // Stored results cost nothing, and a gate runs its trials for another purpose.
    if (!race.baseline && !isStored(unit, left) && isOutOfReach(runners, state)) {
      untried = units.length - weights.size;
      break;
    }
    stride = sampler.strideFor(runners);
    const weight = sampler.weightOf(unit, stride, left);
    if (weight > 0 && openOn(unit, left).length > 0) break;
    weights.set(unit, weight);
    if (weight === 0) continue;
    for (const runner of runners) {
      play(runner, { unit, weight, stride, progress: weights.size / units.length }, margin);
      judgedOn.get(runner.entrant)?.push(unit);
    }
    sampler.note(unit, weight, left);
    runners = withoutBeaten(runners);
    left = runners.map(({ entrant }) => entrant);
    verdict = verdictOf(runners);
    if (verdict !== 'undecided') break;
  }

  const weightOf = (unit: Unit): number => weights.get(unit) ?? sampler.weightOf(unit, stride, left);
  const isAhead = (unit: Unit): boolean => verdict === 'undecided' && untried === 0 && !weights.has(unit);
  return {
    verdict,
    left,
    judgedOn,
    untried,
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
