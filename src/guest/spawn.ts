// Commands that run beside others, and that get their input as it comes: a service, its check, and a person's shell.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync } from 'node:fs';
import { PassThrough, type Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { countOomKills } from './limits.js';
import { watchMemory } from './memory-watch.js';
import { type ProcessEnd, LAUNCHER, killAll, othersAreAlive, signalOthers } from './processes.js';
import { GUEST, type Spawn } from './protocol.js';
import { openStdio } from './stdio.js';

const LOOK_MS = 200;
const MOST_WAITING_BYTES = 32 * 1024 * 1024;

export async function spawnCommand(
  { argv, env, endsWith, timeoutMs }: Spawn,
  input: Readable,
  forward: (stdout: Readable, stderr: Readable) => Promise<unknown>,
): Promise<ProcessEnd> {
  const pipes = await openStdio(Buffer.alloc(0));
  const oomKillsBefore = countOomKills();
  const endWatch = watchMemory();
  const startedAt = Date.now();
  const child = spawn('/bin/sh', ['-c', LAUNCHER, 'sh', ...argv], {
    cwd: GUEST.workspace,
    env,
    detached: true,
    stdio: ['pipe', ...pipes.childEnds.slice(1)],
    timeout: timeoutMs,
    killSignal: 'SIGKILL',
  });
  for (const fd of pipes.childEnds) closeSync(fd);
  // Unread input blocks the whole link, and the services' answers with it, so much of it is buffered first.
  const waiting = input.pipe(new PassThrough({ highWaterMark: MOST_WAITING_BYTES }));
  if (child.stdin) waiting.pipe(child.stdin).on('error', () => waiting.resume());
  const drained = forward(pipes.stdout, pipes.stderr).catch(() => undefined);
  const [exitCode, signal] = (await once(child, 'exit')) as [number | null, string | null];
  while (endsWith === 'last_process' && exitCode === 0 && othersAreAlive()) await sleep(LOOK_MS);
  if (endsWith === 'own_group') {
    if (child.pid !== undefined) signalOthers('SIGKILL', child.pid);
    await Promise.race([drained, sleep(LOOK_MS)]);
  } else await killAll(0).then(() => drained);
  const oomKilled = endWatch() || countOomKills() > oomKillsBefore;
  return { exitCode, signal, oomKilled, wallMs: Math.max(0, Date.now() - startedAt) };
}
