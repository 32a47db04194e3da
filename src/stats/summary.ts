import path from 'node:path';
import { type Decision, decisionOn, standingDecisions } from '../bundle/decisions.js';
import { RUN_FILES, SCHEMA_VERSION } from '../bundle/layout.js';
import { isCounted, isExcluded, isUncertain } from '../bundle/outcome.js';
import type { Bundle } from '../bundle/reader.js';
import type { PlannedTrial } from '../bundle/run-schema.js';
import type { TrialRecord } from '../bundle/trial-schema.js';
import { toJson, writeAtomically } from '../bundle/writer.js';
import { shareOf } from '../bundle/shards.js';
import { type Interval, type PassRates, acceptanceInterval, groupBy, passRates, tallyByTask } from './statistics.js';
import { sum } from '../common/numbers.js';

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
  /** Those with a counted trial. */
  tasks: number;
  acceptance: number | null;
  /** 95%, with the task as the unit. */
  acceptanceInterval: Interval | null;
  /** With each excluded trial counted as a failure. */
  acceptanceWithExcluded: number | null;
  /** Present if some counted failures may not be the agent's fault: how many, and the rate without them. */
  uncertain?: { trials: number; acceptance: number | null };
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
  /** Best first: by acceptance, then by score. */
  setups: SetupSummary[];
}

export const setupName = ({ agent, model }: Pick<PlannedTrial, 'agent' | 'model'>): string =>
  model === null ? agent : `${agent}/${model}`;

const ratio = (amount: number, count: number): number | null => (count === 0 ? null : amount / count);

/** Best first: by acceptance, then by score. Trials with no score come last. */
export function rankTrials<T extends TrialRecord>(trials: readonly T[]): T[] {
  const rank = ({ outcome, score }: T): number => (outcome === 'accepted' ? 1000 : 0) + (score?.total ?? -1);
  return trials.toSorted((a, b) => rank(b) - rank(a) || a.id.localeCompare(b.id, 'en', { numeric: true }));
}

function summarizeSetup({ agent, model }: PlannedTrial, planned: number, trials: readonly TrialRecord[]): SetupSummary {
  // A conversation is neither accepted nor rejected, so it is in no rate.
  const answered = trials.filter(({ outcome }) => outcome === 'answered').length;
  const counted = trials.filter(({ outcome }) => isCounted(outcome) && outcome !== 'answered');
  const accepted = counted.filter(({ outcome }) => outcome === 'accepted').length;
  const excluded = trials.filter(({ outcome }) => isExcluded(outcome)).length;
  const uncertain = counted.filter(isUncertain).length;
  const agentMs = sum(counted.map((trial) => trial.agentMs));
  const energies = counted.flatMap(({ gpu }) => gpu?.energyJ ?? []);
  const peaks = counted.flatMap(({ gpu }) => gpu?.peakVramMiB ?? []);
  const byTask = tallyByTask(counted);
  const tallies = [...byTask.values()];
  const flaky = [...byTask].filter(([, tally]) => tally.accepted > 0 && tally.accepted < tally.counted);
  return {
    agent,
    model,
    planned,
    accepted,
    excluded,
    counted: counted.length,
    unfinished: planned - counted.length - answered - excluded,
    tasks: tallies.length,
    acceptance: ratio(accepted, counted.length),
    acceptanceInterval: acceptanceInterval(tallies),
    acceptanceWithExcluded: ratio(accepted, counted.length + excluded),
    ...(uncertain > 0 && { uncertain: { trials: uncertain, acceptance: ratio(accepted, counted.length - uncertain) } }),
    passRates: passRates(tallies),
    flakyTasks: flaky.map(([task]) => task).sort(),
    meanScore: ratio(sum(counted.map(({ score }) => score?.total ?? 0)), counted.length),
    meanAgentMs: ratio(agentMs, counted.length),
    msPerAccepted: ratio(agentMs, accepted),
    energyJPerAccepted: energies.length === counted.length ? ratio(sum(energies), accepted) : null,
    peakVramMiB: peaks.length === 0 ? null : peaks.reduce((most, peak) => Math.max(most, peak)),
    gpuShared: counted.some(({ gpu }) => gpu?.shared),
  };
}

function afterDecisions(trials: readonly TrialRecord[], standing: Map<string | null, Decision>): AfterDecisions {
  const counted = trials.flatMap((trial): TrialRecord[] => {
    const decision = decisionOn(trial, standing)?.decision;
    if (decision === undefined) return isCounted(trial.outcome) ? [trial] : [];
    return decision === 'exclude' ? [] : [{ ...trial, outcome: decision === 'accept' ? 'accepted' : 'rejected' }];
  });
  const accepted = counted.filter(({ outcome }) => outcome === 'accepted').length;
  return {
    decided: trials.filter((trial) => decisionOn(trial, standing)).length,
    counted: counted.length,
    accepted,
    acceptance: ratio(accepted, counted.length),
    acceptanceInterval: acceptanceInterval([...tallyByTask(counted).values()]),
  };
}

export function summarize({ run, trials, decisions = [] }: Pick<Bundle, 'run' | 'trials' | 'decisions'>): Summary {
  const plan = shareOf(run.plan, run.shard);
  const planned = groupBy(plan, setupName);
  const recorded = groupBy(trials, setupName);
  const standing = standingDecisions(decisions);
  const isDecided = trials.some((trial) => decisionOn(trial, standing));
  const setups = [...new Map(plan.map((trial) => [setupName(trial), trial]))].map(([name, first]): SetupSummary => {
    const own = recorded.get(name) ?? [];
    const measured = summarizeSetup(first, planned.get(name)?.length ?? 0, own);
    return isDecided ? { ...measured, afterDecisions: afterDecisions(own, standing) } : measured;
  });
  const byName = (a: SetupSummary, b: SetupSummary): number => setupName(a).localeCompare(setupName(b), 'en');
  setups.sort(
    (a, b) => (b.acceptance ?? -1) - (a.acceptance ?? -1) || (b.meanScore ?? -1) - (a.meanScore ?? -1) || byName(a, b),
  );
  return { schemaVersion: SCHEMA_VERSION, runId: run.id, setups };
}

export function writeSummary(bundle: Bundle): Promise<void> {
  return writeAtomically(path.join(bundle.runDir, RUN_FILES.summary), toJson(summarize(bundle)));
}
