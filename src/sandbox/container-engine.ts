import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type Docker from 'dockerode';
import { z } from 'zod';
import { withDeadline } from '../common/clock.js';
import { messageOf } from '../common/errors.js';
import { suggest } from '../common/text.js';
import { type Daemon, type DaemonName, SANDBOX_LABEL, connectDaemon, removeContainer } from './daemon.js';
import type { Engine, Instance, LaunchSpec, Mount, Postmortem } from './engine.js';
import { HOSTS_FILE, prepareEtcFiles } from './etc-files.js';
import { buildDefaultImage, findImage, taskImageBuilder } from './images.js';
import { RemoteDaemon } from './remote/remote-daemon.js';
import { watchedMemory } from './watched-memory.js';

/** `nobody`, whom nearly every image knows by name. */
const UID = 65534;
/** A shell as the first process reaps orphans, and needs no init program from the engine. */
const INIT = ['/bin/sh', '-c', '"$@"; exit $?', 'sh'];
/** The cure for each known error in the log of a sandbox that has ended. */
const CURES: readonly (readonly [RegExp, string])[] = [
  [
    /sealed-loader: Permission denied/,
    'Move TRIALBOX_CACHE off a noexec mount. A runtime that is gVisor must have "runsc" in its name or path.',
  ],
  [
    /ECONNREFUSED.*link\.sock/,
    'A sandbox.runtime must let Unix sockets of the host in: give gVisor the flag --host-uds=open.',
  ],
];
const ROOTLESS_CURE =
  'A rootless daemon needs cgroup v2, with cpu, memory and pids delegated to its user (Delegate= in user@.service).';
const RUNTIME_CURE =
  'A sandbox.runtime with a kernel of its own hides the cgroup from the probe, so these limits cannot be proved.';

interface Launcher {
  daemon: Daemon;
  remote: RemoteDaemon | null;
  ociRuntime: string | undefined;
  /** With a hosts file of our own, Docker need not set up even the network "none", which takes a third of a start. */
  hostsFile: string | null;
}

function limitsFor({ name, info }: Daemon, spec: LaunchSpec): Docker.HostConfig {
  const { limits } = spec;
  const { rlimitBytes } = watchedMemory(spec);
  // What the daemon says it cannot enforce would be refused, so it is left out. The probe then reports the gap.
  const isPodman = name === 'podman';
  return {
    ...(info.MemoryLimit && { Memory: limits.memoryBytes }),
    ...(info.MemoryLimit && info.SwapLimit && { MemorySwap: limits.memoryBytes }),
    ...(info.CpuCfsQuota && { CpuPeriod: 100_000, CpuQuota: Math.round(limits.cpus * 100_000) }),
    ...(info.PidsLimit && { PidsLimit: limits.processes }),
    Ulimits: [
      { Name: 'core', Soft: 0, Hard: 0 },
      ...(info.MemoryLimit ? [] : [{ Name: 'data', Soft: rlimitBytes, Hard: rlimitBytes }]),
      // Podman's own defaults can lie above the host's hard limits.
      ...(isPodman ? [{ Name: 'nofile', Soft: 4096, Hard: 4096 }] : []),
      ...(isPodman
        ? [{ Name: 'nproc', Soft: Math.max(4096, limits.processes), Hard: Math.max(4096, limits.processes) }]
        : []),
    ],
  };
}

/** A service brings its own hosts file, and so does a sandbox that has services. */
const hasOwnHosts = ({ mounts }: LaunchSpec): boolean => mounts.some(({ target }) => target === HOSTS_FILE);

function containerOptions(
  { daemon, ociRuntime, hostsFile }: Launcher,
  spec: LaunchSpec,
): Docker.ContainerCreateOptions {
  const emptyAndOwned = daemon.name === 'podman' ? 'notmpcopyup,U' : `uid=${UID},gid=${UID}`;
  const scratch = `rw,exec,nosuid,nodev,size=${spec.limits.diskBytes},mode=0755,${emptyAndOwned}`;
  // Podman would make these writable in a read-only container.
  const sealed = daemon.name === 'podman' ? ['/run', '/var/tmp'].filter((dir) => !spec.scratch.includes(dir)) : [];
  return {
    name: spec.name,
    NetworkDisabled: hostsFile !== null,
    Image: spec.image.id,
    Labels: { [SANDBOX_LABEL]: spec.name },
    Hostname: 'trialbox',
    User: `${UID}:${UID}`,
    WorkingDir: '/',
    Entrypoint: INIT,
    Cmd: daemon.info.MemoryLimit ? spec.argv : watchedMemory(spec).argv,
    // The image's options are for the image's programs, not for the supervisor.
    Env: ['NODE_OPTIONS=', 'LD_PRELOAD='],
    Healthcheck: { Test: ['NONE'] },
    HostConfig: {
      ...limitsFor(daemon, spec),
      ...(ociRuntime !== undefined && { Runtime: ociRuntime }),
      NetworkMode: 'none',
      // Services need ports such as 80. Docker lets any user listen there by default.
      ...(hasOwnHosts(spec) && daemon.name === 'podman' && { Sysctls: { 'net.ipv4.ip_unprivileged_port_start': '0' } }),
      IpcMode: 'private',
      ReadonlyRootfs: true,
      CapDrop: ['ALL'],
      // SELinux would deny the read-only mounts, and relabelling them would change the user's files.
      SecurityOpt: ['no-new-privileges', 'label=disable'],
      Tmpfs: Object.fromEntries([
        ...spec.scratch.map((dir) => [dir, scratch] as const),
        ...sealed.map((dir) => [dir, 'ro,notmpcopyup,mode=0755'] as const),
      ]),
      // The agent can write to the first process's output, so its log must be bounded.
      LogConfig: { Type: 'json-file', Config: { 'max-size': '64k' } },
    },
  };
}

