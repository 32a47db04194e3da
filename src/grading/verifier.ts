import { randomUUID } from 'node:crypto';
import { afterRunningFor } from '../common/clock.js';
import { Excerpt } from '../common/excerpt.js';
import { MiB } from '../common/units.js';
import { ECOSYSTEMS } from '../ecosystems/ecosystems.js';
import { GUEST } from '../guest/protocol.js';
import type { GitStore } from '../repo/git-store.js';
import { type CommandEnd, Sandbox, type SandboxSpec } from '../sandbox/sandbox.js';
import type { ServiceReport } from '../sandbox/services/service.js';
import type { Task } from '../task/task.js';
import { startServices } from './services.js';

const LARGEST_REPORT = 8 * MiB;
export const TEST_ENV = { CI: 'true', NO_COLOR: '1' } as const;

export interface CommandRun {
  /** Why the command gives no result, if it does not. */
  failure: 'timeout' | 'out_of_memory' | 'crashed' | 'build_failed' | null;
  exitCode: number | null;
  wallMs: number;
  log: Buffer;
  report: string | null;
  /** Those of the watched files that were changed while it ran. */
  rewritten: string[];
  services?: ServiceReport[];
}

/** Lets an agent at work have the host's cores first. */
export interface Yielding {
  /** Runs `command` when there is room. If `yielded` aborts and the command throws, it is run again later. */
  attempt<T>(command: (yielded: AbortSignal) => Promise<T>): Promise<T>;
}

export interface SuiteRunOptions {
  watched?: string[];
  /**
   * Starts from the last command's build, for the search that makes tasks. Never for a patch, which that could mask.
   * The two commits may differ only in the bodies of functions, and in tests.
   */
  reusesBuild?: boolean;
  /** The commit is of this task, and not of the verifier's own. Both must be cut from one repo. */
  of?: Task;
}

const REBUILDS = ECOSYSTEMS.flatMap(({ rebuild }) => rebuild ?? []);
const BUILD_FOLDERS = REBUILDS.flatMap(({ folders }) => folders);
const REBUILD_PREFIX = REBUILDS.flatMap(({ before }) => (before === undefined ? [] : `${before}\n`)).join('');

/** A task's sandbox as its verifier has it. */
export const forVerifier = (spec: SandboxSpec): SandboxSpec => ({ ...spec, ...spec.verifier });

/** The second sandbox. It has no gateway, and each command starts from a clean copy of one commit. */
export class Verifier {
  readonly spec: SandboxSpec;
  private sandbox: Sandbox | null = null;

  constructor(
    spec: SandboxSpec,
    readonly task: Task,
    readonly store: GitStore,
    private readonly signal: AbortSignal,
    private readonly cores?: Yielding,
  ) {
    this.spec = forVerifier(spec);
  }

  get isOpen(): boolean {
    return this.sandbox !== null;
  }

  /** Runs the task's build, and then `command`, both within the one timeout. Throws only for what the code under test cannot cause. */
  run(command: string, commit: string, timeoutMs: number, options: SuiteRunOptions = {}): Promise<CommandRun> {
    const once = (signal: AbortSignal): Promise<CommandRun> =>
      this.withServices(signal, () => this.runOnce(command, commit, timeoutMs, options, signal));
    return this.cores?.attempt((yielded) => once(AbortSignal.any([this.signal, yielded]))) ?? once(this.signal);
  }

  /** Each command gets new services, and a new sandbox to reach them from, so that nothing carries over. */
  private async withServices(signal: AbortSignal, run: () => Promise<CommandRun>): Promise<CommandRun> {
    if (this.spec.services === undefined) return run();
    signal.throwIfAborted();
    const services = await startServices(this.task, this.spec, signal);
    try {
      this.sandbox = await Sandbox.prepare(this.spec);
      await services.offerTo(this.sandbox);
      return { ...(await run()), services: await services.report() };
    } finally {
      await Promise.all([services.stop(), this.close()]);
    }
  }

  private async runOnce(
    command: string,
    commit: string,
    timeoutMs: number,
    { watched = [], reusesBuild = false, of }: SuiteRunOptions,
    signal: AbortSignal,
  ): Promise<CommandRun> {
    signal.throwIfAborted();
    // What the last command left can be too much to clear away.
    if (!reusesBuild) await this.sandbox?.load().catch(() => this.close());
    const sandbox = (this.sandbox ??= await Sandbox.prepare(this.spec));
    const reportFile = `${GUEST.tmp}/${randomUUID()}`;
    const excerpt = new Excerpt();
    const log = (chunk: Buffer): void => excerpt.add(chunk);
    let killed: Promise<void> | undefined;
    const kill = (): void => void (killed = sandbox.killAll(0));
    let cancelTimer: (() => void) | undefined;
    let timedOut = false;
    signal.addEventListener('abort', kill);
    try {
      const keep = reusesBuild ? BUILD_FOLDERS : undefined;
      await sandbox.loadKeeping(keep, () => (of ?? this).store.archive(commit), (of ?? this.task).repo.gitFolder);
      signal.throwIfAborted();
      cancelTimer = afterRunningFor(timeoutMs, () => {
        timedOut = true;
        kill();
      });
      const run = (script: string, env: Record<string, string> = {}): Promise<CommandEnd> =>
        sandbox.exec({
          argv: ['/bin/sh', '-c', script],
          env: { ...env, ...TEST_ENV },
          stdout: log,
          stderr: log,
        });
      const { build } = this.task.spec;
      const built = build === undefined ? null : await run(build);
      // A build can run the patch's code, which must not swap the test runner.
      if (built?.exitCode === 0) await sandbox.restoreDependencies();
      signal.throwIfAborted();
      const isUnbuilt = built !== null && (built.exitCode !== 0 || built.oomKilled || timedOut);
      const end = isUnbuilt
        ? built
        : await run((reusesBuild ? REBUILD_PREFIX : '') + command, { TRIALBOX_REPORT: reportFile });
      const { exitCode, oomKilled } = end;
      const wallMs = end.wallMs + (isUnbuilt ? 0 : (built?.wallMs ?? 0));
      cancelTimer();
      signal.throwIfAborted();
      const report = (await sandbox.readFile(reportFile, LARGEST_REPORT))?.toString() ?? null;
      const failure = timedOut ? 'timeout' : oomKilled ? 'out_of_memory' : isUnbuilt ? 'build_failed' : null;
      const rewritten = await sandbox.changedAmong(watched);
      // An endless loop does the build no harm, and a new one takes long.
      const keepsBuild = failure === 'timeout' && reusesBuild;
      if (keepsBuild) await killed;
      if (failure !== null && !(keepsBuild && sandbox.isRunning)) await this.close();
      return { failure, exitCode, wallMs, log: excerpt.toBuffer(), report, rewritten };
    } catch (error) {
      // The next command must not meet the kill that was meant for this one.
      if (signal.aborted) await this.close();
      signal.throwIfAborted();
      const { engineFailed, oomKilled } = await sandbox.postmortem();
      await this.close();
      if (engineFailed) throw error;
      excerpt.add(Buffer.from(`\n[${String(error)}]\n`));
      const failure = timedOut ? 'timeout' : oomKilled ? 'out_of_memory' : 'crashed';
      return { failure, exitCode: null, wallMs: 0, log: excerpt.toBuffer(), report: null, rewritten: [] };
    } finally {
      cancelTimer?.();
      signal.removeEventListener('abort', kill);
    }
  }

  async close(): Promise<void> {
    const { sandbox } = this;
    this.sandbox = null;
    await sandbox?.destroy().catch(() => undefined);
  }
}
