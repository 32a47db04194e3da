// A run on Slurm: one bundle in a shared folder, and an array of jobs that take its trials.
import path from 'node:path';
import { RUN_FILES } from '../../bundle/layout.js';
import { readBundle } from '../../bundle/reader.js';
import { newRunId } from '../../bundle/run-folder.js';
import { assertOwnRun } from '../../bundle/sharing/documents.js';
import { makePrivateDir, writeAtomically } from '../../bundle/writer.js';
import { HostError, messageOf } from '../../common/errors.js';
import { shellLine } from '../../common/shell.js';
import { plural } from '../../common/text.js';
import { readApiKey } from '../../models/endpoint.js';
import { isOnLoopback } from '../clearance.js';
import { SILENT } from '../observer.js';
import { lastAttempts, pendingTrials } from '../pending.js';
import { unitOf } from '../../bundle/shards.js';
import { neededTrials } from '../../stats/race-state.js';
import { type Planned, type ResumeOptions, type StartOptions, startRun } from '../run.js';
import { type RunResult, finishRun } from '../session.js';
import { OWN_COMMAND } from '../../common/package.js';
import { requestedEngine, shownConfig } from '../stored-inputs.js';
import { type JobResources, assertSubmittable, namesMemory, submitArray } from './client.js';
import { ArrayWatch } from './watch.js';

const DEFAULT_JOBS = 2;

export interface SlurmOptions extends JobResources {
  /** The size of the array. */
  jobs?: number | undefined;
}

function jobScript(runDir: string, jobs: number, options: ResumeOptions): string {
  const { sandbox, until, retryExcluded, identity, config } = options;
  const words = [
    ...[...OWN_COMMAND, 'slurm-job', runDir],
    ...(sandbox === undefined ? [] : ['--sandbox', sandbox]),
    ...(until === undefined ? [] : ['--stop-at', String(until.getTime())]),
    ...(identity === undefined ? [] : ['--identity', path.resolve(identity)]),
    ...(config === undefined ? [] : ['--config', path.resolve(config)]),
    ...(retryExcluded ? ['--retry-excluded'] : []),
  ];
  return `#!/bin/sh\nexec ${shellLine(words)} --shard "$SLURM_ARRAY_TASK_ID/${jobs}"\n`;
}

/** Slurm appends to these, and would make them readable by all. Returns the stem of their names. */
async function makeLogs(runDir: string, jobs: number): Promise<string> {
  const stem = path.join(runDir, RUN_FILES.slurm, newRunId());
  makePrivateDir(path.dirname(stem));
  for (let index = 1; index <= jobs; index++) await writeAtomically(`${stem}-${index}.log`, '');
  return stem;
}

/** What can be known on the login node, before hours in the queue. */
export async function checkForSlurm({ config, plan }: Planned, options: SlurmOptions & StartOptions): Promise<void> {
  await assertSubmittable(options, config.runs);
  if (options.shareNodes && !namesMemory(options))
    options.observer?.onWarning(
      "Jobs that share nodes get the site's default memory, which may be too little. Give --mem.",
    );
  for (const [key, model] of Object.entries(config.models)) {
    if (!plan.some((trial) => trial.model === key)) continue;
    readApiKey(key, model, process.env);
    if (model.serve === undefined && isOnLoopback(model.url))
      options.observer?.onWarning(`The model "${key}" has no "serve", so each node must already serve ${model.url}.`);
  }
}

export async function startOnSlurm(planned: Planned, options: StartOptions & SlurmOptions): Promise<RunResult> {
  await checkForSlurm(planned, options);
  const { runDir } = await startRun(planned, { ...options, bundleOnly: true });
  return resumeOnSlurm(runDir, options);
}

/** Submits what a bundle still lacks, and waits for it. An abort cancels the jobs. */
export async function resumeOnSlurm(runDir: string, options: ResumeOptions & SlurmOptions): Promise<RunResult> {
  assertOwnRun(runDir);
  const { observer = SILENT, signal, until, retryExcluded = false } = options;
  const bundle = readBundle(runDir);
  const { run } = bundle;
  const isRace = run.race !== undefined;
  const lastAttemptOf = lastAttempts(bundle, shownConfig(bundle).retries, retryExcluded);
  const pending = pendingTrials(bundle, lastAttemptOf);
  if (pending.length === 0 || signal?.aborted) return finishRun(runDir);

  // The config's engine, not the login node's: with `auto`, each node takes what it has.
  const sandbox = options.sandbox ?? requestedEngine(bundle);
  await assertSubmittable(options, runDir);
  const jobs = Math.min(options.jobs ?? DEFAULT_JOBS, new Set(pending.map(unitOf)).size);
  const script = jobScript(runDir, jobs, { ...options, sandbox });
  const logStem = await makeLogs(runDir, jobs);
  const array = await submitArray({ ...options, name: `trialbox-${run.id}`, script, jobs, logStem }).catch(
    (error: unknown) => {
      throw new HostError(messageOf(error), `Then go on with: trialbox resume ${run.id} --slurm`);
    },
  );
  observer.onStart({ runDir, total: neededTrials(bundle).length, pending: pending.length, isRace });
  observer.onStatus(`Submitted ${plural(jobs, 'job')} as ${array.id}. Logs: ${path.dirname(logStem)}`);

  const watch = new ArrayWatch(array, { runDir, logStem, pending, isRace, lastAttemptOf, observer, signal, until });
  const problems = (await watch.wait()) ? [] : [`Some jobs may still be running. Check with: squeue -j ${array.id}`];
  let stoppedFor: Date | undefined;
  if (watch.isComplete) {
    // The other jobs made up for these.
    for (const death of watch.deaths.values()) observer.onWarning(death);
  } else {
    problems.push(...watch.deaths.values());
    if (problems.length === 0 && !signal?.aborted) stoppedFor = until;
    problems.push('To run the rest on the cluster, give "resume" --slurm and the same Slurm options.');
  }
  return { ...(await finishRun(runDir, problems)), stoppedFor };
}
