import { spawn } from 'node:child_process';
import { readFile } from 'node:fs/promises';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import { cacheDir, cachedFolder } from '../common/cache.js';
import { InputError } from '../common/errors.js';
import { findProgram } from '../common/find-program.js';
import { shipped } from '../common/package.js';
import { sha256 } from '../common/text.js';
import { MiB } from '../common/units.js';
import { Cgroup, reapCgroups } from './cgroup.js';
import type { Engine, Instance, LaunchSpec } from './engine.js';
import { GUEST_UID } from './etc-files.js';
import { type HostRoot, maskArgs, prepareHostRoot, systemFolderArgs } from './host-root.js';
import { copyWithMode } from './runtime-files.js';
import { watchedMemory } from './watched-memory.js';

/** Started by root, a user namespace would only rename root. This id lies in a range that distributions leave unused. */
const HOST_UID_FOR_ROOT = 60999;
const NAMESPACES = [
  '--unshare-user',
  '--unshare-pid',
  '--unshare-net',
  '--unshare-ipc',
  '--unshare-uts',
  '--unshare-cgroup-try',
];
/** Waits until the host has moved it into its cgroup, so that no process starts outside. */
const HOLD = 'read -r _ && ulimit -c 0 && exec "$@" </dev/null';

interface Bubblewrap {
  program: string;
  /** Its `--help`. Older releases lack some options. */
  help: string;
  root: HostRoot;
  user: { uid?: number; gid?: number };
}

