// Resource limits for bubblewrap, which sets none of its own.
import {
  accessSync,
  chmodSync,
  constants,
  existsSync,
  mkdirSync,
  readdirSync,
  rmdirSync,
  writeFileSync,
} from 'node:fs';
import { writeFile } from 'node:fs/promises';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { codeOf } from '../common/errors.js';
import { oomKillsIn, readText } from '../guest/limits.js';
import type { Limits, Mount } from './engine.js';

const ROOT = '/sys/fs/cgroup';
const CONTROLLERS = ['memory', 'pids', 'cpu'];

/** A cgroup under which this user may make others, and where the sandbox will see its own. */
interface Parent {
  dir: string;
  target: string;
}

function isWritable(place: string): boolean {
  try {
    accessSync(place, constants.W_OK);
    return true;
  } catch {
    return false;
  }
}

function findParents(): Parent[] {
  const memberships = (readText('/proc/self/cgroup') ?? '').split('\n').map((line) => /^\d+:([^:]*):(.*)$/.exec(line));
  const ownGroup = (controller: string): string | undefined =>
    memberships.find((match) => match?.[1]?.split(',').includes(controller))?.[2];
  if (!existsSync(path.join(ROOT, 'cgroup.controllers'))) {
    return CONTROLLERS.map((controller) => ({
      dir: path.join(ROOT, controller, ownGroup(controller) ?? 'absent'),
      target: path.join(ROOT, controller),
    })).filter(({ dir }) => isWritable(dir));
  }
  // Under v2 a group that holds processes cannot have limited children, so take the nearest one above that can.
  for (let dir = path.join(ROOT, ownGroup('') ?? ''); dir.startsWith(ROOT); dir = path.dirname(dir)) {
    const handsDown = readText(path.join(dir, 'cgroup.subtree_control'))?.includes('memory');
    if (handsDown && isWritable(dir) && isWritable(path.join(dir, 'cgroup.procs'))) return [{ dir, target: ROOT }];
  }
  return [];
}

function settingsFor({ memoryBytes, processes, cpus }: Limits): [string, string | number][] {
  const quota = Math.round(cpus * 100_000);
  return [
    ['memory.limit_in_bytes', memoryBytes],
    ['memory.memsw.limit_in_bytes', memoryBytes],
    ['memory.max', memoryBytes],
    ['memory.swap.max', 0],
    ['pids.max', processes],
    ['cpu.cfs_quota_us', quota],
    ['cpu.max', `${quota} 100000`],
  ];
}

/** Kills what is still in the group, and removes it. */
async function removeGroup(dir: string): Promise<void> {
  for (let attempt = 0; attempt < 1000; attempt++) {
    try {
      return rmdirSync(dir);
    } catch (error) {
      if (codeOf(error) === 'ENOENT') return;
      if (codeOf(error) !== 'EBUSY') throw error;
    }
    const pids = (readText(path.join(dir, 'cgroup.procs')) ?? '').split('\n').map(Number);
    for (const pid of pids.filter((one) => one > 0)) {
      try {
        process.kill(pid, 'SIGKILL');
      } catch {
        // It has just ended.
      }
    }
    await sleep(Math.min(attempt + 1, 10));
  }
  throw new Error(`${dir} is still in use`);
}

/** One sandbox's groups: one under v2, one a controller under v1, and none where this user may make none. */
export class Cgroup {
  /** Lets the probe read the limits from inside. */
  readonly mounts: Mount[] = [];
  private readonly applied = new Set<string>();

  constructor(name: string, limits: Limits) {
    for (const { dir, target } of findParents()) {
      const source = path.join(dir, name);
      try {
        mkdirSync(source);
        this.mounts.push({ source, target });
        chmodSync(source, 0o755);
        for (const [file, value] of settingsFor(limits).filter(([file]) => existsSync(path.join(source, file)))) {
          writeFileSync(path.join(source, file), String(value));
          this.applied.add(file.split('.')[0] ?? '');
        }
      } catch {
        // The probe reports a limit that is missing.
      }
    }
  }

  enforces(controller: 'memory' | 'pids'): boolean {
    return this.applied.has(controller);
  }

  /** The kernel takes milliseconds over each move, so it must not hold up this process. */
  async join(pid: number): Promise<void> {
    await Promise.all(this.mounts.map(({ source }) => writeFile(path.join(source, 'cgroup.procs'), String(pid))));
  }

  sawOomKill(): boolean {
    const events = this.mounts.flatMap(({ source }) =>
      ['memory.oom_control', 'memory.events'].map((file) => path.join(source, file)),
    );
    return events.some((file) => oomKillsIn(readText(file)) > 0);
  }

  async remove(): Promise<void> {
    for (const { source } of this.mounts) await removeGroup(source);
  }
}

export async function reapCgroups(isLeftover: (name: string) => boolean): Promise<void> {
  for (const { dir } of findParents()) {
    for (const name of readdirSync(dir).filter(isLeftover)) await removeGroup(path.join(dir, name));
  }
}
