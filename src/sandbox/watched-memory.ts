// How an engine holds a sandbox to its memory limit where the host gives it no cgroup.
import { GiB } from '../common/units.js';
import { WATCH_MEMORY } from '../guest/protocol.js';
import type { LaunchSpec } from './engine.js';

/** An rlimit counts what is only reserved too, so one at the limit itself would fail programs that a cgroup lets run. */
const RLIMIT_ABOVE_BYTES = 4 * GiB;

/** The supervisor watches the sum. The rlimit only stops a process that outruns it. */
export function watchedMemory({ argv, limits }: LaunchSpec): { argv: string[]; rlimitBytes: number } {
  return {
    argv: [...argv, `${WATCH_MEMORY}${limits.memoryBytes}`],
    rlimitBytes: limits.memoryBytes + RLIMIT_ABOVE_BYTES,
  };
}
