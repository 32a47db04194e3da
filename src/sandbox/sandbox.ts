import { PassThrough } from 'node:stream';
import { z } from 'zod';
import { withDeadline } from '../common/clock.js';
import { newResourceName } from '../common/ownership.js';
import { clip } from '../common/text.js';
import { SETUP_TOOLS, TOOLS, TOOL_FOLDERS } from '../ecosystems/ecosystems.js';
import type { ListeningPort, RelayedPort } from '../guest/port-frames.js';
import type { CpuUse } from '../guest/process-table.js';
import {
  GUEST,
  type KeepRules,
  type Leftovers,
  type ProbeTargets,
  type Reads,
  SCRATCH,
  type Seed,
  type Spawn,
  type WorkspaceChanges,
  type WarmFolder,
} from '../guest/protocol.js';
import { writeWithBackpressure } from '../guest/streams.js';
import {
  type Engine,
  type Image,
  type Instance,
  type Limits,
  type Mount,
  type Postmortem,
  START_DEADLINE_MS,
  type ShowStatus,
} from './engine.js';
import { Link, type Sink, type Streams } from './link.js';
import { type Observations, observationsSchema } from './observations.js';
import { type Runtime, supervisorArgv } from './runtime.js';
import type { ServiceSet } from './services/service.js';
import { type OnConnection, type Transport, openTransport } from './transport.js';

const FILE_WORK_DEADLINE_MS = 300_000;
const COLLECT_DEADLINE_MS = 1_800_000;
const ANSWER_DEADLINE_MS = 10_000;
/** Longer than the silence that counts as a cut, so that a stalled network never passes for a frozen supervisor. */
const REMOTE_ANSWER_DEADLINE_MS = 40_000;
const CPU_DEADLINE_MS = 1000;
const REMOVE_DEADLINE_MS = 30_000;

/** What a task adds to its image. */
export interface Dependencies {
  /** A digest of what its setup left, if it has one. */
  id: string | null;
  mounts: Mount[];
  /** Further folders that start empty and can be written. */
  scratch: string[];
  seed: Seed | null;
  warm?: WarmCache[];
}

/** What a compiler made of the dependencies. Its mount is in `Dependencies.mounts` too. */
export interface WarmCache extends WarmFolder {
  mount: Mount;
  /** How long compiling them took. */
  coldMs: number;
}

export interface SandboxSpec {
  engine: Engine;
  runtime: Runtime;
  image: Image;
  limits: Limits;
  /** Folders of the host that must not show. */
  hide: string[];
  mounts?: Mount[];
  /** For every command, on top of the usual variables. */
  env?: Record<string, string>;
  dependencies?: Dependencies;
  /** Only their host names are set up here. The caller starts them, with `RunningServices`. */
  services?: ServiceSet;
  /** What a verifier has instead, if the task gives it an image of its own. */
  verifier?: Pick<SandboxSpec, 'image' | 'env' | 'dependencies'>;
  /** Gets each connection to the relay's port. Without it there is no way out at all. */
  onGatewayConnection?: OnConnection;
  onStatus?: ShowStatus;
}

export interface Command {
  argv: readonly string[];
  env?: Record<string, string>;
  stdin?: string | Buffer;
  stdout?: Sink;
  stderr?: Sink;
}

const commandEndSchema = z.object({
  exitCode: z.int().nullable(),
  signal: z
    .string()
    .regex(/^SIG[A-Z0-9]{1,10}$/)
    .nullable()
    .catch('SIGRT'),
  oomKilled: z.boolean(),
  wallMs: z.number().min(0),
});
export type CommandEnd = z.output<typeof commandEndSchema>;

