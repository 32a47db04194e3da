// Runs an imported task's commands in a sandbox, and commits what they leave.
import { InputError } from '../../common/errors.js';
import { clip } from '../../common/text.js';
import { KiB } from '../../common/units.js';
import type { GitStore } from '../../repo/git-store.js';
import { importFiles } from '../../repo/import-files.js';
import { filesOfArchive } from '../../repo/incoming-files.js';
import { type Command, Sandbox, type SandboxSpec } from '../../sandbox/sandbox.js';
import { RunningServices } from '../../sandbox/services/running-services.js';
import { ServiceNotReady } from '../../sandbox/services/service.js';
import { LARGEST_TASK } from './files.js';

export const LONGEST_OUTPUT = 256 * KiB;

/** One sandbox, and its services, for the length of `work`. */
export async function inSandbox<T>(
  spec: SandboxSpec,
  signal: AbortSignal,
  work: (sandbox: Sandbox) => Promise<T>,
): Promise<T> {
  signal.throwIfAborted();
  const services = await RunningServices.start(spec.services?.members ?? [], signal).catch((error: unknown) => {
    if (!(error instanceof ServiceNotReady)) throw error;
    throw new InputError(`It cannot start: ${error.message}.\n${lastLines(error.log.toString())}`);
  });
  let sandbox: Sandbox | undefined;
  const kill = (): void => void sandbox?.killAll(0);
  signal.addEventListener('abort', kill);
  try {
    sandbox = await Sandbox.prepare(spec);
    await services.offerTo(sandbox);
    return await work(sandbox);
  } finally {
    signal.removeEventListener('abort', kill);
    await Promise.all([sandbox?.destroy(), services.stop()]);
  }
}

/** `output` is the end of both streams. A command that ran out of time has no exit code. */
export async function runIn(
  sandbox: Sandbox,
  command: Pick<Command, 'argv' | 'env'>,
  timeoutMs: number,
): Promise<{ exitCode: number | null; output: string }> {
  let output = Buffer.alloc(0);
  const keep = (chunk: Buffer): void => {
    output = Buffer.concat([output, chunk]).subarray(-LONGEST_OUTPUT);
  };
  const timer = setTimeout(() => void sandbox.killAll(0), timeoutMs);
  const { exitCode } = await sandbox
    .exec({ ...command, stdout: keep, stderr: keep })
    .finally(() => clearTimeout(timer));
  return { exitCode, output: output.toString() };
}

export const lastLines = (output: string): string =>
  clip(output.trim().split('\n').slice(-6).join('\n'), 800).replace(/^/gm, '  ');

/** Commits what has changed in the workspace. Its .git stays behind, and with it any later history. */
export async function commitWorkspace(sandbox: Sandbox, store: GitStore, parent?: string): Promise<string> {
  const { written, deleted } = await sandbox.survey(LARGEST_TASK.files, []);
  const files = filesOfArchive(sandbox.pack(written.map((file) => file.path)));
  return importFiles(store, files, { parent, deleted: () => deleted, caps: LARGEST_TASK });
}
