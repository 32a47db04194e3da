// Grades a run's stored patches again, by the tasks as they are now. No agent and no model runs.
import { rm } from 'node:fs/promises';
import path from 'node:path';
import pLimit from 'p-limit';
import { ContentReader } from '../bundle/content.js';
import { REGRADE_FILE, BUNDLE_FORMAT, gradeDir, trialDir } from '../bundle/layout.js';
import { isCounted } from '../bundle/outcome.js';
import { type Bundle, type StoredTrial, readBundle, readRun } from '../bundle/reader.js';
import { type RegradeRecord, recipientsOf } from '../bundle/run-schema.js';
import { isImported } from '../bundle/sharing/documents.js';
import { storeTasks } from '../bundle/store-tasks.js';
import { FolderWriter } from '../bundle/writer.js';
import { isoTime } from '../common/clock.js';
import { ExplainedError, HostError, InputError, messageOf } from '../common/errors.js';
import { VERSION } from '../common/package.js';
import { leastConcurrency } from '../config/concurrency.js';
import type { LoadedConfig } from '../config/load.js';
import { withTempDir } from '../common/temp-dir.js';
import { type TaskSource, isFolder, loadTask } from '../task/load.js';
import { assertRegradable, regradeTrial } from '../trial/regrade.js';
import { Claims, clearClaims } from './claims.js';
import { assertProtected } from './plan.js';
import { asGivenToAgents, chooseTasks, describeRegraded, nextGrade } from './regrade-checks.js';
import { describeEngine, driftOf } from './run-record.js';
import { type SessionInputs, type RunResult, Session, type SessionOptions, finishRun } from './session.js';
import { configForPatches } from './stored-inputs.js';
import type { Resources } from './resources.js';

/** No trial has this id. */
const REGRADE_CLAIM = 'regrade';

export interface RegradeOptions extends Pick<SessionOptions, 'observer' | 'signal'> {
  /** Names or globs. */
  task?: string[] | undefined;
  sandbox?: string | undefined;
  /** An age identity file, for an encrypted run. */
  identity?: string | undefined;
}

interface Regrade {
  bundle: Bundle;
  grade: number;
  trials: StoredTrial[];
  content: ContentReader;
  inputs: SessionInputs;
}

/** Limits are the run's own, so that only the tasks differ between the grades. */
async function planRegrade(bundle: Bundle, loaded: LoadedConfig, options: RegradeOptions): Promise<Regrade> {
  const { run, runDir } = bundle;
  const content = await ContentReader.open(options.identity);
  const ids = chooseTasks(bundle, options.task ?? []);
  const trials = bundle.trials.filter(({ task, outcome }) => ids.includes(task) && isCounted(outcome));
  if (trials.length === 0)
    throw new InputError(`The run ${run.id} has no graded trial of these tasks.`, 'Finish it with "trialbox resume".');
  for (const trial of trials) await assertRegradable(trial, content);

  const config = configForPatches(bundle, loaded.config, options.sandbox);
  const { tasks } = config;
  // A stranger's image would get this machine's grants and the hidden tests, and could report any result.
  const { image, runtime } = loaded.config.sandbox;
  if (isImported(runDir)) config.sandbox = { ...config.sandbox, image, runtime };
  const sources: TaskSource[] = [];
  await withTempDir(async (tempDir) => {
    for (const id of ids) {
      if (!isFolder(path.join(tasks, id)))
        throw new InputError(
          `${tasks} has no task "${id}".`,
          'Name the config of the tasks with --config, or pick others with --task.',
        );
      const source = await loadTask(config, id);
      sources.push(await asGivenToAgents(bundle, source, content, tempDir));
    }
  });
  await assertProtected(sources, config);
  const inputs = { config, configDir: loaded.dir, sources, agents: [] };
  return { bundle, trials, content, inputs, grade: nextGrade(bundle) };
}

