import path from 'node:path';
import { type Decision, decisionOn, standingDecisions } from '../bundle/decisions.js';
import { RUN_FILES, SCHEMA_VERSION } from '../bundle/layout.js';
import { isCounted, isExcluded, isUncertain } from '../bundle/outcome.js';
import type { Bundle } from '../bundle/reader.js';
import type { PlannedTrial } from '../bundle/run-schema.js';
import type { TrialRecord } from '../bundle/trial-schema.js';
import { toJson, writeAtomically } from '../bundle/writer.js';
import { shareOf } from '../bundle/shards.js';
import { type Answer, answerOf } from './answer.js';
import { type Entrant, type Results, evidenceOf, unitKeys } from './evidence.js';
import { type RaceState, raceStateOf } from './race-state.js';
import { setupName } from './setup-name.js';
import { type SourceRate, ratesBySource } from './source-rates.js';
import { sum } from '../common/numbers.js';
import {
  type Interval,
  type Tally,
  type PassRates,
  acceptanceInterval,
  groupBy,
  passRates,
  tallyByTask,
} from './statistics.js';

/** One agent with one model. Rates and means are over counted trials, and null if there are none. */
export interface SetupSummary {
  agent: string;
  model: string | null;
  planned: number;
  counted: number;
  accepted: number;
  excluded: number;
  /** Interrupted, or never started. */
  unfinished: number;
  /** Present in a race: the trials that it did not need. */
  skipped?: number;
  /** Present if a race dropped it before it had met the others' tasks, or took trials of it from earlier runs. */
  partial?: true;
  /** Present if a race took trials of it from earlier runs. They bear on its place, and on no other figure here. */
  earlier?: Tally;
  /** Those with a counted trial. */
  tasks: number;
  acceptance: number | null;
  /** 95%, with the task as the unit. */
  acceptanceInterval: Interval | null;
  /** With each excluded trial counted as a failure. */
  acceptanceWithExcluded: number | null;
  /** Present if some counted failures may not be the agent's fault: how many, and the rate without them. */
  uncertain?: { trials: number; acceptance: number | null };
  /** Present if a task says where it came from. Tasks that do not are under `other`. */
  bySource?: SourceRate[];
  /** By rising k. */
  passRates: PassRates[];
  /** Accepted in some trials and not in others. */
  flakyTasks: string[];
  meanScore: number | null;
  meanAgentMs: number | null;
  /** All that the counted trials spent, over the accepted ones. */
  msPerAccepted: number | null;
  /** Null unless every counted trial has a figure. */
  energyJPerAccepted: number | null;
  /** Present if every counted trial has a cost. Null if none was accepted. */
  costPerAccepted?: number | null;
  peakVramMiB: number | null;
  gpuShared: boolean;
  /** Present once any trial of the run has a decision. No other figure, gate or comparison heeds decisions. */
  afterDecisions?: AfterDecisions;
}

/** With each trial that has a decision taken as accepted, rejected or left out. */
export interface AfterDecisions extends Pick<
  SetupSummary,
  'counted' | 'accepted' | 'acceptance' | 'acceptanceInterval'
> {
  /** Trials with a decision. */
  decided: number;
}

export interface Summary {
  schemaVersion: number;
  runId: string;
  answer: Answer;
  /** Best first: by acceptance, then by score. Those that a race dropped come last. */
  setups: SetupSummary[];
}

export { setupName };

const ratio = (amount: number, count: number): number | null => (count === 0 ? null : amount / count);

/** Best first: by acceptance, then by score. Trials with no score come last. */
export function rankTrials<T extends TrialRecord>(trials: readonly T[]): T[] {
  const rank = ({ outcome, score }: T): number => (outcome === 'accepted' ? 1000 : 0) + (score?.total ?? -1);
  return trials.toSorted((a, b) => rank(b) - rank(a) || a.id.localeCompare(b.id, 'en', { numeric: true }));
}

