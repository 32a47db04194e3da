// Does what a cgroup would, where there is none: kills the largest process when the sandbox as a whole is over its limit.
import { statSync, statfsSync } from 'node:fs';
import { readText } from './limits.js';
import { listMounts } from './mounts.js';
import { type ProcessEntry, belongsToCommand, listProcesses } from './process-table.js';
import { WATCH_MEMORY } from './protocol.js';

const LOOK_MS = 50;

/** Null where a cgroup holds the limit. */
export const watchedMemoryBytes: number | null =
  Number(process.argv.find((word) => word.startsWith(WATCH_MEMORY))?.slice(WATCH_MEMORY.length)) || null;

/** In bytes. Pages of the image's files are left out, since the kernel can drop them. */
export interface MemoryHeld {
  own: number;
  shared: number;
}

const bytesIn = (text: string, field: string): number =>
  1024 * Number(new RegExp(`^${field}:\\s+(\\d+) kB$`, 'm').exec(text)?.[1] ?? 0);

/** From /proc/PID/status. It is cheap, but counts a page once for each process that has it. */
export const heldAtMost = (status: string): MemoryHeld => ({
  own: bytesIn(status, 'RssAnon') + bytesIn(status, 'VmSwap'),
  shared: bytesIn(status, 'RssShmem'),
});

/** From /proc/PID/smaps_rollup, which divides each page among its holders. Null if it does not say. */
export const heldInFact = (rollup: string): MemoryHeld | null =>
  rollup.includes('Pss_Anon:')
    ? { own: bytesIn(rollup, 'Pss_Anon') + bytesIn(rollup, 'SwapPss'), shared: bytesIn(rollup, 'Pss_Shmem') }
    : null;

/** Shared memory may be a scratch file that is mapped, so only the larger of the two is certain. */
export function totalOf(held: readonly MemoryHeld[], scratchBytes: number): number {
  const sum = (part: keyof MemoryHeld): number => held.reduce((total, one) => total + one[part], 0);
  return sum('own') + Math.max(sum('shared'), scratchBytes);
}

const roughly = ({ pid }: ProcessEntry): MemoryHeld => heldAtMost(readText(`/proc/${pid}/status`) ?? '');

function exactly(processes: readonly ProcessEntry[]): MemoryHeld[] {
  const rollups = new Map(processes.map(({ pid }) => [pid, readText(`/proc/${pid}/smaps_rollup`) ?? '']));
  return processes.flatMap((one) => {
    const rollup = rollups.get(one.pid) ?? '';
    // Between vfork and exec, a child shows all of its parent's memory as its own.
    if (rollup !== '' && rollup === rollups.get(one.parent)) return [];
    return heldInFact(rollup) ?? roughly(one);
  });
}

/** Files in these take memory, and a cgroup counts them. */
function scratchFolders(): string[] {
  return [...listMounts()]
    .filter(([place, { readOnly, type }]) => {
      if (type !== 'tmpfs' || readOnly) return false;
      return statSync(place, { throwIfNoEntry: false })?.isDirectory();
    })
    .map(([place]) => place);
}

function bytesUsedIn(folder: string): number {
  try {
    const { bsize, blocks, bfree } = statfsSync(folder);
    return bsize * (blocks - bfree);
  } catch {
    // A command may have closed the folder above it.
    return 0;
  }
}

let scratch: string[] | undefined;

/** Returns whether it killed a process. */
function enforce(limitBytes: number, folders: readonly string[]): boolean {
  const isOver = (measure: (processes: ProcessEntry[]) => MemoryHeld[]): boolean => {
    const scratchBytes = folders.reduce((sum, folder) => sum + bytesUsedIn(folder), 0);
    return totalOf(measure(listProcesses()), scratchBytes) > limitBytes;
  };
  // Processes are read one after the other, so a fork or an exit in between can spoil one count.
  if (!isOver((all) => all.map(roughly)) || !isOver(exactly) || !isOver(exactly)) return false;
  const [largest] = listProcesses()
    .filter((one) => belongsToCommand(one) && one.state !== 'Z')
    .map((one) => ({ pid: one.pid, bytes: totalOf([roughly(one)], 0) }))
    .sort((a, b) => b.bytes - a.bytes);
  try {
    return largest !== undefined && process.kill(largest.pid, 'SIGKILL');
  } catch {
    // It has just ended.
    return false;
  }
}

/** Watches until the returned function is called, which tells whether a process was killed. */
export function watchMemory(): () => boolean {
  if (watchedMemoryBytes === null) return () => false;
  const folders = (scratch ??= scratchFolders());
  let hasKilled = false;
  const timer = setInterval(() => (hasKilled = enforce(watchedMemoryBytes, folders) || hasKilled), LOOK_MS);
  return () => {
    clearInterval(timer);
    return hasKilled;
  };
}
