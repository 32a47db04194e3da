import type { Readable, Writable } from 'node:stream';
import type { EngineName } from './engines.js';

export const START_DEADLINE_MS = 120_000;

export interface Limits {
  cpus: number;
  memoryBytes: number;
  processes: number;
  diskBytes: number;
}

/** A folder or file of the host, always read-only. It must not change while this process runs. */
export interface Mount {
  source: string;
  target: string;
  /** Paths inside it that no sandbox reads there. An engine that has to copy it leaves them out. */
  unused?: string[];
}

/** The root file system of a sandbox. */
export interface Image {
  name: string;
  /** Its digest. With bubblewrap, which runs on the host's own programs, a digest of their versions. */
  id: string;
  /** The environment that the image asks for. */
  env: Record<string, string>;
  /** With bubblewrap, the toolchains that are added to the host's programs. Elsewhere, what `nodeFlags` need. */
  mounts?: Mount[];
  /** For the supervisor's Node. */
  nodeFlags?: string[];
  defaults?: ImageDefaults;
}

/** How an image expects to be started. Only a service's image is started that way. */
export interface ImageDefaults {
  entrypoint: string[];
  command: string[];
  workingDir: string;
  volumes: string[];
  /** The TCP ports that it exposes. */
  ports: number[];
  /** A shell command, or a list of words. */
  healthCheck: string | string[] | null;
}

export interface LaunchSpec {
  /** Starts with the id of the process that owns it, so that leftovers can be told from live sandboxes. */
  name: string;
  image: Image;
  limits: Limits;
  mounts: Mount[];
  /** The folders that start empty and can be written, each up to the disk limit. They may lie inside mounts. */
  scratch: string[];
  /** Folders of the host that must not show, even if they lie inside a system folder. */
  hide: string[];
  argv: string[];
  /** Hears of mounts that have to be sent first. */
  onStatus?: ShowStatus | undefined;
}

export interface Postmortem {
  oomKilled: boolean;
  /** The engine itself went away, which nothing inside a sandbox can cause. */
  engineFailed: boolean;
  log: string;
}

/** A started container, or bubblewrap's equivalent. */
export interface Instance {
  /** The supervisor's stdin and stdout, on a remote daemon only. No other process of the sandbox can open them. */
  stdio?: { stdin: Writable; stdout: Readable } | undefined;
  exited: Promise<void>;
  postmortem(): Promise<Postmortem>;
  remove(): Promise<void>;
}

export type ShowStatus = (line: string) => void;

export interface BuildOptions {
  /** A tar of a Debian root filesystem to build on, or `true` to make one. Left out, the registry is tried first. */
  rootfs?: string | true | undefined;
  onStatus: ShowStatus;
}

export interface TaskImageRecipe {
  /** The build context, as a tar. */
  archive: Buffer;
  digest: string;
  dockerfile: string;
  network: 'none' | 'default' | 'host';
  /** Called only if the image is not there yet. */
  onBuild(): void;
  signal: AbortSignal;
}

/** The daemon took the work on, and reports that it failed. */
export class BuildError extends Error {
  constructor(
    message: string,
    readonly lastLines: string[] = [],
  ) {
    super(message);
  }
}

/** A processor, as Node names it. */
export type Arch = 'x64' | 'arm64';

/** A daemon that shares no file or socket with trialbox. */
export interface Remote {
  /** As the user's address names it. Null for a virtual machine on this one. */
  readonly host: string | null;
  readonly arch: Arch;
  readonly cores: number;
  readonly memoryBytes: number;
  /** Where trialbox can log in: the name that the host resolves to, and what runs a shell command there. */
  readonly login: { hostname: string; argv: readonly string[] } | null;
}

/** What differs between Docker, Podman and bubblewrap. All else goes through the supervisor. */
export interface Engine {
  readonly name: EngineName;
  readonly version: string;
  /** Null if sandboxes can be given this machine's files and sockets. */
  readonly remote: Remote | null;
  /** The host user who must be able to enter the mounted folders, if that is not the one running trialbox. */
  readonly mountsAsUid: number | undefined;
  /** False under gVisor. */
  readonly runsUnreadableFiles: boolean;
  /** Finds, fetches or refuses an image. With no name, the default one. Without `onFetch`, it is never fetched. */
  image(name: string | undefined, onFetch?: ShowStatus): Promise<Image>;
  /** Builds the default image anew. Null for an engine that needs none. */
  readonly buildImage: ((options: BuildOptions) => Promise<void>) | null;
  /** Finds or builds the image of a task's Dockerfile. Null for an engine that runs no images. */
  readonly buildTaskImage: ((recipe: TaskImageRecipe) => Promise<Image>) | null;
  isAlive(): Promise<boolean>;
  /** A remote one keeps its own deadline, since sending the mounts may take any time. */
  launch(spec: LaunchSpec): Promise<Instance>;
  /** Removes what is left of the sandboxes whose name `isLeftover` accepts, and of own ones that could not be removed. */
  reap(isLeftover: (name: string) => boolean): Promise<void>;
  /** How to get the resource limits that this host does not enforce. */
  readonly limitsCure: string;
}
