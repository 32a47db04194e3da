// A run's results, laid out for comparing its setups: by unit, in an order that no outcome affects.
import { isCounted, isRetried } from '../bundle/outcome.js';
import type { StoredSetup, TaskResult } from '../bundle/race-schema.js';
import type { Bundle } from '../bundle/reader.js';
import type { PlannedTrial, RunRecord } from '../bundle/run-schema.js';
import { shareOf } from '../bundle/shards.js';
import type { TrialRecord } from '../bundle/trial-schema.js';
import { shuffled } from '../common/random.js';
import { type Setup, setupName, setupOf } from './setup-name.js';
import { sum } from '../common/numbers.js';
import { groupBy, rateOf } from './statistics.js';
import { controlAgentsOf } from './unfair-tasks.js';

const DEFAULT_MARGIN = 5;

export type Results = Pick<Bundle, 'run' | 'trials'> & Partial<Pick<Bundle, 'regrades' | 'damaged'>>;

/** Tasks that count as one, since they come from one commit or function. */
export interface Unit {
  key: string;
  tasks: string[];
}

export interface Entrant extends Setup {
  name: string;
  /** By task, from this run and from earlier ones. */
  results: Map<string, TaskResult>;
  /** By task, from earlier runs alone. */
  stored: Map<string, TaskResult>;
  planned: Map<string, PlannedTrial[]>;
  /** Whether a planned trial has yet to give a result, with no earlier trial to stand in for it. */
  isOpen(trial: PlannedTrial): boolean;
}

export interface RaceEvidence {
  units: Unit[];
  /** By name. */
  entrants: Entrant[];
}

/** In points. */
export const marginOf = ({ margin = DEFAULT_MARGIN }: RunRecord): number => margin;

/** Gives the name of each task's unit. No task's id holds a slash. */
export function unitKeys(tasks: RunRecord['tasks']): (task: string) => string {
  const groups = new Map(tasks.map(({ id, origin }) => [id, origin?.group]));
  return (task) => (groups.get(task) === undefined ? task : `/${groups.get(task)}`);
}

function addUp(a: TaskResult, b: TaskResult): TaskResult {
  const peaks = [a, b].flatMap(({ peakVramMiB }) => peakVramMiB ?? []);
  return {
    task: a.task,
    accepted: a.accepted + b.accepted,
    counted: a.counted + b.counted,
    agentMs: a.agentMs + b.agentMs,
    energyJ: a.energyJ === null || b.energyJ === null ? null : a.energyJ + b.energyJ,
    peakVramMiB: peaks.length === 0 ? null : Math.max(...peaks),
  };
}

/** `trials` are of one setup. */
export function resultsOf(trials: readonly TrialRecord[], stored: readonly TaskResult[] = []): Entrant['results'] {
  const results = new Map(stored.map((result) => [result.task, result]));
  for (const { task, outcome, agentMs, gpu } of trials.filter((trial) => isCounted(trial.outcome))) {
    // Another program's load on the card says nothing of this setup's cost.
    const { energyJ = null, peakVramMiB = null } = gpu && !gpu.shared ? gpu : {};
    const result = { task, accepted: Number(outcome === 'accepted'), counted: 1, agentMs, energyJ, peakVramMiB };
    const before = results.get(task);
    results.set(task, before ? addUp(before, result) : result);
  }
  return results;
}

/** A regrade changes a task's tests for this run alone, so earlier runs no longer speak for it. */
export function storedResults({ regrades = [] }: Results, stored: StoredSetup | undefined): TaskResult[] {
  const regraded = new Set(regrades.flatMap(({ tasks }) => tasks.map(({ id }) => id)));
  return stored?.results.filter(({ task }) => !regraded.has(task)) ?? [];
}

interface Layout extends Pick<RaceEvidence, 'units'> {
  /** By name, with each one's trials by task. */
  setups: (Setup & { name: string; planned: Map<string, PlannedTrial[]> })[];
}

/** A race looks at its evidence after every round, and this part of it never changes. */
const layouts = new WeakMap<RunRecord, Layout>();

