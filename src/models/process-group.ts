import { readFile, readdir } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import { now } from '../common/clock.js';

const GRACE_S = 10;
const KILL_WAIT_S = 60;
const POLL_MS = 50;

// Nothing is ever written to its stdin, so `read` returns only when trialbox is gone, however it went.
const GUARD = `
read -r _
kill -s TERM -- "-$1"
waited=0
while kill -s 0 -- "-$1"; do
  [ "$waited" -ge ${GRACE_S} ] && kill -s KILL -- "-$1" && break
  waited=$((waited + 1))
  sleep 1
done`;

function signalGroup(group: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(-group, signal);
  } catch {
    return false;
  }
}

async function isRunningIn(group: number, pid: string): Promise<boolean> {
  const stat = await readFile(`/proc/${pid}/stat`, 'utf8').catch(() => '');
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  const [state, itsGroup, threads] = [fields[0], Number(fields[2]), Number(fields[17])];
  return itsGroup === group && (state !== 'Z' || threads > 1);
}

async function isRunning(group: number): Promise<boolean> {
  if (!signalGroup(group, 0)) return false;
  if (process.platform !== 'linux') return true;
  // In a container with no init, dead processes stay in their group for ever. They hold no memory and no port.
  for (const pid of await readdir('/proc')) {
    if (/^\d+$/.test(pid) && (await isRunningIn(group, pid))) return true;
  }
  return false;
}

async function endWith(group: number, signal: NodeJS.Signals, waitS: number): Promise<boolean> {
  signalGroup(group, signal);
  const deadline = now() + waitS * 1000;
  while (await isRunning(group)) {
    if (now() >= deadline) return false;
    await sleep(POLL_MS);
  }
  return true;
}

/**
 * Ties a process group's life to this process's. The function that it returns ends the group and waits until every
 * member is gone, so that its VRAM and its port are free.
 */
export function ownGroup(group: number): () => Promise<void> {
  const guard = execa('/bin/sh', ['-c', GUARD, 'trialbox-guard', String(group)], {
    detached: true,
    reject: false,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  const end = async (): Promise<void> => {
    if (!(await endWith(group, 'SIGTERM', GRACE_S))) await endWith(group, 'SIGKILL', KILL_WAIT_S);
    guard.kill('SIGKILL');
    await guard;
  };
  // Only once: after that, the group's number may be someone else's.
  let ending: Promise<void> | undefined;
  return () => (ending ??= end());
}
