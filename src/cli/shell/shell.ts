import { constants } from 'node:os';
import { withCleanUps } from '../../common/clean-ups.js';
import { type SandboxContents, reopen, contentsForTask, contentsForTrial } from '../../batch/reopen.js';
import { EXIT, HostError, InputError } from '../../common/errors.js';
import { Excerpt } from '../../common/excerpt.js';
import { withTempDir } from '../../common/temp-dir.js';
import { loadConfig } from '../../config/load.js';
import { applyOverrides } from '../../config/overrides.js';
import type { Config } from '../../config/schema.js';
import { TEST_ENV } from '../../grading/verifier.js';
import { GUEST } from '../../guest/protocol.js';
import { LinkClosedError } from '../../sandbox/link.js';
import type { CommandEnd, Sandbox } from '../../sandbox/sandbox.js';
import type { Task } from '../../task/task.js';
import { catchInterrupt } from '../shared/interrupt.js';
import { present, tell } from '../shared/output.js';
import { showProgress } from '../shared/progress.js';
import { type RunsFlags, locateRun } from '../shared/runs-folder.js';
import { attach } from './terminal.js';

export interface ShellFlags extends RunsFlags {
  task?: string;
  solution?: boolean;
  verifier?: boolean;
  command?: string;
  sandbox?: string;
  identity?: string;
}

type Names = [run: string | undefined, trial: string | undefined];

async function contentsFor(
  [run, trial]: Names,
  flags: ShellFlags,
  config: Config,
  tempDir: string,
): Promise<SandboxContents> {
  const { task, solution = false, sandbox, json, command } = flags;
  if (json && command === undefined) throw new InputError('--json needs --command.');
  if (task !== undefined && run === undefined)
    return contentsForTask(applyOverrides(config, { sandbox }), task, solution);
  if (task !== undefined || run === undefined || trial === undefined)
    throw new InputError('Name a run and a trial, or else a task with --task.', '"trialbox show latest" lists trials.');
  if (solution) throw new InputError('--solution needs --task: a trial has a patch of its own.');
  return contentsForTrial(await locateRun(run, flags), trial, config, { ...flags, tempDir });
}

function verifierEnv({ spec: { build, tests } }: Task): Record<string, string> & { TRIALBOX_TESTS: string } {
  const TRIALBOX_TESTS = build === undefined ? tests.hidden : `(${build}\n) || exit\n${tests.hidden}`;
  return { ...TEST_ENV, TRIALBOX_REPORT: `${GUEST.tmp}/report`, TRIALBOX_TESTS };
}

const exitCodeOf = ({ exitCode, signal }: CommandEnd): number =>
  exitCode ?? 128 + (constants.signals[signal as NodeJS.Signals] ?? 0);

async function runForJson(sandbox: Sandbox, flags: ShellFlags, env: Record<string, string>): Promise<CommandEnd> {
  const out = new Excerpt();
  const err = new Excerpt();
  const end = await sandbox.exec({
    argv: ['/bin/sh', '-c', flags.command ?? ''],
    env,
    stdout: (chunk) => out.add(chunk),
    stderr: (chunk) => err.add(chunk),
  });
  const [stdout, stderr] = [out, err].map((one) => one.toBuffer().toString());
  present(flags, { exitCode: exitCodeOf(end), stdout, stderr }, () => '');
  return end;
}

async function workIn(sandbox: Sandbox, task: Task, flags: ShellFlags): Promise<number> {
  const env = flags.verifier ? verifierEnv(task) : null;
  if (env) {
    const shown = env.TRIALBOX_TESTS.replace(/^/gm, '  ');
    tell(`The test command is:\n${shown}\nRun it with: sh -c "$TRIALBOX_TESTS". Its report goes to $TRIALBOX_REPORT.`);
  }
  if (flags.command === undefined) tell(`In ${task.id}, with no network. Nothing is kept after "exit".`);
  const end = await (flags.json ? runForJson(sandbox, flags, env ?? {}) : attach(sandbox, flags.command, env ?? {}));
  if (end.oomKilled) tell('A process was killed for memory (sandbox.memory).');
  return exitCodeOf(end);
}

export async function shell(run: string | undefined, trial: string | undefined, flags: ShellFlags): Promise<number> {
  const { config, dir } = await loadConfig(flags.config);
  const observer = showProgress();
  const { signal, release } = catchInterrupt();
  return withTempDir((tempDir) =>
    withCleanUps(async (defer) => {
      defer(release);
      try {
        const contents = await contentsFor([run, trial], flags, config, tempDir);
        const options = { dir, observer, signal, defer, asVerifier: flags.verifier ?? false };
        const { sandbox, task } = await reopen(contents, options).finally(() => observer.stop());
        signal.addEventListener('abort', () => void sandbox.destroy().catch(() => undefined));
        return await workIn(sandbox, task, flags);
      } catch (error) {
        if (signal.aborted) return EXIT.interrupted;
        throw error instanceof LinkClosedError ? new HostError(`The shell is over: ${error.message}.`) : error;
      } finally {
        observer.stop();
      }
    }),
  );
}