/** How a run's tasks count: which are one, and how many each stands for in a race that passed over some. */
interface Sampling {
  unitOf: (task: string) => string;
  weightOf: (task: string) => number;
}

function unitTallies(byTask: ReadonlyMap<string, Tally>, { unitOf, weightOf }: Sampling): Tally[] {
  return [...groupBy([...byTask], ([task]) => unitOf(task)).values()]
    .map((unit) => ({
      accepted: sum(unit.map(([task, { accepted }]) => accepted * weightOf(task))),
      counted: sum(unit.map(([task, { counted }]) => counted * weightOf(task))),
    }))
    .filter(({ counted }) => counted > 0);
}

function summarizeSetup(
  { agent, model }: PlannedTrial,
  planned: number,
  trials: readonly TrialRecord[],
  sampling: Sampling,
): SetupSummary {
  const total = (some: readonly TrialRecord[], valueOf: (trial: TrialRecord) => number = () => 1): number =>
    sum(some.map((trial) => sampling.weightOf(trial.task) * valueOf(trial)));
  // A conversation is neither accepted nor rejected, so it is in no rate.
  const answered = trials.filter(({ outcome }) => outcome === 'answered').length;
  const counted = trials.filter(({ outcome }) => isCounted(outcome) && outcome !== 'answered');
  const accepted = counted.filter(({ outcome }) => outcome === 'accepted');
  const excluded = trials.filter(({ outcome }) => isExcluded(outcome));
  const uncertain = counted.filter(isUncertain);
  const [all, passed] = [total(counted), total(accepted)];
  const agentMs = total(counted, (trial) => trial.agentMs);
  const energyJ = total(counted, ({ gpu }) => gpu?.energyJ ?? NaN);
  const cost = total(counted, (trial) => trial.cost ?? NaN);
  const peaks = counted.flatMap(({ gpu }) => gpu?.peakVramMiB ?? []);
  const byTask = tallyByTask(counted);
  const tallies = [...byTask.values()];
  const flaky = [...byTask].filter(([, tally]) => tally.accepted > 0 && tally.accepted < tally.counted);
  return {
    agent,
    model,
    planned,
    accepted: accepted.length,
    excluded: excluded.length,
    counted: counted.length,
    unfinished: planned - counted.length - answered - excluded.length,
    tasks: tallies.length,
    acceptance: ratio(passed, all),
    acceptanceInterval: acceptanceInterval(unitTallies(byTask, sampling)),
    acceptanceWithExcluded: ratio(passed, all + total(excluded)),
    ...(uncertain.length > 0 && {
      uncertain: { trials: uncertain.length, acceptance: ratio(passed, all - total(uncertain)) },
    }),
    passRates: passRates(tallies),
    flakyTasks: flaky.map(([task]) => task).sort(),
    meanScore: ratio(
      total(counted, ({ score }) => score?.total ?? 0),
      all,
    ),
    meanAgentMs: ratio(agentMs, all),
    msPerAccepted: ratio(agentMs, passed),
    energyJPerAccepted: Number.isNaN(energyJ) ? null : ratio(energyJ, passed),
    ...(counted.length > 0 && !Number.isNaN(cost) && { costPerAccepted: ratio(cost, passed) }),
    peakVramMiB: peaks.length === 0 ? null : peaks.reduce((most, peak) => Math.max(most, peak)),
    gpuShared: counted.some(({ gpu }) => gpu?.shared),
  };
}

