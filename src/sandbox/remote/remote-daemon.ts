// Containers on a daemon that shares no file or socket with trialbox.
import { type Duplex, PassThrough } from 'node:stream';
import type Docker from 'dockerode';
import { withDeadline } from '../../common/clock.js';
import { messageOf } from '../../common/errors.js';
import { type Daemon, removeContainer } from '../daemon.js';
import { type Arch, type Instance, type LaunchSpec, type Remote, START_DEADLINE_MS } from '../engine.js';
import type { Dialer } from './dialer.js';
import { ContainerEnd, type DaemonQueries, REPORT_DEADLINE_MS } from './container-end.js';
import { type SentMounts, Volumes } from './volumes.js';
import { DaemonWatch } from './watch.js';

const ARCHS: Record<string, Arch> = { x86_64: 'x64', aarch64: 'arm64' };
/** The first process lets go of the container's stream, which every other could open through /proc. */
const INIT = ['/bin/sh', '-c', 'exec 3<&0; "$@" <&3 3<&- & exec <&- >&- 2>&- 3<&-; wait $!', 'sh'];
const STDOUT_FRAME = 1;

function streamingOptions(
  options: Docker.ContainerCreateOptions,
  { settings }: SentMounts,
): Docker.ContainerCreateOptions {
  return {
    ...options,
    Entrypoint: INIT,
    OpenStdin: true,
    HostConfig: {
      ...options.HostConfig,
      Mounts: settings,
      Init: false,
      // It goes when it ends, whether or not trialbox can still reach it.
      AutoRemove: true,
      // Its output is the link, which holds the code.
      LogConfig: { Type: 'none', Config: {} },
    },
  };
}

export class RemoteDaemon implements Remote {
  readonly host: string | null;
  readonly arch: Arch;
  readonly cores: number;
  readonly memoryBytes: number;
  readonly login: Remote['login'];
  readonly volumes: Volumes;
  private readonly api: Docker;
  private readonly watch: DaemonWatch;

  constructor(
    { api, info }: Daemon,
    private readonly dialer: Dialer,
  ) {
    const arch = ARCHS[info.Architecture];
    if (info.OSType !== 'linux' || arch === undefined)
      throw new Error(`the daemon runs ${info.OSType} on ${info.Architecture}. Use Linux on x86_64 or aarch64.`);
    [this.host, this.login] = [dialer.route.host, dialer.route.login ?? null];
    [this.api, this.arch, this.cores, this.memoryBytes] = [api, arch, info.NCPU, info.MemTotal];
    this.volumes = new Volumes(api, this.host ?? 'the daemon');
    this.watch = new DaemonWatch(api, dialer);
  }

  /** `options` are those of a container on this machine, less its mounts. */
  async launch(options: Docker.ContainerCreateOptions, spec: LaunchSpec): Promise<Instance> {
    const { name } = spec;
    const container = this.api.getContainer(name);
    const end = new ContainerEnd();
    const unwatch = await this.watch.add(name, end);
    let stream: Duplex | undefined;
    const remove = async (): Promise<void> => {
      // The daemon refuses while it is removing the container by itself.
      const removed = removeContainer(container).catch(async (error: unknown) => {
        await end.waitFor(end.events.destroy, REPORT_DEADLINE_MS);
        if (!end.events.destroy.isSet) throw error;
      });
      await Promise.race([removed, end.events.destroy.promise]).finally(() => {
        unwatch();
        stream?.destroy();
      });
    };
    const start = async (sent: SentMounts): Promise<Instance['stdio']> => {
      await this.api.createContainer(streamingOptions(options, sent));
      const attach = async (): Promise<Instance['stdio']> => {
        stream = await this.dialer.upgrade(`/containers/${name}/attach?stream=1&stdin=1&stdout=1&stderr=1`);
        return this.follow(stream, end);
      };
      const steps = [attach(), sent.assertWhole()] as const;
      await Promise.allSettled(steps);
      const [stdio] = await Promise.all(steps);
      await container.start();
      return stdio;
    };
    try {
      // An upload has no deadline. The watch ends one whose connection has stalled.
      const stdio = await withDeadline(start(await this.volumes.send(spec)), START_DEADLINE_MS, 'Starting the sandbox');
      return {
        stdio,
        exited: end.streamEnd.promise,
        postmortem: () => end.postmortem(this.queriesAbout(name)),
        remove,
      };
    } catch (error) {
      await remove().catch(() => undefined);
      throw error;
    }
  }

  private follow(socket: Duplex, end: ContainerEnd): Instance['stdio'] {
    const [stdout, stderr] = [new PassThrough(), new PassThrough()];
    stderr.on('data', (chunk: Buffer) => end.note(chunk));
    // A write can fail because the container has just ended, so an error here proves nothing.
    socket.on('error', () => undefined).on('end', () => socket.destroy());
    socket.on('close', () => {
      end.streamEnd.set();
      stdout.end();
    });
    void end.cut.promise.then(() => socket.destroy());
    this.api.modem.demuxStream(socket, stdout, stderr);
    return { stdin: socket, stdout };
  }

  private queriesAbout(name: string): DaemonQueries {
    return {
      listenAgain: (onOutput) => {
        // This fails if the container has ended, and the daemon's events then say so.
        const attached = this.dialer.upgrade(`/containers/${name}/attach?stream=1&stdout=1`).catch(() => null);
        // The daemon may write an error there too, but not as a frame of stdout.
        const onData = (chunk: Buffer): void => void (chunk[0] === STDOUT_FRAME && onOutput());
        void attached.then((socket) => socket?.on('error', () => undefined).once('data', onData));
        return () => void attached.then((socket) => socket?.destroy());
      },
      whySilent: () =>
        this.api
          .ping()
          .then(() => null, messageOf)
          .finally(() => this.watch.check()),
    };
  }
}
