import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync } from 'node:fs';
import type { Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { countOomKills } from './limits.js';
import { watchMemory } from './memory-watch.js';
import { belongsToCommand, listProcesses } from './process-table.js';
import { GUEST } from './protocol.js';
import { openStdio } from './stdio.js';

export interface ProcessEnd {
  exitCode: number | null;
  signal: string | null;
  /** A process of the sandbox was killed for memory while the command ran. */
  oomKilled: boolean;
  /** From the start to the exit, without the time that output then took to drain. */
  wallMs: number;
}

// Under memory pressure the kernel must pick the command, not the supervisor.
export const LAUNCHER = '{ echo 1000 >/proc/self/oom_score_adj; } 2>/dev/null; exec "$@"';
// Children left behind can hold the output open for ever. A `tee` gets this long to finish.
const DRAIN_MS = 200;

/** In milliseconds. `performance` would have to be loaded first. */
const now = (): number => process.uptime() * 1000;

/** A sandbox runs one command at a time. */
let running: { pid: number | undefined; interrupted?: Promise<boolean> } | null = null;

/** Runs a command in the workspace. It is over when its own process exits, and nothing that it started outlives it. */
export async function runCommand(
  argv: string[],
  env: Record<string, string>,
  input: Readable,
  forward: (stdout: Readable, stderr: Readable) => Promise<unknown>,
): Promise<ProcessEnd> {
  const pipes = await openStdio(Buffer.concat((await input.toArray()) as Buffer[]));
  const oomKillsBefore = countOomKills();
  const endWatch = watchMemory();
  const startedAt = now();
  const options = { cwd: GUEST.workspace, env, detached: true, stdio: pipes.childEnds };
  const child = spawn('/bin/sh', ['-c', LAUNCHER, 'sh', ...argv], options);
  running = { pid: child.pid };
  for (const fd of pipes.childEnds) closeSync(fd);
  const drained = forward(pipes.stdout, pipes.stderr).catch(() => undefined);
  const [exitCode, signal] = (await once(child, 'exit')) as [number | null, string | null];
  const wallMs = now() - startedAt;
  await Promise.race([drained, sleep(DRAIN_MS)]);
  await running.interrupted;
  await killAll(0);
  const watchKilled = endWatch();
  await drained;
  return { exitCode, signal, oomKilled: watchKilled || countOomKills() > oomKillsBefore, wallMs };
}

/** Signals a process group, or by default every other process. */
export function signalOthers(signal: NodeJS.Signals, group: number = 1): void {
  try {
    process.kill(-group, signal);
  } catch {
    // There were none.
  }
}

export function othersAreAlive(): boolean {
  return listProcesses().some((one) => belongsToCommand(one) && one.state !== 'Z');
}

/** Returns whether any other process is still alive after the grace. */
async function askToStop(graceMs: number, group?: number): Promise<boolean> {
  const until = now() + graceMs;
  signalOthers('SIGTERM', group);
  while (now() < until && othersAreAlive()) await sleep(20);
  return othersAreAlive();
}

/** Signals only the command's own group, as an operator would, and leaves the rest to the command. */
export async function interrupt(graceMs: number): Promise<boolean> {
  if (running?.pid === undefined) return false;
  return (running.interrupted = askToStop(graceMs, running.pid));
}

/** Ends every process but the supervisor, whatever its group or session. */
export async function killAll(graceMs: number): Promise<void> {
  if (graceMs > 0) await askToStop(graceMs);
  for (signalOthers('SIGKILL'); othersAreAlive(); signalOthers('SIGKILL')) await sleep(2);
}
