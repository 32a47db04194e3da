// How much of the cores that this process may use has been idle.
import { availableParallelism } from 'node:os';
import { readText } from '../guest/limits.js';
import type { OpenModel } from '../models/model-server.js';
import type { Remote } from '../sandbox/engine.js';
import { Cores } from './cores.js';
import type { Machine } from './machines.js';

/** The numbers in a list such as `0-3,8`. */
export function coresIn(list: string): number[] {
  return [...list.matchAll(/(\d+)(?:-(\d+))?/g)].flatMap(([, first, last = first]) =>
    Array.from({ length: Number(last) - Number(first) + 1 }, (_, at) => Number(first) + at),
  );
}

/** From /proc/stat, which counts in hundredths of a second. A core that waits for a disk is idle too. */
export function idleMsIn(stat: string, cores: ReadonlySet<number>): number {
  return [...stat.matchAll(/^cpu(\d+) \d+ \d+ \d+ (\d+) (\d+)/gm)]
    .filter(([, core]) => cores.has(Number(core)))
    .reduce((sum, [, , idle, ioWait]) => sum + 10 * (Number(idle) + Number(ioWait)), 0);
}

/** Returns a function that gives the idle time so far, summed over the cores. */
function idleClock(): () => number {
  const allowed = /^Cpus_allowed_list:(.*)/m.exec(readText('/proc/self/status') ?? '')?.[1] ?? '';
  const cores = new Set(coresIn(allowed));
  return () => idleMsIn(readText('/proc/stat') ?? '', cores);
}

/** `cpus` is a sandbox's limit. A server of no known kind may only forward, and is taken to use no core. */
export function hostCores(cpus: number, server: OpenModel | undefined, machine: Machine, remote: Remote | null): Cores {
  const isBesideSandboxes = machine === (remote?.host ? 'daemon' : 'here');
  return new Cores({
    ...(remote === null && { idleMs: idleClock() }),
    commandsAtOnce: Math.max(1, Math.floor((remote?.cores ?? availableParallelism()) / cpus)),
    hasLocalModel: server !== undefined && isBesideSandboxes && !['scripted', 'other'].includes(server.facts.kind),
  });
}
