// Every container, cgroup and temporary folder is named after the process that made it.
import { spawnSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { readFileSync, readlinkSync } from 'node:fs';
import { hostname } from 'node:os';
import { sha256 } from './text.js';

/** Not TMPDIR: a socket's path has at most 107 bytes, and the engine must be able to reach it. */
export const SOCKET_ROOT = '/tmp';

const NAME = /^trialbox-([0-9a-f]{8})-(\d+)-(\d+)-[0-9a-f]{8}$/;

/** In seconds, for a system with no /proc. Throws if `ps` does not say, since a live run must not pass for a dead one. */
function startTimeByPs(pid: number): string | null {
  const env = { ...process.env, LC_ALL: 'C', TZ: 'UTC' };
  const { stdout, error, signal } = spawnSync('ps', ['-o', 'stat=', '-o', 'lstart=', '-p', String(pid)], {
    env,
    encoding: 'utf8',
  });
  if (error ?? signal) throw new Error(`ps does not work: ${error?.message ?? signal}`);
  const [state = '', ...time] = stdout.trim().split(/\s+/);
  return time.length === 0 || state.startsWith('Z') ? null : String(Date.parse(`${time.join(' ')} UTC`) / 1000);
}

/** Tells a process from a later one with the same id. Null once it has ended. */
function startTimeOf(pid: number): string | null {
  if (process.platform !== 'linux') return startTimeByPs(pid);
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, 'latin1');
    const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
    return fields[0] === 'Z' ? null : (fields[19] ?? null);
  } catch {
    return null;
  }
}

/** Process ids can be compared only within one user's view of one machine, and an engine may serve several. */
function viewpoint(): string {
  const namespace = process.platform === 'linux' ? readlinkSync('/proc/self/ns/pid') : process.platform;
  return sha256(`${hostname()}:${namespace}:${process.getuid?.()}`).slice(0, 8);
}

let ownStartTime: string | null = null;

export function newResourceName(): string {
  ownStartTime ??= startTimeOf(process.pid);
  return `trialbox-${viewpoint()}-${process.pid}-${ownStartTime}-${randomBytes(4).toString('hex')}`;
}

/** Made by a trialbox of this user, on this machine, that no longer runs. */
export function isLeftover(name: string): boolean {
  const [, view, pid, startTime] = NAME.exec(name) ?? [];
  return view === viewpoint() && startTimeOf(Number(pid)) !== startTime;
}

/** Whether this user made it on this machine. Only then can `isLeftover` judge it. */
export function isFromHere(name: string): boolean {
  return NAME.exec(name)?.[1] === viewpoint();
}