const cpuUseSchema = z.object({ cpuMs: z.number(), isRunnable: z.boolean(), idleMs: z.number().optional() });
const listeningSchema = z.array(z.object({ host: z.string(), port: z.int(), isLoopbackOnly: z.boolean() }));
const paths = z.array(z.string());
const surveySchema = z.object({
  written: z.array(z.object({ path: z.string(), size: z.number().min(0), isNew: z.boolean() })),
  deleted: paths,
  skipped: paths,
  ignored: z.array(z.object({ path: z.string(), files: paths, isAmongItsKind: z.boolean() })),
  oldFolders: paths,
});
export const readsSchema = z.object({ files: paths, folders: paths });
const leftoversSchema = z.object({ kept: paths, dropped: paths, changed: paths });

/** Everything that a command finds in its environment, beside what its image and its caller add. */
export function baseEnv(image: Image): Record<string, string> {
  const cache = `${GUEST.home}/.cache`;
  const folders = [GUEST.runtime, ...SETUP_TOOLS.map(({ target }) => target)];
  return {
    LANG: 'C.UTF-8',
    ...image.env,
    PATH: [image.env.PATH ?? '/usr/local/bin:/usr/bin:/bin', ...folders.map((folder) => `${folder}/bin`)].join(':'),
    HOME: GUEST.home,
    USER: 'agent',
    TMPDIR: GUEST.tmp,
    XDG_CACHE_HOME: cache,
    GIT_PAGER: 'cat',
    ...Object.fromEntries(TOOLS.flatMap((tools) => Object.entries(tools.variables?.(cache, image.env) ?? {}))),
  };
}

/** One started sandbox, on any engine. */
export class Sandbox {
  private destroyed: Promise<void> | null = null;

  private constructor(
    private readonly link: Link,
    private readonly instance: Instance,
    private readonly spec: SandboxSpec,
    private readonly transport: Transport,
    private readonly release: () => Promise<void>,
  ) {}

  static async prepare(spec: SandboxSpec): Promise<Sandbox> {
    const { engine, image } = spec;
    const name = newResourceName();
    const transport = await openTransport(name, engine, spec.onGatewayConnection);
    let instance: Instance | undefined;
    const release = async (): Promise<void> => {
      try {
        if (instance) await withDeadline(instance.remove(), REMOVE_DEADLINE_MS, 'Removing the sandbox');
      } finally {
        await transport.close();
      }
    };
    try {
      const mounts = [
        ...spec.runtime.mounts,
        ...(image.mounts ?? []),
        ...(spec.mounts ?? []),
        ...(spec.dependencies?.mounts ?? []),
        ...(spec.services ? [spec.services.hosts] : []),
        ...transport.mounts,
      ];
      const launch = engine.launch({
        name,
        image,
        mounts,
        scratch: [...SCRATCH, ...(spec.dependencies?.scratch ?? [])],
        limits: spec.limits,
        hide: spec.hide,
        argv: [...supervisorArgv(engine.runsUnreadableFiles, image.nodeFlags), ...transport.supervisorFlags],
        onStatus: spec.onStatus,
      });
      instance = await (engine.remote ? launch : withDeadline(launch, START_DEADLINE_MS, 'Starting the sandbox'));
      const first = await withDeadline(
        Promise.race([transport.connect(instance), instance.exited]),
        START_DEADLINE_MS,
        'Starting the sandbox',
      );
      if (!first) throw new Error(clip((await instance.postmortem()).log.trim(), 600) || 'the sandbox ended at once');
      return new Sandbox(new Link(first), instance, spec, transport, release);
    } catch (error) {
      await release().catch(() => undefined);
      throw error;
    }
  }

  get isRunning(): boolean {
    return this.link.isOpen;
  }

  private get answerMs(): number {
    return this.spec.engine.remote ? REMOTE_ANSWER_DEADLINE_MS : ANSWER_DEADLINE_MS;
  }

  private envWith(added: Command['env']): Record<string, string> {
    return { ...baseEnv(this.spec.image), ...this.spec.env, ...added };
  }

