// What one trial of a Harbor task is given and graded by. A task of several steps has one such for each.
import path from 'node:path';
import { InputError } from '../../common/errors.js';
import { type TaskFile, withFiles } from '../../repo/task-file.js';
import { readFolder, readTextIn } from './files.js';
import type { HarborConfig } from './harbor-config.js';
import { asRunnable } from './harbor-scripts.js';

/** Marks that keep a benchmark out of training data. Harbor does not show them either. */
const LEADING_CANARIES = /^(?:[ \t]*(?:<!--.*canary.*-->|#.*canary.*)[ \t]*\n)+/i;

export interface HarborStep {
  /** Its folder in the task's, with a slash. Empty in a task that has no steps. */
  folder: string;
  /** The task's, with the step's own settings on top. */
  config: HarborConfig;
  instruction: string;
  tests: TaskFile[];
  solution: TaskFile[];
  /** Laid over the working folder before the step starts. A setup.sh among them is then run. */
  files: TaskFile[];
}

function configOfStep(
  config: HarborConfig,
  { agent, verifier, artifacts }: HarborConfig['steps'][number],
): HarborConfig {
  const impliedMode = verifier.environment && { environment_mode: verifier.environment_mode ?? 'separate' };
  return {
    ...config,
    agent: { ...config.agent, ...agent },
    verifier: { ...config.verifier, ...verifier, ...impliedMode, env: { ...config.verifier.env, ...verifier.env } },
    artifacts: [...config.artifacts, ...artifacts],
  };
}

/** The task's steps up to the one at `last`, or else the task itself. */
export async function readSteps(dir: string, config: HarborConfig, last: number): Promise<HarborStep[]> {
  const parts = config.steps.map((step) => ({ folder: `steps/${step.name}/`, config: configOfStep(config, step) }));
  const steps: HarborStep[] = [];
  for (const part of parts.length > 0 ? parts.slice(0, last + 1) : [{ folder: '', config }]) {
    const { folder } = part;
    const read = (name: string): Promise<TaskFile[]> => readFolder(dir, path.posix.join(folder, name));
    const instruction = (await readTextIn(dir, `${folder}instruction.md`))?.replace(LEADING_CANARIES, '').trim();
    if (!instruction)
      throw new InputError(`${folder}instruction.md is missing or empty.`, 'Write there what the agent is to do.');
    const tests = withFiles(folder ? await readFolder(dir, 'tests') : [], await read('tests')).map(asRunnable);
    if (!tests.some((file) => file.path === 'test.sh'))
      throw new InputError(`${folder}tests/test.sh is missing.`, 'Add it: it must write /logs/verifier/reward.txt.');
    const solution = (await read('solution')).map(asRunnable);
    steps.push({ ...part, instruction, tests, solution, files: folder ? await read('workdir') : [] });
  }
  return steps;
}
