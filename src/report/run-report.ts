// Everything that a report says, gathered once. Each format only lays it out.
import { existsSync } from 'node:fs';
import { shareOf } from '../batch/plan.js';
import { type SetupSummary, summarize } from '../batch/summary.js';
import { SCHEMA_VERSION, trialDir } from '../bundle/layout.js';
import { isCounted, isExcluded } from '../bundle/outcome.js';
import { type Bundle, readBoundaries, readDetails } from '../bundle/reader.js';
import type { PlannedTrial, RunRecord } from '../bundle/run-schema.js';
import type { TrialRecord } from '../bundle/trial-schema.js';
import { InputError } from '../common/errors.js';
import { destinationsOf } from './destinations.js';

export interface ReportedTrial extends PlannedTrial, Partial<Omit<TrialRecord, keyof PlannedTrial>> {
  /** An unfinished trial may have no record, and then has only the fields of the plan. */
  status: 'counted' | 'excluded' | 'unfinished';
  reason: string;
}

type RunFacts = Pick<RunRecord, 'createdAt' | 'shard' | 'host' | 'gpus' | 'engine' | 'agents' | 'models' | 'warnings'>;

export interface RunReport extends RunFacts {
  schemaVersion: number;
  runId: string;
  /** In the probe before the run, or in any trial. */
  notEnforced: string[];
  /** Every host that received content. */
  sentTo: string[];
  /** Those with no reference fix. */
  uncheckedTasks: string[];
  scriptedModels: string[];
  setups: SetupSummary[];
  /** Every planned one, by id. */
  trials: ReportedTrial[];
}

export interface ReportFormat {
  /** The first is its name. Each is also a file extension. */
  names: [string, ...string[]];
  render(report: RunReport): string;
}

const byId = new Intl.Collator('en', { numeric: true });

/** A report stands on run.json and trial.json. The other files may be damaged, or left out of an export. */
function ifReadable<T>(read: () => T | null): T | null {
  try {
    return read();
  } catch (error) {
    if (error instanceof InputError) return null;
    throw error;
  }
}

function reportTrials({ run, runDir, trials, damaged }: Bundle): ReportedTrial[] {
  const records = new Map(trials.map(({ dir, ...record }) => [record.id, { dir, record }]));
  const plan = shareOf(run.plan, run.shard).sort((a, b) => byId.compare(a.id, b.id));
  return plan.map((planned) => {
    const stored = records.get(planned.id);
    if (stored === undefined) {
      const state = existsSync(trialDir(runDir, planned.id)) ? 'it started, and left no record' : 'it never started';
      return { ...planned, status: 'unfinished', reason: damaged.has(planned.id) ? 'its record is damaged' : state };
    }
    const { outcome } = stored.record;
    const status = isCounted(outcome) ? 'counted' : isExcluded(outcome) ? 'excluded' : 'unfinished';
    return { ...stored.record, status, reason: ifReadable(() => readDetails(stored.dir))?.reason ?? '' };
  });
}

export function buildReport(bundle: Bundle): RunReport {
  const { run, trials } = bundle;
  const { createdAt, shard, host, gpus, engine, agents, warnings } = run;
  const models = run.models.map((model) => ({
    ...model,
    server: trials.find((trial) => trial.model === model.key && trial.server)?.server ?? model.server,
  }));
  const probes = [run.boundaries, ...trials.flatMap(({ dir }) => ifReadable(() => readBoundaries(dir)) ?? [])];
  const gaps = probes.flatMap(({ checks }) => checks.filter(({ enforced }) => !enforced).map(({ name }) => name));
  return {
    ...{ schemaVersion: SCHEMA_VERSION, runId: run.id, createdAt, shard, host, gpus, engine, agents, models, warnings },
    notEnforced: [...new Set(gaps)].sort(),
    sentTo: destinationsOf(bundle),
    uncheckedTasks: run.tasks.filter(({ checked }) => !checked).map(({ id }) => id),
    scriptedModels: models.filter(({ server }) => server?.kind === 'scripted').map(({ key }) => key),
    setups: summarize(bundle).setups,
    trials: reportTrials(bundle),
  };
}
