// Every container, cgroup and temporary folder is named after the process that made it.
import { randomBytes } from 'node:crypto';
import { readFileSync, readlinkSync } from 'node:fs';
import { hostname } from 'node:os';
import { sha256 } from './text.js';

/** Not TMPDIR: a socket's path has at most 107 bytes, and the engine must be able to reach it. */
export const SOCKET_ROOT = '/tmp';

const NAME = /^trialbox-([0-9a-f]{8})-(\d+)-(\d+)-[0-9a-f]{8}$/;

/** Tells a process from a later one with the same id. Null once it has ended. */
function startTimeOf(pid: number): string | null {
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
  return sha256(`${hostname()}:${readlinkSync('/proc/self/ns/pid')}:${process.getuid?.()}`).slice(0, 8);
}

export function newResourceName(): string {
  return `trialbox-${viewpoint()}-${process.pid}-${startTimeOf(process.pid)}-${randomBytes(4).toString('hex')}`;
}

/** Made by a trialbox of this user, on this machine, that no longer runs. */
export function isLeftover(name: string): boolean {
  const [, view, pid, startTime] = NAME.exec(name) ?? [];
  return view === viewpoint() && startTimeOf(Number(pid)) !== startTime;
}

/** Whether `isLeftover` can tell anything about it. */
export function isFromHere(name: string): boolean {
  return NAME.exec(name)?.[1] === viewpoint();
}
