import { listSome, plural } from '../common/text.js';
import { warningsAbout } from './compare-warnings.js';
import { unitKeys } from './evidence.js';
import { type Side, narrow, setupsOf, tasksOf } from './side.js';
import { FEWEST_DIFFERING, type SignFlipTest, signFlipInterval, signFlipTest } from './sign-flip.js';
import { mean, sum } from '../common/numbers.js';
import { type Interval, type Tally, groupBy, rateOf, tallyByTask } from './statistics.js';
import { setupName } from './setup-name.js';

export interface TaskRate extends Tally {
  rate: number;
}

export interface PairedTask {
  task: string;
  a: TaskRate;
  b: TaskRate;
  difference: number;
}

/** A against B, on the tasks that both were judged on. The numbers are null only if there is no such task. */
export interface Contrast extends SignFlipTest {
  /** A's acceptance minus B's, with every task weighing the same. */
  difference: number | null;
  interval: Interval | null;
  reason: string;
  /** The number of tasks. Tasks of one origin count as one. */
  tasks: number;
  acceptance: { a: number; b: number } | null;
  /** The tasks whose rates differ, from A's greatest lead to B's. */
  flipped: PairedTask[];
}

export interface Comparison extends Contrast {
  a: { runs: string[]; setups: string[] };
  b: { runs: string[]; setups: string[] };
  /** Each setup against its namesake, where several were matched by name. */
  setups: (Contrast & { setup: string })[];
  warnings: string[];
}

/** Each task's tallies on A and on B. A task that was edited in between is not the same task. */
function pairsOf(a: Side, b: Side): Map<string, [Tally, Tally]> {
  const digestsA = tasksOf(a);
  const digestsB = tasksOf(b);
  const talliesB = tallyByTask(b.flatMap(({ trials }) => trials));
  return new Map(
    [...tallyByTask(a.flatMap(({ trials }) => trials))].flatMap(([task, tallyA]) => {
      const tallyB = talliesB.get(task);
      return tallyB && digestsA.get(task) === digestsB.get(task) ? [[task, [tallyA, tallyB]]] : [];
    }),
  );
}

/** Every setup weighs the same, so that more trials of a strong one on one side do not look like a gain. */
function merge(tallies: readonly Tally[]): TaskRate {
  return {
    accepted: sum(tallies.map(({ accepted }) => accepted)),
    counted: sum(tallies.map(({ counted }) => counted)),
    rate: mean(tallies.map(rateOf)),
  };
}

/** Keeps the noise of floating point from making equal rates differ. */
const tidy = (value: number): number => (Math.abs(value) < 1e-9 ? 0 : value);

function reasonFor({ verdict, differing, pValue }: SignFlipTest, tasks: readonly number[]): string {
  if (tasks.length === 0) return 'No task was judged on both sides.';
  const all = plural(tasks.length, 'task');
  if (differing === 0) return `The rates are the same on every task (${all}).`;
  if (differing < FEWEST_DIFFERING)
    return `The rates differ on only ${differing} of ${all}, and under ${FEWEST_DIFFERING} cannot rule out chance. Add tasks.`;
  const [wins, losses] = [1, -1].map((sign) => tasks.filter((difference) => difference * sign > 0).length);
  const split = `Of ${all}, A did better on ${wins} and B on ${losses}`;
  const p = pValue < 0.001 ? 'p < 0.001' : `p = ${pValue.toFixed(3)}`;
  return verdict === 'undecided' ? `${split}, which could be chance (${p}). Add tasks or repeats.` : `${split} (${p}).`;
}

function contrast(matches: readonly Map<string, [Tally, Tally]>[], unitOf: (task: string) => string): Contrast {
  const ids = [...new Set(matches.flatMap((pairs) => [...pairs.keys()]))].sort();
  const tasks = ids.map((task): PairedTask => {
    const pairs = matches.map((match) => match.get(task)).filter((pair) => pair !== undefined);
    const a = merge(pairs.map((pair) => pair[0]));
    const b = merge(pairs.map((pair) => pair[1]));
    return { task, a, b, difference: tidy(a.rate - b.rate) };
  });
  const units = [...groupBy(tasks, ({ task }) => unitOf(task)).values()];
  const byUnit = (valueOf: (task: PairedTask) => number): number[] =>
    units.map((unit) => tidy(mean(unit.map(valueOf))));
  const differences = byUnit(({ difference }) => difference);
  const { verdict, ...test } = signFlipTest(differences);
  const isEmpty = tasks.length === 0;
  return {
    difference: isEmpty ? null : tidy(mean(differences)),
    interval: isEmpty ? null : signFlipInterval(differences, verdict),
    verdict,
    reason: reasonFor({ verdict, ...test }, differences),
    ...test,
    tasks: units.length,
    acceptance: isEmpty ? null : { a: mean(byUnit(({ a }) => a.rate)), b: mean(byUnit(({ b }) => b.rate)) },
    flipped: tasks.filter(({ difference }) => difference !== 0).sort((x, y) => y.difference - x.difference),
  };
}

const only = (side: Side, names: readonly string[]): Side => narrow(side, (trial) => names.includes(setupName(trial)));

function unmatched(label: string, setups: readonly string[], shared: readonly string[]): string[] {
  if (shared.length === 0) {
    if (setups.length <= 1) return [];
    return [`No setup is on both sides, so ${label} is all of ${listSome(setups)}. Pick one with RUN:AGENT[/MODEL].`];
  }
  const left = setups.filter((name) => !shared.includes(name));
  return left.length > 0 ? [`Setups that only ${label} has are left out: ${listSome(left)}.`] : [];
}

/**
 * Setups that both sides have are matched by name, and the verdict is about all of them together. With no name in
 * common, each side is taken whole. `labels` name the sides in warnings.
 */
export function compareSides(wholeA: Side, wholeB: Side, labels: [string, string] = ['A', 'B']): Comparison {
  const setupsA = setupsOf(wholeA);
  const setupsB = setupsOf(wholeB);
  const shared = setupsA.filter((name) => setupsB.includes(name));
  const [a, b] = shared.length > 0 ? [only(wholeA, shared), only(wholeB, shared)] : [wholeA, wholeB];
  const matches = new Map(shared.map((name) => [name, pairsOf(only(a, [name]), only(b, [name]))]));
  const describe = (side: Side): Comparison['a'] => ({
    runs: [...new Set(side.map(({ run }) => run.id))],
    setups: setupsOf(side),
  });
  const unitOf = unitKeys(a.flatMap(({ run }) => run.tasks));
  return {
    ...contrast(shared.length > 0 ? [...matches.values()] : [pairsOf(a, b)], unitOf),
    a: describe(a),
    b: describe(b),
    setups: shared.length > 1 ? [...matches].map(([setup, pairs]) => ({ setup, ...contrast([pairs], unitOf) })) : [],
    warnings: [
      ...unmatched(labels[0], setupsA, shared),
      ...unmatched(labels[1], setupsB, shared),
      ...warningsAbout(a, b, labels),
    ],
  };
}
