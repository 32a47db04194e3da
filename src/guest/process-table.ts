// The processes of this sandbox, as /proc lists them.
import { readdirSync } from 'node:fs';
import { readText } from './limits.js';

/** /proc counts in hundredths of a second, whatever the kernel's own tick is. */
const MS_PER_TICK = 10;

export interface ProcessEntry {
  pid: number;
  parent: number;
  /** `R` if it runs or waits for a core, and `Z` once it has ended. */
  state: string;
  cpuMs: number;
  /** Of the children that it has waited for. */
  childrenCpuMs: number;
}

/** Reads /proc/PID/stat. The name in it is the process's own choice, and may hold anything. */
export function parseStat(stat: string): ProcessEntry {
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  const timeAt = (at: number): number => (Number(fields[at]) + Number(fields[at + 1])) * MS_PER_TICK;
  return {
    pid: parseInt(stat, 10),
    parent: Number(fields[1]),
    state: fields[0] ?? '',
    cpuMs: timeAt(11),
    childrenCpuMs: timeAt(13),
  };
}

export function listProcesses(): ProcessEntry[] {
  return readdirSync('/proc').flatMap((name) => {
    const stat = /^\d+$/.test(name) && readText(`/proc/${name}/stat`);
    return stat ? [parseStat(stat)] : [];
  });
}

/** Every process does, except the first one and the supervisor. */
export const belongsToCommand = ({ pid }: ProcessEntry): boolean => pid !== 1 && pid !== process.pid;

export interface CpuUse {
  /** By all commands so far. */
  cpuMs: number;
  isRunnable: boolean;
  /** Of all the cores of the sandbox's machine, since it started. */
  idleMs?: number | undefined;
}

export function cpuUse(): CpuUse {
  const all = listProcesses();
  return {
    cpuMs: all.reduce((sum, one) => sum + one.childrenCpuMs + (belongsToCommand(one) ? one.cpuMs : 0), 0),
    isRunnable: all.some((one) => belongsToCommand(one) && one.state === 'R'),
    idleMs: 1000 * Number(readText('/proc/uptime')?.split(' ')[1]) || 0,
  };
}