/** Root's own copy may lie where the sandbox's user cannot run it. */
async function reachableCopy(program: string): Promise<string> {
  if (/^\/(usr|bin)\//.test(program)) return program;
  const name = `bwrap-${sha256(await readFile(program)).slice(0, 12)}`;
  const dir = await cachedFolder('runtime', name, (draft) => copyWithMode(program, path.join(draft, 'bwrap'), 0o755));
  return path.join(dir, 'bwrap');
}

function argumentsFor({ help, root }: Bubblewrap, spec: LaunchSpec, cgroup: Cgroup): string[] {
  const tmpfs = (dir: string, bytes: number): string[] => [
    ...(help.includes('--size') ? ['--size', String(bytes)] : []),
    ...['--tmpfs', dir],
  ];
  const watched = cgroup.enforces('memory') ? null : watchedMemory(spec);
  // Set inside the user namespace, where the process count is the sandbox's own.
  const rlimits = [
    ...(cgroup.enforces('pids') ? [] : [`--nproc=${spec.limits.processes}`]),
    ...(watched ? [`--data=${watched.rlimitBytes}`] : []),
  ];
  // Outer folders first, or they would cover the inner ones.
  const folders = [
    ...spec.scratch.map((target) => ({ target, args: tmpfs(target, spec.limits.diskBytes) })),
    ...[...spec.mounts, ...cgroup.mounts].map(({ source, target }) => ({
      target,
      args: ['--ro-bind', source, target],
    })),
  ].sort((a, b) => a.target.length - b.target.length);
  return [
    ...NAMESPACES,
    ...(help.includes('--disable-userns') ? ['--disable-userns'] : []),
    ...['--uid', String(GUEST_UID), '--gid', String(GUEST_UID), '--hostname', 'trialbox', '--cap-drop', 'ALL'],
    ...['--die-with-parent', '--new-session', '--chdir', '/', '--setenv', 'PATH', '/usr/bin:/bin'],
    ...root.args,
    ...maskArgs(spec.hide),
    ...['--proc', '/proc', '--dev', '/dev', ...tmpfs('/dev/shm', 64 * MiB), '--remount-ro', '/dev'],
    ...folders.flatMap(({ args }) => args),
    ...['--remount-ro', '/', '--'],
    ...(rlimits.length > 0 ? ['prlimit', ...rlimits, '--'] : []),
    ...(watched ?? spec).argv,
  ];
}

async function launch(bubblewrap: Bubblewrap, spec: LaunchSpec): Promise<Instance> {
  const cgroup = new Cgroup(spec.name, spec.limits);
  const args = ['-c', HOLD, 'sh', bubblewrap.program, ...argumentsFor(bubblewrap, spec, cgroup)];
  const child = spawn('/bin/sh', args, {
    ...bubblewrap.user,
    env: {},
    cwd: '/',
    // Ctrl-C is for trialbox, which stops the agent in order.
    detached: true,
    stdio: ['pipe', 'ignore', 'pipe'],
  });
  let log = '';
  const note = (text: Buffer | Error): void => {
    log = (log + text.toString()).slice(-2000);
  };
  const exited = new Promise<void>((resolve) => child.on('error', note).on('close', () => resolve()));
  child.stderr.on('data', note);
  child.stdin.on('error', note);
  const remove = async (): Promise<void> => {
    child.kill('SIGKILL');
    await exited;
    await cgroup.remove();
  };
  try {
    if (child.pid !== undefined) await cgroup.join(child.pid);
    child.stdin.end('\n');
  } catch (error) {
    await remove();
    throw error;
  }
  const postmortem: Instance['postmortem'] = async () => {
    await Promise.race([exited, sleep(500)]);
    const cure = /Permission denied/.test(log)
      ? `\nThe sandbox's user must be able to enter ${cacheDir()} and any kit.`
      : '';
    const oomKilled = cgroup.sawOomKill();
    // Nothing inside can signal the outer process, so only the host or the memory limit can have killed it.
    return { oomKilled, engineFailed: child.signalCode !== null && !oomKilled, log: log.trim() + cure };
  };
  return { exited, postmortem, remove };
}

export async function openBubblewrap(ociRuntime: string | undefined): Promise<Engine> {
  if (process.platform !== 'linux') throw new Error('it needs Linux. Use Docker, here or on another machine.');
  if (ociRuntime !== undefined) throw new Error('sandbox.runtime needs Docker or Podman.');
  const found = findProgram('bwrap', process.env, shipped('.tools/bin'));
  if (found === undefined) throw new Error('bwrap is not on PATH. Install the bubblewrap package.');
  const isRoot = process.getuid?.() === 0;
  const user = isRoot ? { uid: HOST_UID_FOR_ROOT, gid: HOST_UID_FOR_ROOT } : {};
  const program = isRoot ? await reachableCopy(found) : found;
  const root = await prepareHostRoot();
  const run = (...args: string[]): Promise<{ failed: boolean; all: string }> =>
    execa(program, args, { ...user, cwd: '/', reject: false, all: true, stdin: 'ignore' });
  const [version, help, testStart] = await Promise.all([
    run('--version'),
    run('--help'),
    // Binding all of / fails if any mount of the host goes away meanwhile, as when a container stops.
    run(...NAMESPACES, ...systemFolderArgs(), '--proc', '/proc', '/bin/sh', '-c', ':'),
  ]);
  if (testStart.failed) {
    throw new Error(
      `${testStart.all?.trim() || 'bwrap cannot start'}. Allow unprivileged user namespaces: on Ubuntu 24.04, with an AppArmor profile for bwrap. docs/troubleshooting.md of trialbox has the commands.`,
    );
  }
  const bubblewrap = { program, help: help.all, root, user };
  return {
    name: 'bubblewrap',
    version: version.all.replace(/^bubblewrap /, ''),
    remote: null,
    mountsAsUid: user.uid,
    runsUnreadableFiles: true,
    limitsCure:
      'Start trialbox with "systemd-run --user --scope -p Delegate=yes", or use Docker. ' +
      'That takes cgroup v2, and for a CPU quota, cpu in the Delegate= of user@.service. A disk limit needs bubblewrap 0.7 or later.',
    image: (name) => {
      if (name === undefined) return Promise.resolve(root.image);
      const cure = 'Use "--sandbox docker" or "--sandbox podman", or name no image.';
      return Promise.reject(
        new InputError(`bubblewrap cannot run the image "${name}": it has only this host's programs.`, cure),
      );
    },
    buildImage: null,
    buildTaskImage: null,
    isAlive: () => Promise.resolve(true),
    launch: (spec) => launch(bubblewrap, spec),
    reap: reapCgroups,
  };
}