function layOut(run: RunRecord): Layout {
  const { earlier = [], seed = 0 } = run.race ?? {};
  const held = new Set(run.tasks.map(({ id }) => id));
  const plan = shareOf(run.plan, run.shard).filter(({ task }) => held.has(task));
  const planned = groupBy(plan, setupName);
  const setups = [...new Map([...plan, ...earlier].map((one) => [setupName(one), one]))].map(([name, one]) => ({
    ...setupOf(one),
    name,
    planned: groupBy(planned.get(name) ?? [], ({ task }) => task),
  }));
  const units = [...groupBy([...new Set(plan.map(({ task }) => task))].sort(), unitKeys(run.tasks))];
  return {
    // The order of a plan's first repetition, so a night that was cut short is taken up where it ended.
    units: shuffled(units, `${seed}:1`, ([key]) => key).map(([key, tasks]) => ({ key, tasks })),
    setups: setups.sort((a, b) => (a.name < b.name ? -1 : 1)),
  };
}

function layoutOf(run: RunRecord): Layout {
  const layout = layouts.get(run) ?? layOut(run);
  layouts.set(run, layout);
  return layout;
}

export const unitsOf = (run: RunRecord): Unit[] => layoutOf(run).units;

export function evidenceOf(bundle: Results): RaceEvidence {
  const { run, trials, damaged } = bundle;
  const layout = layoutOf(run);
  const retries = typeof run.config.retries === 'number' ? run.config.retries : 0;
  const hasEnded = (trial: TrialRecord): boolean =>
    trial.outcome !== 'interrupted' && !(isRetried(trial) && trial.attempt <= retries);
  const ended = new Set([...trials.filter(hasEnded).map(({ id }) => id), ...(damaged?.keys() ?? [])]);
  const recorded = groupBy(trials, setupName);
  const entrants = layout.setups.map((setup): Entrant => {
    const earlier = storedResults(
      bundle,
      run.race?.earlier.find((one) => setupName(one) === setup.name),
    );
    const stored = resultsOf([], earlier);
    const isOpen = ({ id, task, repetition }: PlannedTrial): boolean =>
      repetition > (stored.get(task)?.counted ?? 0) && !ended.has(id);
    return { ...setup, stored, isOpen, results: resultsOf(recorded.get(setup.name) ?? [], earlier) };
  });
  return { units: layout.units, entrants };
}

/** `reference` and `noop` check tasks. They are compared only where fewer than two other setups are. */
export function contestOf(bundle: Results): RaceEvidence {
  const [{ units, entrants }, controls] = [evidenceOf(bundle), controlAgentsOf(bundle.run)];
  const rivals = entrants.filter(({ agent }) => !controls.has(agent));
  return { units, entrants: rivals.length >= 2 ? rivals : entrants };
}

type Judged = Pick<Entrant, 'results'>;

/** A's rate minus B's, over the unit's tasks that both were judged on. Null if there is none. */
export function differenceOn({ tasks }: Unit, a: Judged, b: Judged): number | null {
  let [total, shared] = [0, 0];
  for (const task of tasks) {
    const [ofA, ofB] = [a.results.get(task), b.results.get(task)];
    if (ofA === undefined || ofB === undefined) continue;
    total += rateOf(ofA) - rateOf(ofB);
    shared++;
  }
  return shared === 0 ? null : total / shared;
}

export const differencesOn = (units: readonly Unit[], a: Judged, b: Judged): number[] =>
  units.map((unit) => differenceOn(unit, a, b)).filter((difference) => difference !== null);

/** Whether earlier runs have a result of every entrant on every task of the unit. */
export const isStored = ({ tasks }: Unit, entrants: readonly Entrant[]): boolean =>
  entrants.every(({ stored }) => tasks.every((task) => stored.has(task)));

export function openOn({ tasks }: Unit, entrants: readonly Entrant[]): PlannedTrial[] {
  const open: PlannedTrial[] = [];
  for (const task of tasks)
    for (const entrant of entrants)
      for (const trial of entrant.planned.get(task) ?? []) if (entrant.isOpen(trial)) open.push(trial);
  return open;
}

/** Best first, by how each did against the others on the tasks that they share. */
export function ranked(entrants: readonly Entrant[], units: readonly Unit[]): Entrant[] {
  const leads = entrants.map((a) => ({ a, lead: sum(entrants.map((b) => sum(differencesOn(units, a, b)))) }));
  return leads.sort((x, y) => Math.round((y.lead - x.lead) * 1e6)).map(({ a }) => a);
}