async function gradeAll(regrade: Regrade, resources: Resources, session: Session): Promise<void> {
  const { bundle, grade, trials, content, inputs } = regrade;
  const { observer, signal } = session;
  const gradeOne = async (trial: StoredTrial, attempt: number = 0): Promise<void> => {
    const ready = resources.tasks.get(trial.task);
    const dir = gradeDir(trial.dir, grade);
    if (ready === undefined) throw new Error('its task is not ready');
    try {
      observer.onTrialProgress(trial, { phase: 'verifying', turns: 0, toolCalls: 0 });
      const writer = new FolderWriter(dir, resources.mask, recipientsOf(bundle.run));
      const tempDir = path.join(resources.tempDir, 'trials', trial.id);
      const record = await regradeTrial({ ...ready, trial, grade, content, writer, tempDir, signal });
      observer.onTrialEnd({ ...record, dir: trial.dir }, false);
    } catch (error) {
      if (signal.aborted || error instanceof ExplainedError) throw error;
      if (attempt >= inputs.config.retries)
        throw new HostError(`${trial.id} cannot be graded again: ${messageOf(error)}`, 'No grade has changed.');
      await rm(dir, { recursive: true, force: true });
      await gradeOne(trial, attempt + 1);
    } finally {
      observer.onTrialProgress(trial, null);
    }
  };
  observer.onStart({ runDir: bundle.runDir, total: trials.length, pending: trials.length });
  // Every sandbox that has been started is waited for, so that none outlives a failure.
  const failures: unknown[] = [];
  const limit = pLimit(leastConcurrency(inputs.config) + 1);
  const work = async (trial: StoredTrial): Promise<void> => {
    if (failures.length === 0 && !signal.aborted) await gradeOne(trial).catch((error: unknown) => failures.push(error));
  };
  await Promise.all(trials.map((trial) => limit(work, trial)));
  signal.throwIfAborted();
  if (failures.length > 0) throw failures[0] as Error;
}

async function storeRegrade(regrade: Regrade, session: Session): Promise<void> {
  const { bundle, grade, trials } = regrade;
  const { run, runDir } = bundle;
  const resources = await session.prepare([]);
  const ready = [...resources.tasks.values()];
  const tasks = ready.map((one) => describeRegraded(one, run));
  for (const before of run.tasks) {
    const now = resources.tasks.get(before.id);
    if (now === undefined) continue;
    if (before.digest === now.task.digest)
      session.observer.onStatus(`The task ${before.id} has not changed since its last grade.`);
    for (const warning of driftOf(now, before, 'of the last grade')) session.observer.onWarning(warning);
  }

  const folders = [runDir, ...run.plan.map(({ id }) => trialDir(runDir, id))].map((dir) => gradeDir(dir, grade));
  const removeFolders = async (): Promise<void> => {
    for (const dir of folders) await rm(dir, { recursive: true, force: true });
  };
  // A regrade that was killed has left its folders, which never counted.
  await removeFolders();
  try {
    await gradeAll(regrade, resources, session);
    const writer = new FolderWriter(gradeDir(runDir, grade), resources.mask, recipientsOf(run));
    await storeTasks(
      writer,
      ready.map(({ task }) => task),
      readRun(runDir),
      path.dirname(runDir),
    );
    const record: RegradeRecord = {
      schemaVersion: BUNDLE_FORMAT,
      grade,
      createdAt: isoTime(),
      versions: { trialbox: VERSION, node: process.version },
      engine: describeEngine(resources.engine),
      boundaries: ready[0]?.boundaries ?? { engine: resources.engine.name, checks: [] },
      tasks,
      trials: trials.map(({ id }) => id),
    };
    await writer.seal(REGRADE_FILE, record);
  } catch (error) {
    await removeFolders().catch(() => undefined);
    throw error;
  }
}

/** Every graded trial of the chosen tasks gets a new grade, or none does: one task's trials never go by two digests. */
export async function regradeRun(
  runDir: string,
  loaded: LoadedConfig,
  options: RegradeOptions = {},
): Promise<RunResult> {
  const { run, trials } = readBundle(runDir);
  const graded = new Set(trials.filter(({ outcome }) => isCounted(outcome)).map(({ id }) => id));
  const claims = new Claims(runDir);
  // While these are held, no other process can finish a trial by the old tests.
  const wanted = [REGRADE_CLAIM, ...run.plan.map(({ id }) => id).filter((id) => !graded.has(id))];
  let isAlone = false;
  try {
    isAlone = wanted.every((id) => claims.take(id));
    if (!isAlone) throw new HostError(`Another process is working on ${runDir}.`, 'Wait for it to end.');
    const regrade = await planRegrade(readBundle(runDir), loaded, options);
    const session = new Session(regrade.inputs, { ...options, needsEveryTask: true });
    await storeRegrade(regrade, session).finally(() => session.close());
  } finally {
    for (const id of wanted) claims.release(id);
    claims.close();
    // A regrade that was killed has left its claim too.
    clearClaims(runDir, new Set(isAlone ? [REGRADE_CLAIM] : []));
  }
  return finishRun(runDir);
}