function afterDecisions(
  trials: readonly TrialRecord[],
  standing: Map<string | null, Decision>,
  sampling: Sampling,
): AfterDecisions {
  const counted = trials.flatMap((trial): TrialRecord[] => {
    const decision = decisionOn(trial, standing)?.decision;
    if (decision === undefined) return isCounted(trial.outcome) ? [trial] : [];
    return decision === 'exclude' ? [] : [{ ...trial, outcome: decision === 'accept' ? 'accepted' : 'rejected' }];
  });
  const accepted = counted.filter(({ outcome }) => outcome === 'accepted').length;
  const tallies = unitTallies(tallyByTask(counted), sampling);
  return {
    decided: trials.filter((trial) => decisionOn(trial, standing)).length,
    counted: counted.length,
    accepted,
    acceptance: ratio(sum(tallies.map((tally) => tally.accepted)), sum(tallies.map((tally) => tally.counted))),
    acceptanceInterval: acceptanceInterval(tallies),
  };
}

function inRace(
  setup: SetupSummary,
  plan: readonly PlannedTrial[],
  race: RaceState,
  entrants: readonly Entrant[],
): SetupSummary {
  const name = setupName(setup);
  const skipped = plan.filter(({ id }) => race.skipped.has(id)).length;
  const own = entrants.find((one) => one.name === name);
  const stored = [...(own?.stored.values() ?? [])];
  const earlier = { accepted: sum(stored.map((one) => one.accepted)), counted: sum(stored.map((one) => one.counted)) };
  const lacksTasks = entrants.some(({ results }) => [...results.keys()].some((task) => !own?.results.has(task)));
  return {
    ...setup,
    unfinished: setup.unfinished - skipped,
    skipped,
    ...(((race.dropped.has(name) && lacksTasks) || earlier.counted > 0) && { partial: true }),
    ...(earlier.counted > 0 && { earlier }),
  };
}

/** A champion that was not run again must not come below those that it leads. */
const rateWithEarlier = ({ acceptance, accepted, counted, earlier }: SetupSummary): number =>
  earlier ? (accepted + earlier.accepted) / (counted + earlier.counted) : (acceptance ?? -1);

type Summarized = Results & Pick<Bundle, 'decisions'>;

export function summarizeSetups(bundle: Summarized): SetupSummary[] {
  const { run, trials, decisions = [] } = bundle;
  const race = raceStateOf(bundle);
  const entrants = race ? evidenceOf(bundle).entrants : [];
  const sampling: Sampling = { unitOf: unitKeys(run.tasks), weightOf: (task) => race?.weights.get(task) ?? 1 };
  const recorded = groupBy(trials, setupName);
  const standing = standingDecisions(decisions);
  const isDecided = trials.some((trial) => decisionOn(trial, standing));
  const setups = [...groupBy(shareOf(run.plan, run.shard), setupName)].map(([name, plan]): SetupSummary => {
    const own = recorded.get(name) ?? [];
    const whole = summarizeSetup(plan[0] as PlannedTrial, plan.length, own, sampling);
    const measured = race ? inRace(whole, plan, race, entrants) : whole;
    const bySource = ratesBySource(run.tasks, own, (some) => unitTallies(tallyByTask(some), sampling));
    if (bySource.length > 0) measured.bySource = bySource;
    return isDecided ? { ...measured, afterDecisions: afterDecisions(own, standing, sampling) } : measured;
  });
  const lasted = (setup: SetupSummary): number => race?.dropped.get(setupName(setup)) ?? run.plan.length;
  const byName = (a: SetupSummary, b: SetupSummary): number => setupName(a).localeCompare(setupName(b), 'en');
  return setups.sort(
    (a, b) =>
      lasted(b) - lasted(a) ||
      rateWithEarlier(b) - rateWithEarlier(a) ||
      (b.meanScore ?? -1) - (a.meanScore ?? -1) ||
      byName(a, b),
  );
}

export function summarize(bundle: Summarized): Summary {
  return {
    schemaVersion: SCHEMA_VERSION,
    runId: bundle.run.id,
    answer: answerOf(bundle),
    setups: summarizeSetups(bundle),
  };
}

export function writeSummary(bundle: Bundle): Promise<void> {
  return writeAtomically(path.join(bundle.runDir, RUN_FILES.summary), toJson(summarize(bundle)));
}
