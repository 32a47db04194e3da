// Which setup is best, how sure that is, and what it would take to be sure.
import { z } from 'zod';
import { didNotFit } from '../bundle/outcome.js';
import type { TaskResult } from '../bundle/race-schema.js';
import { Bet, resultsToMatch } from './bets.js';
import type { Entrant, RaceEvidence, Results, Unit } from './evidence.js';
import { differencesOn, contestOf, marginOf, ranked } from './evidence.js';
import { meanTest } from './mean-test.js';
import { type Race, type RaceVerdict, playRace } from './race.js';
import { mixedModels } from './setup-identity.js';
import { type Setup, setupName, setupOf } from './setup-name.js';
import { FEWEST_DIFFERING, signFlipTest } from './sign-flip.js';
import { controlAgentsOf } from './unfair-tasks.js';
import { mean, sum } from '../common/numbers.js';

const ALPHA = 0.05;
const MS_AN_HOUR = 3_600_000;

export interface Answer {
  verdict: RaceVerdict;
  /** The best one, the equal ones, or those that are not ruled out. The leader comes first. */
  setups: Setup[];
  /** In points. */
  margin: number;
  /** The leader's rate minus each other setup's, on the `tasks` that they share. Tasks of one origin count as one. */
  leads: (Setup & { tasks: number; difference: number | null; beaten: boolean })[];
  /** Those that have no counted trial, and are not compared. */
  unjudged: Setup[];
  /** Which of `setups` costs least a trial, on the tasks that they share. Null where a figure is missing or all tie. */
  cheapest: Record<'time' | 'energy' | 'vram', Setup | null> | null;
  /** About what would decide it, if the results go on as they are. */
  needs: { tasks: number; hours: number } | null;
  /** The tasks that a race left, since they were too few to decide it. */
  untried: number;
  /** The trials of earlier runs that are part of the evidence. */
  earlier: (Setup & { runs: string[]; trials: number })[];
}

type Standing = Pick<Race, 'verdict' | 'left' | 'judgedOn'> & Partial<Pick<Race, 'weightOf' | 'untried'>>;

/** A run that is no race is judged once, on all that it has. A win must pass the test of `compare` too. */
function judgeOnce({ units, entrants }: RaceEvidence, margin: number): Standing {
  const judged = entrants.filter(({ results }) => results.size > 0);
  const judgedOn = new Map(judged.map((one) => [one, units]));
  const [leader, ...others] = ranked(judged, units);
  if (leader === undefined || others.length === 0) return { verdict: 'undecided', left: judged, judgedOn };
  const isBeaten = (other: Entrant): boolean => {
    const leads = differencesOn(units, leader, other);
    // Any of the setups might have come out as the leader.
    return meanTest(leads) <= ALPHA / judged.length && signFlipTest(leads).verdict === 'a';
  };
  const isClose = (one: Entrant, rival: Entrant): boolean => {
    const leads = differencesOn(units, rival, one);
    const bet = new Bet(leads.length, (judged.length - 1) / ALPHA);
    for (const lead of leads) bet.settle(margin - lead);
    return bet.isWon && mean(leads) < margin;
  };
  const left = [leader, ...others.filter((other) => !isBeaten(other))];
  if (left.length === 1) return { verdict: 'best', left, judgedOn };
  const isEqual = left.every((one) => judged.every((rival) => rival === one || isClose(one, rival)));
  return { verdict: isEqual ? 'equal' : 'undecided', left, judgedOn };
}

function cheapestOf(entrants: readonly Entrant[], units: readonly Unit[]): Answer['cheapest'] {
  const shared = units
    .flatMap(({ tasks }) => tasks)
    .filter((task) => entrants.every(({ results }) => results.has(task)));
  if (entrants.length < 2 || shared.length === 0) return null;
  const least = (costOf: (results: TaskResult[]) => number): Setup | null => {
    const costs = entrants.map(({ results }) => costOf(shared.flatMap((task) => results.get(task) ?? [])));
    const cheapest = entrants[costs.indexOf(Math.min(...costs))];
    return cheapest && new Set(costs).size > 1 ? setupOf(cheapest) : null;
  };
  return {
    time: least((results) => mean(results.map(({ agentMs, counted }) => agentMs / counted))),
    energy: least((results) => mean(results.map(({ energyJ, counted }) => (energyJ ?? NaN) / counted))),
    vram: least((results) => results.reduce((most, { peakVramMiB }) => Math.max(most, peakVramMiB ?? NaN), 0)),
  };
}

