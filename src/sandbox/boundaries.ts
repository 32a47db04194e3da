import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { chmod, rm, writeFile } from 'node:fs/promises';
import net from 'node:net';
import { homedir } from 'node:os';
import path from 'node:path';
import { z } from 'zod';
import type { Classification } from '../common/classifications.js';
import { HostError } from '../common/errors.js';
import { SOCKET_ROOT, newResourceName } from '../common/ownership.js';
import { listSome } from '../common/text.js';
import { formatSize } from '../common/units.js';
import { SCRATCH } from '../guest/protocol.js';
import type { Engine, Limits } from './engine.js';
import type { Observations } from './observations.js';
import type { Sandbox, SandboxSpec } from './sandbox.js';

export const boundariesSchema = z.object({
  engine: z.string(),
  checks: z.array(
    z.object({
      name: z.string(),
      /** No trial runs without a `wall`. A `limit` may be missing, except for confidential tasks. */
      kind: z.enum(['wall', 'limit']),
      enforced: z.boolean(),
      detail: z.string(),
    }),
  ),
});
export type Boundaries = z.output<typeof boundariesSchema>;
export type BoundaryCheck = Boundaries['checks'][number];

export interface Expectations {
  limits: Limits;
  hiddenPaths: readonly string[];
  /** `NAME=value` entries of the host that must not have come in. */
  hostEnv: readonly string[];
  /** Scratch folders beside the usual ones. */
  scratch?: readonly string[];
  /** The listener and the files are then on another machine than the sandbox. */
  isRemote?: boolean;
}

export const WALL_CURE =
  'Take it out of the image or the default settings of the engine, or choose another engine with --sandbox.';

const CREDENTIALS = ['.ssh', '.aws', '.gnupg', '.config', '.docker', '.kube', '.netrc', '.npmrc', '.gitconfig'];
const ENGINE_SOCKETS = ['/var/run/docker.sock', '/run/docker.sock', '/run/podman/podman.sock'];
/** Engines and shells set these by themselves, so they can equal the host's by chance. */
const COMMON_ENV = /^(PATH|HOME|HOSTNAME|PWD|OLDPWD|SHLVL|TERM|LANG|_|container)=|=$/;
// Kernels round a size up to whole pages, and a CPU quota to microseconds.
const within = (seen: number | null, asked: number): boolean =>
  seen !== null && seen > 0 && seen <= asked * 1.001 + 0.001;

function judgeWalls(seen: Observations, expected: Expectations): BoundaryCheck[] {
  const wall = (name: string, broken: readonly string[], held: string, breach: string): BoundaryCheck => ({
    name,
    kind: 'wall',
    enforced: broken.length === 0,
    detail: broken.length === 0 ? held : `${breach}: ${listSome(broken)}`,
  });
  // An unmapped owner shows as 65534, so that id proves nothing unless it is the only one mapped.
  const isRenamedRoot =
    seen.uid === seen.hostRootUid && (seen.uid !== 65534 || /^\s*65534\s+0\s/m.test(seen.uidMap ?? ''));
  const allowedWrites = [...SCRATCH, '/dev/shm'];
  // They are named after the repo's folders, which are no part of a bundle's metadata.
  const writable = seen.writable.filter((place) => !expected.scratch?.includes(place));
  const isHidden = (place: string): boolean => expected.hiddenPaths.includes(place);
  const leakedNames = seen.env
    .filter((entry) => expected.hostEnv.includes(entry))
    .map((entry) => entry.split('=', 1).join());
  return [
    wall(
      'non-root',
      seen.uid === 0 || isRenamedRoot ? [`uid ${seen.uid}`] : [],
      `runs as uid ${seen.uid}`,
      'runs as root',
    ),
    wall(
      'capabilities',
      [
        ...seen.capabilities
          .filter((mask) => mask !== null && !/^0+$/.test(mask))
          .map((mask) => `capabilities ${mask}`),
        ...(seen.capabilities.every((mask) => mask === null) ? ['capabilities that cannot be read'] : []),
        ...(seen.noNewPrivileges === '0' ? ['setuid programs'] : []),
      ],
      seen.noNewPrivileges === null ? 'none' : 'none, and none can be gained',
      'it has',
    ),
    wall(
      'writable-paths',
      writable.filter((place) => !allowedWrites.includes(place)),
      `read-only root; writable: ${writable.join(', ')}`,
      'also writable',
    ),
    wall(
      'network',
      [...seen.interfaces.filter((name) => name !== 'lo'), ...(seen.reachedHost ? ["the host's loopback"] : [])],
      expected.isRemote ? 'loopback only' : 'loopback only; a listener on the host could not be reached',
      'it can use',
    ),
    wall(
      'credentials',
      [...new Set(leakedNames), ...seen.visibleHostPaths.filter((place) => !isHidden(place))],
      "none of the host's environment, home, keys or engine sockets",
      'it can see',
    ),
    wall(
      'hidden-tests',
      seen.visibleHostPaths.filter(isHidden),
      'hidden tests, tasks and runs are absent',
      'it can see',
    ),
  ];
}