  /**
   * Replaces the workspace with these tar archives and the dependencies, empties all scratch space, and takes that as
   * the starting point.
   */
  load(...archives: (() => Streams['input'])[]): Promise<void> {
    return this.loadKeeping(undefined, ...archives);
  }

  /** With `keep`, the last command's build stays: the build caches, and these paths in any folder of the repo. */
  async loadKeeping(keep: readonly string[] | undefined, ...archives: (() => Streams['input'])[]): Promise<void> {
    const steps = async (): Promise<void> => {
      await this.link.call({ op: 'reset', keep }, z.null());
      for (const archive of archives) await this.link.call({ op: 'unpack' }, z.null(), { input: archive() });
      const { seed = null, warm: caches = [] } = (archives.length > 0 && this.spec.dependencies) || {};
      const warm = caches.map(({ folder, archive }) => ({ folder, archive }));
      await this.link.call({ op: 'track', seed, folders: TOOL_FOLDERS, warm }, z.null());
    };
    await withDeadline(steps(), FILE_WORK_DEADLINE_MS, 'Loading the workspace');
  }

  /** Undoes any change to the dependencies that were copied in. The mounted ones cannot be changed. */
  async restoreDependencies(): Promise<void> {
    const seed = this.spec.dependencies?.seed;
    if (seed) await withDeadline(this.link.call({ op: 'replant', seed }, z.null()), FILE_WORK_DEADLINE_MS, 'Restoring');
  }

  async writeFiles(files: Record<string, string>): Promise<void> {
    await withDeadline(this.link.call({ op: 'write', files }, z.null()), FILE_WORK_DEADLINE_MS, 'Writing files');
  }

  /** Null unless `file` is a plain file within the limit. */
  async readFile(file: string, limitBytes: number): Promise<Buffer | null> {
    const chunks: Buffer[] = [];
    let bytes = 0;
    const stdout: Sink = (chunk) => {
      bytes += chunk.length;
      if (bytes <= limitBytes) chunks.push(chunk);
    };
    const read = this.link.call({ op: 'read', file, limitBytes }, z.boolean(), { stdout });
    const deadlineMs = this.spec.engine.remote ? FILE_WORK_DEADLINE_MS : ANSWER_DEADLINE_MS;
    const isRead = await withDeadline(read, deadlineMs, 'Reading a file');
    return isRead && bytes <= limitBytes ? Buffer.concat(chunks) : null;
  }

  /** Runs a command in the workspace, with stdin closed after its input. Nothing that it starts outlives it. */
  exec({ argv, env, stdin = '', stdout, stderr }: Command): Promise<CommandEnd> {
    const request = { op: 'exec' as const, argv: [...argv], env: this.envWith(env) };
    return this.link.call(request, commandEndSchema, { input: [Buffer.from(stdin)], stdout, stderr });
  }

  /** Starts a command beside any others, and gives it its input as that comes. */
  spawn({
    input,
    stdout,
    stderr,
    env,
    ...command
  }: Omit<Spawn, 'env'> & Pick<Command, 'env'> & Streams): Promise<CommandEnd> {
    const request = { op: 'spawn' as const, ...command, env: this.envWith(env) };
    return this.link.call(request, commandEndSchema, { input, stdout, stderr });
  }

  listeningPorts(): Promise<ListeningPort[]> {
    return withDeadline(this.link.call({ op: 'listening' }, listeningSchema), this.answerMs, 'Listing ports');
  }

  /** Has the supervisor listen on `ports`, and exchanges the frames of its connections until the sandbox ends. */
  async relayPorts(ports: RelayedPort[], input: Streams['input'], stdout: Sink): Promise<void> {
    await this.link.call({ op: 'relayPorts', ports }, z.null(), { input, stdout });
  }

  /** SIGTERM to the running command's group. Returns whether any process outlives the grace. */
  interrupt(graceMs: number): Promise<boolean> {
    const asked = this.link.call({ op: 'interrupt', graceMs }, z.boolean());
    return withDeadline(asked, graceMs + this.answerMs, 'Interrupting');
  }