async function postmortem(container: Docker.Container, waitBroke: Promise<boolean>): Promise<Postmortem> {
  // A daemon that has restarted answers again, so the evidence is the request that it dropped.
  if (await Promise.race([waitBroke, sleep(2000, false, { ref: false })])) {
    return { oomKilled: false, engineFailed: true, log: 'the connection to the daemon broke' };
  }
  try {
    const { State } = await container.inspect();
    // It can still be inspected for a moment after someone on the host has had it removed.
    if (/^(removing|dead)$/.test(State.Status))
      return { oomKilled: false, engineFailed: true, log: 'the container was removed' };
    const log = await container.logs({ stdout: true, stderr: true, tail: 20 }).catch(() => Buffer.alloc(0));
    // eslint-disable-next-line no-control-regex -- each line of a log starts with a binary header
    const text = log.toString('latin1').replace(/[\x01\x02]\0{3}[^]{4}/g, '');
    const cure = CURES.find(([symptom]) => symptom.test(text))?.[1] ?? '';
    return { oomKilled: State.OOMKilled, engineFailed: false, log: text + cure };
  } catch (error) {
    return { oomKilled: false, engineFailed: true, log: messageOf(error) };
  }
}

function mountsOf({ hostsFile }: Launcher, spec: LaunchSpec): Mount[] {
  if (hostsFile === null || hasOwnHosts(spec)) return spec.mounts;
  return [...spec.mounts, { source: hostsFile, target: HOSTS_FILE }];
}

async function launch(launcher: Launcher, spec: LaunchSpec): Promise<Instance> {
  const [options, mounts] = [containerOptions(launcher, spec), mountsOf(launcher, spec)];
  if (launcher.remote) return launcher.remote.launch(options, { ...spec, mounts });
  const Mounts = mounts.map(({ source, target }) => ({
    Type: 'bind' as const,
    Source: source,
    Target: target,
    ReadOnly: true,
  }));
  const container = await launcher.daemon.api.createContainer({
    ...options,
    HostConfig: { ...options.HostConfig, Mounts },
  });
  try {
    await container.start();
  } catch (error) {
    await removeContainer(container).catch(() => undefined);
    throw error;
  }
  const waiting = new AbortController();
  const waitBroke = container.wait({ abortSignal: waiting.signal }).then(
    (answer) => !z.object({ StatusCode: z.number() }).safeParse(answer).success,
    () => true,
  );
  return {
    exited: waitBroke.then(() => undefined),
    postmortem: () => postmortem(container, waitBroke),
    remove: () => removeContainer(container).finally(() => waiting.abort()),
  };
}

/** Docker and Podman, through the same API. */
export async function openContainerEngine(name: DaemonName, ociRuntime: string | undefined): Promise<Engine> {
  const daemon = await connectDaemon(name);
  const runtimes = Object.keys(daemon.info.Runtimes ?? {});
  if (ociRuntime !== undefined && !runtimes.includes(ociRuntime)) {
    throw new Error(`the daemon has no runtime "${ociRuntime}" (sandbox.runtime). ${suggest(ociRuntime, runtimes)}`);
  }
  const isGvisor =
    ociRuntime !== undefined && /runsc/.test(JSON.stringify([ociRuntime, daemon.info.Runtimes?.[ociRuntime]]));
  const remote = daemon.dialer && new RemoteDaemon(daemon, daemon.dialer);
  if (remote && isGvisor)
    throw new Error(
      "gVisor cannot keep an agent from the supervisor's stream, which a daemon elsewhere needs. Unset sandbox.runtime.",
    );
  // runc brings the loopback up by itself. Other runtimes may count on the daemon for that.
  const isDockerOnRunc = name === 'docker' && (ociRuntime ?? daemon.info.DefaultRuntime) === 'runc';
  const hostsFile = isDockerOnRunc ? path.join(await prepareEtcFiles(), 'hosts') : null;
  // Sandboxes that this process is done with, and that a daemon which was down could not remove.
  const abandoned = new Set<string>();
  const orAbandon = <T>(work: Promise<T>, sandbox: string): Promise<T> =>
    work.catch((error: unknown) => {
      abandoned.add(sandbox);
      throw error;
    });
  return {
    name,
    version: daemon.version,
    remote,
    mountsAsUid: undefined,
    runsUnreadableFiles: !isGvisor,
    limitsCure: isGvisor ? RUNTIME_CURE : ROOTLESS_CURE,
    image: (image, onStatus) => findImage(daemon, image, onStatus),
    buildImage: (options) => buildDefaultImage(daemon, options),
    buildTaskImage: taskImageBuilder(daemon),
    isAlive: () => withDeadline(daemon.api.ping(), 10_000, 'The ping').then(Boolean, () => false),
    launch: async (spec) => {
      const instance = await orAbandon(launch({ daemon, remote, ociRuntime, hostsFile }, spec), spec.name);
      return { ...instance, remove: () => orAbandon(instance.remove(), spec.name) };
    },
    reap: async (isLeftover) => {
      for (const { Id, Labels } of await daemon.api.listContainers({
        all: true,
        filters: { label: [SANDBOX_LABEL] },
      })) {
        const sandbox = Labels[SANDBOX_LABEL] ?? '';
        if (isLeftover(sandbox) || abandoned.has(sandbox) || remote?.volumes.abandoned.has(sandbox))
          await removeContainer(daemon.api.getContainer(Id));
      }
      await remote?.volumes.reap(isLeftover);
    },
  };
}