function judgeLimits({ limits: seen, scratchBytes }: Observations, asked: Limits): BoundaryCheck[] {
  const limit = (name: string, enforced: boolean, held: string, gap: string): BoundaryCheck => ({
    name,
    kind: 'limit',
    enforced,
    detail: enforced ? held : gap,
  });
  const byCgroup = within(seen.processes, asked.processes);
  const watched = `${formatSize(asked.memoryBytes)} is held by watching, with no cgroup, so a short peak can pass`;
  return [
    limit('cpu', within(seen.cpus, asked.cpus), `${seen.cpus} CPUs (cgroup)`, 'no CPU quota is in force'),
    limit(
      'memory',
      within(seen.memoryBytes, asked.memoryBytes),
      `${formatSize(seen.memoryBytes ?? 0)} (cgroup)`,
      within(seen.watchedMemoryBytes, asked.memoryBytes) ? watched : 'no memory limit is in force',
    ),
    limit(
      'processes',
      byCgroup || within(seen.rlimitProcesses, asked.processes),
      byCgroup ? `${seen.processes} (cgroup)` : `${seen.rlimitProcesses} (rlimit)`,
      'no process limit is in force',
    ),
    limit(
      'disk',
      within(scratchBytes, asked.diskBytes + 65_536),
      `${formatSize(scratchBytes)} for each of ${SCRATCH.join(', ')}`,
      'no disk limit is in force',
    ),
  ];
}

export function judgeBoundaries(seen: Observations, expected: Expectations): BoundaryCheck[] {
  return [...judgeWalls(seen, expected), ...judgeLimits(seen, expected.limits)];
}

/** Looks, from inside `sandbox`, for a file and a listener planted on the host and for all else that must not show. */
export async function probeBoundaries(sandbox: Sandbox, spec: SandboxSpec): Promise<Boundaries> {
  const listener = net.createServer((socket) => socket.destroy());
  const planted = path.join(SOCKET_ROOT, newResourceName());
  try {
    await once(listener.listen(0, '127.0.0.1'), 'listening');
    await writeFile(planted, '', { flag: 'wx' });
    await chmod(planted, 0o644);
    // What lies under a path that the sandbox has too is told by the planted file instead.
    const isOnlyOnHost = (place: string): boolean =>
      existsSync(place) && !SCRATCH.includes(place) && !place.startsWith('/workspace/');
    const hiddenPaths = spec.hide.filter(isOnlyOnHost);
    const isRemote = spec.engine.remote !== null;
    const secrets = [
      ...CREDENTIALS.map((name) => path.join(homedir(), name)).filter(isOnlyOnHost),
      // A daemon elsewhere has its socket whether or not this machine has one.
      ...ENGINE_SOCKETS.filter((place) => isRemote || isOnlyOnHost(place)),
    ];
    const hostPaths = [planted, ...secrets, ...hiddenPaths];
    const seen = await sandbox.observe({ hostPaths, hostPort: (listener.address() as net.AddressInfo).port });
    const hostEnv = Object.entries(process.env)
      .filter(([name, value]) => spec.image.env[name] !== value)
      .map(([name, value]) => `${name}=${value}`)
      .filter((entry) => !COMMON_ENV.test(entry));
    const expected = { limits: spec.limits, hiddenPaths, hostEnv, isRemote, scratch: spec.dependencies?.scratch ?? [] };
    return { engine: spec.engine.name, checks: judgeBoundaries(seen, expected) };
  } finally {
    listener.close();
    await rm(planted, { force: true });
  }
}

function describeGaps({ checks }: Boundaries, isRequired: (check: BoundaryCheck) => boolean): string {
  const gaps = checks.filter((check) => !check.enforced && isRequired(check));
  return gaps.map(({ name, detail }) => `\n  ${name}: ${detail}`).join('');
}

/** Throws if a wall does not hold, or if confidential work lacks a limit. */
export function assertBoundaries(boundaries: Boundaries, classification: Classification, engine: Engine): void {
  const walls = describeGaps(boundaries, ({ kind }) => kind === 'wall');
  if (walls) throw new HostError(`A boundary of the ${engine.name} sandbox does not hold:${walls}`, WALL_CURE);
  const limits = describeGaps(boundaries, () => classification === 'confidential');
  if (limits)
    throw new HostError(
      `A confidential task needs every limit, and ${engine.name} lacks some here:${limits}`,
      engine.limitsCure,
    );
}

export function assertStillHolding(boundaries: Boundaries, earlier: Boundaries): void {
  const gaps = describeGaps(boundaries, ({ name }) =>
    earlier.checks.some((check) => check.name === name && check.enforced),
  );
  if (gaps) throw new Error(`a boundary does not hold:${gaps}`);
}