  /** SIGTERM to every process, then SIGKILL. A supervisor that does not answer loses its sandbox. */
  async killAll(graceMs: number): Promise<void> {
    const killed = this.link.call({ op: 'killAll', graceMs }, z.null());
    await withDeadline(killed, graceMs + this.answerMs, 'Stopping').catch(() => this.link.close());
  }

  /** Those of `files` that are no longer as they were at the starting point. */
  changedAmong(files: string[]): Promise<string[]> {
    return withDeadline(this.link.call({ op: 'changed', files }, paths), FILE_WORK_DEADLINE_MS, 'Listing changes');
  }

  /** A digest of the workspace, or null if it is changing too fast to have one. */
  fingerprint(): Promise<string | null> {
    const digest = this.link.call({ op: 'fingerprint' }, z.string());
    return withDeadline(digest, this.answerMs, 'Reading the workspace').catch(() => null);
  }

  /** Null if the supervisor does not answer in time. */
  cpuUse(): Promise<CpuUse | null> {
    return withDeadline(this.link.call({ op: 'cpu' }, cpuUseSchema), CPU_DEADLINE_MS, 'Asking').catch(() => null);
  }

  /** What has changed in the workspace. Files in `keep` count even if they are ignored. */
  survey(mostFiles: number, keep: string[]): Promise<WorkspaceChanges> {
    const found = this.link.call({ op: 'survey', mostFiles, keep }, surveySchema);
    return withDeadline(found, FILE_WORK_DEADLINE_MS, 'Listing changes');
  }

  /** These files of the workspace, as an untrusted tar. Leaving the loop early drops the rest. */
  async *pack(files: string[]): AsyncGenerator<Buffer> {
    const archive = new PassThrough().on('error', () => undefined);
    const stdout: Sink = (chunk) => writeWithBackpressure(archive, chunk);
    const packed = this.link.call({ op: 'pack', files }, z.null(), { stdout });
    withDeadline(packed, FILE_WORK_DEADLINE_MS, 'Capturing the workspace').then(
      () => archive.end(),
      (error: Error) => archive.destroy(error),
    );
    yield* archive as AsyncIterable<Buffer>;
  }

  async watchReads(): Promise<void> {
    await withDeadline(this.link.call({ op: 'watchReads' }, z.null()), FILE_WORK_DEADLINE_MS, 'Marking files');
  }

  /** Since `watchReads`. Null if the engine's file system does not show it. */
  reads(): Promise<Reads | null> {
    return withDeadline(
      this.link.call({ op: 'reads' }, readsSchema.nullable()),
      FILE_WORK_DEADLINE_MS,
      'Listing reads',
    );
  }

  /** Streams what a setup has left to `archive`, as an untrusted tar. */
  collect(rules: KeepRules, archive: Sink): Promise<Leftovers> {
    const taken = this.link.call({ op: 'collect', rules }, leftoversSchema, { stdout: archive });
    return withDeadline(taken, COLLECT_DEADLINE_MS, 'Copying the dependencies');
  }

  observe(targets: ProbeTargets): Promise<Observations> {
    return withDeadline(this.link.call({ op: 'probe', targets }, observationsSchema), START_DEADLINE_MS, 'The probe');
  }

  assertRunning(): void {
    this.link.assertOpen();
  }

  /** Throws if the agent has been cut off from the gateway, though the link is open. */
  assertGatewayReachable(): void {
    this.transport.assertIntact();
  }

  /** Why the link closed. */
  postmortem(): Promise<Postmortem> {
    const silent = { oomKilled: false, engineFailed: true, log: 'the engine does not answer' };
    return withDeadline(this.instance.postmortem(), REMOVE_DEADLINE_MS, 'Asking the engine').catch(() => silent);
  }

  destroy(): Promise<void> {
    this.link.close();
    return (this.destroyed ??= this.release());
  }
}