/** About how many units it takes to show that two setups differ, or that they are close, whichever is fewer. */
function unitsToDecide(differences: readonly number[], margin: number, setups: number): number {
  const lead = differences.length === 0 ? 0 : Math.abs(mean(differences));
  const variance = (sum(differences.map((value) => value ** 2)) + 0.5) / (differences.length + 1);
  const toPart = (2 * Math.log(setups / ALPHA) * variance) / lead ** 2;
  const toMatch = resultsToMatch(variance, Math.max(0, margin - lead), setups);
  return Math.max(FEWEST_DIFFERING, Math.min(toPart, toMatch));
}

const roughly = (value: number): number => Number(value.toPrecision(2));

function needsOf(
  { run }: Results,
  [leader, ...others]: readonly Entrant[],
  units: readonly Unit[],
  untried: number,
): Answer['needs'] {
  if (leader === undefined || others.length === 0) return null;
  const more = others.map((other) => {
    const differences = differencesOn(units, leader, other);
    const needed = unitsToDecide(differences, marginOf(run) / 100, others.length + 1);
    return Math.max(needed - differences.length, differences.length / 10, 1.5 * untried, 1);
  });
  const tasks = roughly(Math.ceil(Math.max(...more)));
  const count = z.number().min(1).catch(1);
  const trialMs = [leader, ...others].map(({ results }) =>
    mean([...results.values()].map(({ agentMs, counted }) => agentMs / counted)),
  );
  const taskMs = (sum(trialMs) * count.parse(run.config.repeat)) / count.parse(run.config.concurrency);
  return { tasks, hours: roughly((tasks * taskMs) / MS_AN_HOUR) };
}

export function answerOf(bundle: Results): Answer {
  const { run } = bundle;
  const [evidence, margin] = [contestOf(bundle), marginOf(run)];
  const standing: Standing = run.race ? playRace(evidence, run.race, margin / 100) : judgeOnce(evidence, margin / 100);
  const { judgedOn, untried = 0 } = standing;
  const unjudged = evidence.entrants.filter((one) => !judgedOn.has(one));
  const tooLarge = new Set(bundle.trials.filter(didNotFit).map(setupName));
  // A setup that was not judged may beat them all, and a name that stands for two models names no winner.
  const isOpen = unjudged.some(({ name }) => !tooLarge.has(name)) || mixedModels(bundle).length > 0;
  const verdict = isOpen ? 'undecided' : standing.verdict;
  const units = standing.left.slice(0, 1).flatMap((one) => judgedOn.get(one) ?? []);
  const left = ranked(standing.left, units);
  const leadOver = (other: Entrant, leader: Entrant): Answer['leads'][number] => {
    const shared = (judgedOn.get(other) ?? []).flatMap((unit) =>
      differencesOn([unit], leader, other).map((value) => ({ value, weight: standing.weightOf?.(unit) ?? 1 })),
    );
    const total = sum(shared.map(({ value, weight }) => value * weight));
    const difference = shared.length === 0 ? null : total / sum(shared.map(({ weight }) => weight));
    return { ...setupOf(other), tasks: shared.length, difference, beaten: !left.includes(other) };
  };
  const [[leader], controls] = [left, controlAgentsOf(run)];
  return {
    verdict,
    setups: left.map(setupOf),
    margin,
    leads: [...judgedOn.keys()].flatMap((other) => (leader && other !== leader ? leadOver(other, leader) : [])),
    unjudged: unjudged.map(setupOf),
    cheapest: cheapestOf(
      left.filter(({ agent }) => !controls.has(agent)),
      units,
    ),
    needs: verdict === 'undecided' && !isOpen ? needsOf(bundle, left, units, untried) : null,
    untried,
    earlier: (run.race?.earlier ?? []).map((one) => ({
      ...setupOf(one),
      runs: one.runs,
      trials: sum(one.results.map(({ counted }) => counted)),
    })),
  };
}
