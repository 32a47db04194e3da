// What a run was run with, where its trials know more than its run.json.
import { groupBy } from '../stats/statistics.js';
import { type Bundle, readBoundaries } from '../bundle/reader.js';
import type { RunRecord } from '../bundle/run-schema.js';
import { ifReadable } from './details.js';

/** A server that started late in the run is described only by its trials. */
export function modelsOf({ run, trials }: Bundle): RunRecord['models'] {
  return run.models.map((model) => ({
    ...model,
    server: trials.find((trial) => trial.model === model.key && trial.server)?.server ?? model.server,
  }));
}

/** The keys of the models that were scripted, before the run or in any trial. */
export function scriptedModelsOf({ run, trials }: Bundle): string[] {
  const servers = [...run.models, ...trials.map(({ model, server }) => ({ key: model, server }))];
  return [...new Set(servers.flatMap(({ key, server }) => (key && server?.kind === 'scripted' ? key : [])))];
}

export interface ProbedBoundaries {
  /** `held` means in the probe before the run, and in that of every trial that has one. */
  boundaries: { name: string; held: boolean }[];
  trialsWithoutProbe: number;
}

export function boundariesOf({ run, trials }: Bundle): ProbedBoundaries {
  const probes = trials.map(({ dir }) => ifReadable(() => readBoundaries(dir))?.checks ?? []);
  const byName = groupBy([...run.boundaries.checks, ...probes.flat()], ({ name }) => name);
  return {
    boundaries: [...byName].map(([name, checks]) => ({ name, held: checks.every(({ enforced }) => enforced) })),
    trialsWithoutProbe: probes.filter((checks) => checks.length === 0).length,
  };
}
