// What the sandbox looks like from inside, before any agent has run. The host decides what it means.
import { accessSync, constants, readdirSync, statSync, statfsSync } from 'node:fs';
import net from 'node:net';
import { observeLimits, readText } from './limits.js';
import { watchedMemoryBytes } from './memory-watch.js';
import { listMounts } from './mounts.js';
import { type ProbeTargets, SCRATCH } from './protocol.js';

function succeeds(attempt: () => unknown): boolean {
  try {
    return attempt() !== false;
  } catch {
    return false;
  }
}

const isWritable = (place: string): boolean => succeeds(() => accessSync(place, constants.W_OK));

/** Mounts that can hold what the agent writes: not the kernel's own, and not device nodes. */
function writableMounts(): string[] {
  const holdsNoData = /^(proc|sysfs|devpts|mqueue)$/;
  return [...listMounts()]
    .filter(([, { readOnly, type }]) => !readOnly && !holdsNoData.test(type))
    .map(([place]) => place)
    .filter((place) => place === '/' || (isWritable(place) && !statSync(place).isCharacterDevice()));
}

/** An empty folder at a host's path is only a mount point, or the image's own. */
function shows(place: string): boolean {
  return succeeds(() => !statSync(place).isDirectory() || readdirSync(place).length > 0);
}

function canConnect(port: number): Promise<boolean> {
  return new Promise((resolve) => {
    const socket = net.connect(port, '127.0.0.1');
    socket.on('error', () => resolve(false)).on('connect', () => resolve(socket.destroy().destroyed));
  });
}

function sizeOf(place: string): number {
  const { bsize, blocks } = statfsSync(place);
  return bsize * blocks;
}

export async function observeBoundaries({ hostPaths, hostPort }: ProbeTargets): Promise<object> {
  const status = readText('/proc/self/status') ?? '';
  const field = (name: string): string | null => new RegExp(`^${name}:\\s*(\\S+)`, 'm').exec(status)?.[1] ?? null;
  const interfaces = [...(readText('/proc/net/dev') ?? '').matchAll(/^\s*(\S+):/gm)].map(([, name]) => name);
  const routes = [
    ...(readText('/proc/net/route') ?? '')
      .split('\n')
      .slice(1)
      .map((line) => line.split('\t')[0]),
    ...(readText('/proc/net/ipv6_route') ?? '').split('\n').map((line) => line.split(' ').at(-1)),
  ];
  const initEnv = (readText('/proc/1/environ') ?? '').split('\0').filter(Boolean);
  return {
    uid: process.getuid?.(),
    // The host's root owns this file, so it shows who that is here: a user namespace may only have renamed root.
    hostRootUid: statSync('/proc/version').uid,
    uidMap: readText('/proc/self/uid_map'),
    capabilities: ['CapPrm', 'CapEff', 'CapAmb'].map(field),
    noNewPrivileges: field('NoNewPrivs'),
    writable: writableMounts(),
    // Kernels with tunnel modules give every namespace dead devices, so only those with a route count.
    interfaces: interfaces.filter((name) => name === 'lo' || routes.includes(name)),
    reachedHost: await canConnect(hostPort),
    visibleHostPaths: hostPaths.filter(shows),
    env: [...Object.entries(process.env).map(([name, value]) => `${name}=${value}`), ...initEnv],
    scratchBytes: Math.max(...SCRATCH.map(sizeOf)),
    limits: { ...observeLimits(), watchedMemoryBytes },
  };
}
