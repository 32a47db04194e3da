// Runs a Harbor task's solve.sh, and a step's setup.sh, where an agent would run, and commits what they change.
import { InputError } from '../../common/errors.js';
import { shellWord } from '../../common/shell.js';
import type { GitStore } from '../../repo/git-store.js';
import { type TaskFile, withFiles } from '../../repo/task-file.js';
import type { SandboxSpec } from '../../sandbox/sandbox.js';
import type { ImportContext } from './candidate.js';
import { commitFiles, under } from './files.js';
import { withoutHostValues } from './harbor-config.js';
import * as scripts from './harbor-scripts.js';
import type { HarborStep } from './harbor-steps.js';
import { commitWorkspace, inSandbox, lastLines, runIn } from './in-sandbox.js';

const SOLUTION_TIMEOUT_S = 3600;

export interface Place {
  context: ImportContext;
  store: GitStore;
  /** The agent's sandbox, with the task's variables and services. */
  spec: SandboxSpec;
  workdir: string;
  env: Record<string, string>;
}

export interface SolutionRun {
  commit: string;
  exitCode: number;
  /** The end of its output, on lines of its own. */
  ending: string;
}

async function run(
  { context, store, spec, workdir }: Place,
  commit: string,
  name: string,
  command: string,
  seconds: number,
): Promise<SolutionRun> {
  return inSandbox(spec, context.signal, async (sandbox) => {
    await sandbox.load(() => store.archive(commit));
    const { exitCode, output } = await runIn(sandbox, { argv: ['sh', '-c', command] }, seconds * 1000);
    const ending = output.trim() && `\n${lastLines(output)}`;
    if (exitCode === null) throw new InputError(`${name} was stopped before it finished.${ending}`);
    const hindrance = scripts.hindranceIn(output, workdir);
    if (hindrance) context.note(`${name} ${hindrance}`);
    return { commit: await commitWorkspace(sandbox, store, commit), exitCode, ending };
  });
}

/** The commit from which `step` starts. */
export async function setUp(place: Place, start: string, { files, folder }: HarborStep): Promise<string> {
  if (files.length === 0) return start;
  const commit = await commitFiles(
    place.store,
    files.map((file) => (file.path === 'setup.sh' ? scripts.asRunnable(file) : file)),
    start,
  );
  if (!files.some((file) => file.path === 'setup.sh')) return commit;
  const name = `${folder}workdir/setup.sh`;
  const command = scripts.commandFor(`bash ${shellWord(`${place.workdir}/setup.sh`)}`, shellWord(place.workdir), {});
  const ran = await run(place, commit, name, command, SOLUTION_TIMEOUT_S);
  if (ran.exitCode !== 0) throw new InputError(`${name} exits with ${ran.exitCode}.${ran.ending}`);
  return ran.commit;
}

/** Undefined if the step has no solution. */
export async function solve(
  place: Place,
  start: string,
  { solution, config, folder }: HarborStep,
): Promise<SolutionRun | undefined> {
  if (!solution.some((file) => file.path === 'solve.sh')) return undefined;
  const { context, store, workdir, env: taskEnv } = place;
  const name = `${folder}solution/solve.sh`;
  const seconds = config.agent.timeout_sec ?? SOLUTION_TIMEOUT_S;
  const env = withoutHostValues(config.solution.env, context.note);
  const { files, command, installs } = scripts.prepareScript(
    { files: solution, place: '/solution/solve.sh', cwd: shellWord(workdir), env, taskEnv, seconds },
    context.config,
  );
  let { spec } = place;
  if (installs) {
    context.note(
      `${name} installs software ("${installs.example}"), which an agent here cannot. Make sure that it can do without.`,
    );
    const dockerfile: TaskFile = {
      path: 'Dockerfile',
      content: [`FROM ${spec.image.name}`, ...installs.steps].join('\n'),
    };
    spec = { ...spec, image: (await context.buildImage(withFiles(files, [dockerfile]))).image };
  }
  const carrier = '.harbor-solution';
  const withSolution = await commitFiles(store, under(carrier, files), start);
  const ran = await run(
    { ...place, spec },
    withSolution,
    name,
    `mv ${carrier} ${scripts.SOLUTION_FOLDER}; ${command}`,
    seconds,
  );
  // Harbor, too, leaves it to the tests.
  if (ran.exitCode !== 0) context.note(`${name} exited with ${ran.exitCode}.${ran.ending}`);
  return ran;
}
