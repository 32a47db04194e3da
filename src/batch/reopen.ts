// Opens a sandbox like a trial's or a verifier's, for a person. It only ever reads a bundle.
import path from 'node:path';
import { ContentReader } from '../bundle/content.js';
import { TRIAL_FILES } from '../bundle/layout.js';
import { findTrial, readBundle } from '../bundle/reader.js';
import { NO_ENGINE, type RunRecord } from '../bundle/run-schema.js';
import { assertOwnRun } from '../bundle/sharing/documents.js';
import { InputError } from '../common/errors.js';
import type { LoadedConfig } from '../config/load.js';
import type { Config } from '../config/schema.js';
import { startServices } from '../grading/services.js';
import { commitToTest } from '../grading/suite.js';
import { gradedSubject } from '../grading/suite-runs.js';
import { Verifier, forVerifier } from '../grading/verifier.js';
import { runnerChangesToUndo } from '../grading/verify.js';
import { Sandbox } from '../sandbox/sandbox.js';
import { type TaskSource, findTaskIds, loadTask } from '../task/load.js';
import { type Fix, SOLUTION_PATCH, applyFix } from '../task/patches.js';
import type { Task } from '../task/task.js';
import { driftOf } from './run-record.js';
import { configForPatches, storedTask } from './stored-inputs.js';
import { type TaskPreparerOptions, chooseEngine, openTaskPreparer } from './task-preparer.js';

export interface SandboxContents {
  config: Config;
  source: TaskSource;
  /** A patch, the task's reference fix, or nothing. */
  change: Buffer | 'solution' | null;
  /** The task as the run recorded it. */
  recorded?: RunRecord['tasks'][number] | undefined;
}

export async function contentsForTask(config: Config, name: string, withSolution: boolean): Promise<SandboxContents> {
  const [id = name, ...others] = await findTaskIds(config, [name]);
  if (others.length > 0) throw new InputError(`"${name}" fits ${others.length + 1} tasks.`, `Name one, such as ${id}.`);
  return { config, source: await loadTask(config, id), change: withSolution ? 'solution' : null };
}

/** The task and the limits are the run's own. */
export async function contentsForTrial(
  runDir: string,
  name: string,
  own: Config,
  { identity, sandbox, tempDir }: { identity?: string | undefined; sandbox?: string | undefined; tempDir: string },
): Promise<SandboxContents> {
  assertOwnRun(runDir);
  const bundle = readBundle(runDir);
  const trial = findTrial(bundle, name);
  if (trial.engine === NO_ENGINE)
    throw new InputError(`${trial.id} is a conversation with a deployed agent, and had no sandbox.`);
  const content = await ContentReader.open(identity);
  const patch = await content.bytes(path.join(trial.dir, TRIAL_FILES.patch));
  const source = patch && (await storedTask(bundle, trial.task, content, tempDir));
  if (patch === null || source === null) {
    throw new InputError(
      `The patch or the task of ${trial.id} is encrypted, pruned or was never stored.`,
      'For an encrypted run, add --identity FILE. "trialbox shell --task NAME" opens a task as it is now.',
    );
  }
  const config = configForPatches(bundle, own, sandbox);
  return { config, source, change: patch, recorded: bundle.run.tasks.find(({ id }) => id === trial.task) };
}

function solutionOf({ solution, hiddenDir }: Task): Fix {
  if (solution) return solution;
  throw new InputError(`${path.join(hiddenDir, SOLUTION_PATCH)} is missing.`, 'Leave out --solution.');
}

export interface ReopenOptions extends Omit<TaskPreparerOptions, 'config' | 'configDir'>, Pick<LoadedConfig, 'dir'> {
  /** With the hidden tests, and without the changes that grading undoes. */
  asVerifier: boolean;
}

/** The sandbox has no gateway and no kit. `defer` gets what stops it and its services. */
export async function reopen(
  contents: SandboxContents,
  options: ReopenOptions,
): Promise<{ sandbox: Sandbox; task: Task }> {
  const { config, source, change, recorded } = contents;
  const { observer, signal, asVerifier } = options;
  const engine = await chooseEngine({ config, sources: [source], observer, signal });
  const preparer = await openTaskPreparer({ ...options, config, configDir: options.dir }, engine);
  const { task, spec } = await preparer.equip(source);
  for (const warning of recorded ? driftOf({ task, spec }, recorded, 'of the run') : []) observer.onWarning(warning);

  const { store, repo } = task;
  const fix = change === 'solution' ? solutionOf(task) : await applyFix(store, repo.commit, change ?? Buffer.alloc(0));
  const commit = asVerifier
    ? await commitToTest(
        new Verifier(spec, task, store, signal),
        'hidden',
        gradedSubject(task, fix, await runnerChangesToUndo(task, store, fix)),
        [],
      )
    : fix.commit;

  if (spec.services) observer.onStatus(`Starting ${spec.services.members.map(({ name }) => name).join(', ')}`);
  const services = await startServices(task, spec, signal);
  options.defer(() => services.stop());
  const sandbox = await Sandbox.prepare(asVerifier ? forVerifier(spec) : spec);
  options.defer(() => sandbox.destroy());
  await sandbox.load(() => store.archive(commit), repo.gitFolder);
  await services.offerTo(sandbox);
  signal.throwIfAborted();
  return { sandbox, task };
}
