import type { Writable } from 'node:stream';
import type { RelayedPort } from './port-frames.js';
import { writeWithBackpressure } from './streams.js';

/** Where things are inside every sandbox. */
export const GUEST = {
  workspace: '/workspace',
  home: '/home/agent',
  tmp: '/tmp',
  runtime: '/opt/trialbox/runtime',
  code: '/opt/trialbox/guest',
  /** What lets the supervisor's Node start sooner. */
  start: '/opt/trialbox/start',
  kit: '/opt/trialbox/kit',
  /** What a kit's Python has compiled. */
  bytecode: '/opt/trialbox/bytecode',
  /** What a config adds to an agent. */
  variant: '/opt/trialbox/variant',
  toolchains: '/opt/trialbox/toolchains',
  /** A setup can write here, and trials read what it wrote. */
  deps: '/opt/trialbox/deps',
  /** What a setup left in the workspace. */
  seed: '/opt/trialbox/seed',
  /** Archives of what compilers made of the dependencies. */
  builds: '/opt/trialbox/builds',
  sockets: '/opt/trialbox/sockets',
} as const;
export const SCRATCH: readonly string[] = [GUEST.workspace, GUEST.home, GUEST.tmp];

/** An argument of the supervisor: start only if the kernel keeps a process from tracing its parent. */
export const NEEDS_YAMA = '--needs-yama';

/** An argument of the supervisor, before a number of bytes: no cgroup holds the sandbox to that limit. */
export const WATCH_MEMORY = '--watch-memory=';

/** Arguments of the supervisor: the link is its own input and output, and they lead to a gateway too. */
export const [OVER_STDIO, WITH_GATEWAY] = ['--over-stdio', '--with-gateway'];

export const LINK_SOCKET = 'link.sock';
export const GATEWAY_SOCKET = 'gateway.sock';
/** Below the ephemeral range, and no port that a project's own server is likely to want. */
export const RELAY_PORT = 18_793;

export interface SnapshotCaps {
  files: number;
  bytes: number;
}

/** A new file or folder that .gitignore covers. */
export interface IgnoredPath {
  path: string;
  /** Its text files. None if it holds more than anyone writes by hand. */
  files: string[];
  /** Whether the repo has files of the same type in the same folder. */
  isAmongItsKind?: boolean | undefined;
}

/** How the workspace differs from its starting point. */
export interface WorkspaceChanges {
  written: { path: string; size: number; isNew: boolean }[];
  deleted: string[];
  /** What git cannot hold: FIFOs, sockets, and names that are not UTF-8. */
  skipped: string[];
  ignored: IgnoredPath[];
  /** The folders of the starting point that hold a written file. */
  oldFolders: string[];
}

export interface ProbeTargets {
  /** Files and folders of the host, none of which may show. */
  hostPaths: string[];
  /** A port on which the host listens, on its own loopback. */
  hostPort: number;
}

/** Sources of regular expressions for paths in the workspace. */
export interface KeepRules {
  /** These count only right inside the repo's own folders. */
  usual: string[];
  asked: string[];
}

/** What a setup did to the workspace. */
export interface Leftovers {
  kept: string[];
  dropped: string[];
  /** Files of the repo. These changes are dropped too. */
  changed: string[];
}

/** The paths in the workspace that hold dependencies. */
export interface Seed {
  copied: string[];
  mounted: string[];
  /** Folders inside those, which start empty: what a tool cached during setup may be stale. */
  caches: string[];
}

/** The names of what tools put in a workspace. A star at the start of one stands for any text. */
export interface ToolFolders {
  /** New files in these folders are never part of a patch. */
  litter: string[];
  /** Nor are those in these, in a task that has a setup. */
  installed: string[];
  /** What is ignored and lies in these was not written by hand. */
  caches: string[];
  packages: string[];
  /** Files that show their folder to hold packages, or to be a whole environment that a setup made. */
  marksOfPackages: string[];
  marksOfEnvironment: string[];
}

export const isNamed = (name: string, names: readonly string[]): boolean =>
  names.some((one) => (one.startsWith('*') ? name.endsWith(one.slice(1)) : name === one));

/** What was read of the workspace. Its root is the folder ''. */
export interface Reads {
  files: string[];
  folders: string[];
}

export interface WarmFolder {
  /** By its path from the workspace, which may lead out of it. */
  folder: string;
  archive: string;
}

/** A command that runs beside any others. */
export interface Spawn {
  argv: string[];
  env: Record<string, string>;
  /**
   * When it exits, `own_group` ends its process group and `all` ends every process. `last_process` does so too,
   * but after a success it waits for what the command has left running.
   */
  endsWith: 'own_group' | 'all' | 'last_process';
  timeoutMs?: number | undefined;
}

export type Request =
  | { op: 'unpack' }
  | { op: 'track'; seed: Seed | null; folders: ToolFolders; warm: WarmFolder[] }
  | { op: 'watchReads' }
  | { op: 'reads' }
  | { op: 'replant'; seed: Seed }
  | { op: 'collect'; rules: KeepRules }
  | { op: 'reset'; keep?: readonly string[] }
  | { op: 'changed'; files: string[] }
  | { op: 'fingerprint' }
  | { op: 'cpu' }
  | { op: 'survey'; mostFiles: number; keep: string[] }
  | { op: 'pack'; files: string[] }
  | { op: 'write'; files: Record<string, string> }
  | { op: 'read'; file: string; limitBytes: number }
  | { op: 'exec'; argv: string[]; env: Record<string, string> }
  | ({ op: 'spawn' } & Spawn)
  | { op: 'listening' }
  | { op: 'relayPorts'; ports: RelayedPort[] }
  | { op: 'interrupt'; graceMs: number }
  | { op: 'killAll'; graceMs: number }
  | { op: 'probe'; targets: ProbeTargets };

export const FRAME = { request: 0, input: 1, inputEnd: 2, stdout: 3, stderr: 4, reply: 5, failure: 6 } as const;

/** One message on the link. Frames with the same id belong to one request. */
export interface Frame {
  id: number;
  kind: number;
  payload: Buffer;
}

const HEADER_BYTES = 9;
const LARGEST_PAYLOAD = 16 * 1024 * 1024;

export function encodeFrame(id: number, kind: number, payload: Buffer | string): Buffer {
  const body = typeof payload === 'string' ? Buffer.from(payload) : payload;
  const header = Buffer.allocUnsafe(HEADER_BYTES);
  header.writeUInt32BE(id, 0);
  header.writeUInt8(kind, 4);
  header.writeUInt32BE(body.length, 5);
  return Buffer.concat([header, body]);
}

export function writeFrame(link: Writable, id: number, kind: number, payload: Buffer | string): Promise<void> {
  return writeWithBackpressure(link, encodeFrame(id, kind, payload));
}

export async function* readFrames(link: AsyncIterable<Buffer>): AsyncGenerator<Frame> {
  let pending: Buffer = Buffer.alloc(0);
  for await (const chunk of link) {
    pending = pending.length === 0 ? chunk : Buffer.concat([pending, chunk]);
    while (pending.length >= HEADER_BYTES) {
      const length = pending.readUInt32BE(5);
      if (length > LARGEST_PAYLOAD) throw new Error('a frame on the link is too large');
      const end = HEADER_BYTES + length;
      if (pending.length < end) break;
      yield { id: pending.readUInt32BE(0), kind: pending.readUInt8(4), payload: pending.subarray(HEADER_BYTES, end) };
      pending = pending.subarray(end);
    }
  }
}
