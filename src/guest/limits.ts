// The limits that the kernel reports for this sandbox, under cgroup v1 or v2. Null means "none seen".
import { readFileSync } from 'node:fs';

export function readText(file: string): string | null {
  try {
    return readFileSync(file, 'utf8');
  } catch {
    return null;
  }
}

/** A control file, believed only if this process is a member of the group that it belongs to. */
function control(controller: string, v1Name: string, v2Name: string): string | null {
  for (const [dir, name] of [
    ['/sys/fs/cgroup', v2Name],
    [`/sys/fs/cgroup/${controller}`, v1Name],
  ]) {
    const isMember = readText(`${dir}/cgroup.procs`)?.split('\n').includes(String(process.pid));
    const value = isMember ? readText(`${dir}/${name}`) : null;
    if (value !== null) return value.trim();
  }
  return null;
}

/** "max", "unlimited", -1 and the huge number of cgroup v1 all mean no limit. */
function limit(text: string | null | undefined): number | null {
  const value = Number(text ?? NaN);
  return value > 0 && Number.isSafeInteger(value) ? value : null;
}

function rlimit(label: string): number | null {
  return limit(new RegExp(`^Max ${label} +\\S+ +(\\S+)`, 'm').exec(readText('/proc/self/limits') ?? '')?.[1]);
}

export interface ObservedLimits {
  memoryBytes: number | null;
  processes: number | null;
  cpus: number | null;
  rlimitProcesses: number | null;
}

export function observeLimits(): ObservedLimits {
  const [quota, v2Period] = control('cpu', 'cpu.cfs_quota_us', 'cpu.max')?.split(' ') ?? [];
  const [quotaUs, periodUs] = [limit(quota), limit(v2Period ?? readText('/sys/fs/cgroup/cpu/cpu.cfs_period_us'))];
  return {
    memoryBytes: limit(control('memory', 'memory.limit_in_bytes', 'memory.max')),
    processes: limit(control('pids', 'pids.max', 'pids.max')),
    cpus: quotaUs !== null && periodUs !== null ? quotaUs / periodUs : null,
    rlimitProcesses: rlimit('processes'),
  };
}

export function oomKillsIn(events: string | null): number {
  return Number(/^oom_kill (\d+)/m.exec(events ?? '')?.[1] ?? 0);
}

export function countOomKills(): number {
  return oomKillsIn(control('memory', 'memory.oom_control', 'memory.events'));
}
