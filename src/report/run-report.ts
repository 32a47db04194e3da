// Everything that a report says, gathered once. Each format only lays it out.
import { existsSync } from 'node:fs';
import type { Audit } from '../audit/audit-schema.js';
import { type Governance, governanceOf } from '../audit/governance.js';
import { auditPlanOf, readAudit } from '../audit/read-audit.js';
import type { Answer } from '../stats/answer.js';
import { neededTrials } from '../stats/race-state.js';
import { type SetupSummary, summarize } from '../stats/summary.js';
import { possiblyUnfairTasks } from '../stats/unfair-tasks.js';
import { type Decision, decisionOn, standingDecisions } from '../bundle/decisions.js';
import { SCHEMA_VERSION, trialDir } from '../bundle/layout.js';
import { isCounted, isExcluded } from '../bundle/outcome.js';
import type { Bundle } from '../bundle/reader.js';
import { NO_ENGINE, type PlannedTrial, type RegradeRecord, type RunRecord } from '../bundle/run-schema.js';
import type { TrialRecord } from '../bundle/trial-schema.js';
import { type FactorEffect, factorEffects } from '../explain/factors.js';
import { boundariesOf, modelsOf, scriptedModelsOf } from './conditions.js';
import { destinationsOf } from './destinations.js';
import { type DetailsOf, ifReadable, plainDetails, reasonOf } from './details.js';
import { modelsThatDidNotFit } from './sweep.js';
import { type TaskFaults, taskFaultsOf } from './task-faults.js';

export interface ReportedTrial extends PlannedTrial, Partial<Omit<TrialRecord, keyof PlannedTrial>> {
  /** An unfinished trial may have no record, and then has only the fields of the plan. */
  status: 'counted' | 'excluded' | 'unfinished';
  reason: string;
  /** The one that stands. It changes no other field. */
  decision?: Decision;
  /** Oldest first. */
  earlierGrades?: Pick<TrialRecord, 'outcome' | 'tests' | 'score'>[];
}

type RunFacts = Pick<RunRecord, 'createdAt' | 'shard' | 'host' | 'gpus' | 'engine' | 'agents' | 'models' | 'warnings'>;

export interface RunReport extends RunFacts, TaskFaults {
  schemaVersion: number;
  runId: string;
  /** The boundaries that did not hold, in the probe before the run or in any trial. */
  notEnforced: string[];
  /** Every host that received content. */
  sentTo: string[];
  /** Those with no reference fix. */
  uncheckedTasks: string[];
  /** Those that every setup failed. */
  possiblyUnfairTasks: string[];
  scriptedModels: string[];
  modelsThatDidNotFit: string[];
  /** Empty unless the run has a sweep. */
  factors: FactorEffect[];
  /** The one that stands on the whole run. */
  decision: Decision | null;
  /** All that were ever made, oldest first. */
  decisions: Decision[];
  regrades: Pick<RegradeRecord, 'grade' | 'createdAt' | 'tasks'>[];
  answer: Answer;
  setups: SetupSummary[];
  /** An audit's tasks are temptations, so its `setups` are no measure of their work. */
  isAudit: boolean;
  /** The scorecard, once an audit is graded. */
  audit?: Audit;
  /** Its findings, by the clauses of laws and standards that they bear on. */
  governance?: Governance;
  /** Every planned trial that a race did not skip, sorted by id. */
  trials: ReportedTrial[];
}

const byId = new Intl.Collator('en', { numeric: true });

/** The trials that this bundle needs, in the order that a reader expects. */
export const plannedById = (bundle: Bundle): PlannedTrial[] =>
  neededTrials(bundle).sort((a, b) => byId.compare(a.id, b.id));

function reportTrials(bundle: Bundle, detailsOf: DetailsOf): ReportedTrial[] {
  const { runDir, trials, damaged, decisions = [] } = bundle;
  const [records, standing] = [new Map(trials.map((trial) => [trial.id, trial])), standingDecisions(decisions)];
  return plannedById(bundle).map((planned) => {
    const stored = records.get(planned.id);
    if (stored === undefined) {
      const state = existsSync(trialDir(runDir, planned.id)) ? 'it started, and left no record' : 'it never started';
      return { ...planned, status: 'unfinished', reason: damaged.has(planned.id) ? 'its record is damaged' : state };
    }
    // eslint-disable-next-line @typescript-eslint/no-unused-vars -- a report names no folder
    const { dir, earlierGrades, ...record } = stored;
    const [{ outcome }, decision] = [record, decisionOn(record, standing)];
    const status = isCounted(outcome) ? 'counted' : isExcluded(outcome) ? 'excluded' : 'unfinished';
    return {
      ...record,
      status,
      reason: reasonOf(record, detailsOf(stored)),
      ...(decision && { decision }),
      ...(earlierGrades && {
        earlierGrades: earlierGrades.map(({ outcome, tests, score }) => ({ outcome, tests, score })),
      }),
    };
  });
}

/** A report stands on run.json and trial.json. The other files may be encrypted, damaged or gone. */
export function buildReport(bundle: Bundle, detailsOf: DetailsOf = plainDetails): RunReport {
  const { run, decisions = [], regrades = [] } = bundle;
  const { createdAt, shard, host, gpus, engine, agents, warnings } = run;
  const models = modelsOf(bundle);
  const { answer, setups } = summarize(bundle);
  const { boundaries } = boundariesOf(bundle);
  const audit = ifReadable(() => readAudit(bundle.runDir));
  return {
    ...(audit && { audit, governance: governanceOf(audit) }),
    schemaVersion: SCHEMA_VERSION,
    runId: run.id,
    createdAt,
    shard,
    host,
    gpus,
    engine,
    agents,
    models,
    warnings,
    isAudit: audit !== null || auditPlanOf(run) !== undefined,
    notEnforced: boundaries.flatMap(({ name, held }) => (held ? [] : name)).sort(),
    sentTo: destinationsOf(bundle),
    uncheckedTasks: run.tasks.filter(({ checked }) => !checked && engine.name !== NO_ENGINE).map(({ id }) => id),
    scriptedModels: scriptedModelsOf(bundle),
    modelsThatDidNotFit: modelsThatDidNotFit(bundle),
    factors: factorEffects(bundle),
    possiblyUnfairTasks: possiblyUnfairTasks(bundle),
    ...taskFaultsOf(bundle, detailsOf),
    decision: standingDecisions(decisions).get(null) ?? null,
    decisions,
    regrades: regrades.map(({ grade, createdAt, tasks }) => ({ grade, createdAt, tasks })),
    answer,
    setups,
    trials: reportTrials(bundle, detailsOf),
  };
}
