// One run of git. It uses Node's own spawn, since execa's set-up takes longer than most of these commands do.
import { spawn } from 'node:child_process';
import type { Writable } from 'node:stream';
import { HostError, codeOf } from '../common/errors.js';
import { writeWithBackpressure } from '../guest/streams.js';

export type GitInput = Buffer | AsyncIterable<Buffer | string>;

export class GitError extends Error {
  constructor(
    message: string,
    readonly exitCode: number | undefined,
  ) {
    super(message);
  }
}

const SETTINGS = ['core.fsync=none', 'fastimport.unpackLimit=0', 'core.compression=1'].flatMap((pair) => ['-c', pair]);
const LONGEST_COMPLAINT = 500;
const WRITE_BYTES = 64 * 1024;

/** Git with none of the user's or the system's settings. */
export function isolatedGitEnv(): Record<string, string> {
  const off = { GIT_CONFIG_GLOBAL: '/dev/null', GIT_CONFIG_NOSYSTEM: '1', GIT_ATTR_NOSYSTEM: '1' };
  return { ...off, PATH: process.env.PATH ?? '', LC_ALL: 'C' };
}

/** Small pieces are gathered, since each write would wake git. */
async function feed(stdin: Writable, input: GitInput): Promise<void> {
  let [pieces, bytes] = [[] as Buffer[], 0];
  for await (const piece of Buffer.isBuffer(input) ? [input] : input) {
    if (stdin.destroyed) return;
    pieces.push(typeof piece === 'string' ? Buffer.from(piece) : piece);
    bytes += piece.length;
    if (bytes < WRITE_BYTES) continue;
    for (const part of bytes > 2 * WRITE_BYTES ? pieces : [Buffer.concat(pieces)])
      await writeWithBackpressure(stdin, part);
    [pieces, bytes] = [[], 0];
  }
  stdin.end(Buffer.concat(pieces));
}

/** Git's output as it comes. Leaving the loop early ends git, and so does an error in `input`, which is thrown. */
export async function* streamGit(gitDir: string, args: readonly string[], input?: GitInput): AsyncGenerator<Buffer> {
  const git = spawn('git', [...SETTINGS, ...args], {
    env: { ...isolatedGitEnv(), GIT_DIR: gitDir },
    cwd: gitDir,
    // Ctrl-C must not cut short the capture of an interrupted trial.
    detached: true,
    stdio: [input === undefined ? 'ignore' : 'pipe', 'pipe', 'pipe'],
  });
  let complaint = '';
  let failure: unknown = null;
  const ended = new Promise<void>((resolve) => {
    git.on('close', resolve).on('error', (error) => {
      failure ??= codeOf(error) === 'ENOENT' ? new HostError('git is not on PATH.', 'Install git.') : error;
      resolve();
    });
  });
  git.stderr?.on('data', (chunk: Buffer) => (complaint = (complaint + chunk.toString()).slice(0, LONGEST_COMPLAINT)));
  if (git.stdin && input !== undefined) {
    // If git stops reading, its own complaint says why.
    git.stdin.on('error', () => undefined);
    feed(git.stdin, input).catch((error: unknown) => {
      failure ??= error;
      git.kill('SIGKILL');
    });
  }
  try {
    yield* (git.stdout ?? []) as AsyncIterable<Buffer>;
    await ended;
  } finally {
    git.kill('SIGKILL');
  }
  if (failure !== null) throw failure as Error;
  if (git.exitCode === 0) return;
  const reason = complaint.trimEnd() || `ended with ${git.signalCode ?? `exit code ${git.exitCode}`}`;
  throw new GitError(`git ${args[0]}: ${reason}`, git.exitCode ?? undefined);
}

/** For the commands that say "no" with exit code 1, as grep and diff do. */
export const isAnswerNo = (error: unknown): boolean => error instanceof GitError && error.exitCode === 1;
