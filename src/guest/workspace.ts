import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import type { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import tar from 'tar-fs';
import { archiveOf, findLeftovers, hideFromGit, plantSeed } from './dependencies.js';
import { pathsInIndex } from './git-index.js';
import { IgnoreRules } from './ignore-rules.js';
import { listMounts } from './mounts.js';
import { GUEST, type KeepRules, type Leftovers, SCRATCH, type Seed, type SnapshotCaps } from './protocol.js';

const PLAIN_READ = fs.constants.O_RDONLY | fs.constants.O_NOFOLLOW | fs.constants.O_NONBLOCK;
const LARGEST_IGNORE_FILE = 1024 * 1024;
const LARGEST_INDEX = 32 * 1024 * 1024;
const LARGEST_FINGERPRINTED_FILE = 8 * 1024 * 1024;

export interface Changes {
  written: string[];
  deleted: string[];
  /** What git cannot hold: FIFOs, sockets, and names that are not UTF-8. */
  skipped: string[];
}

/** Null for a missing file, a link, a FIFO, or a file over the limit. */
export function openPlainFile(file: string, limitBytes: number): Readable | null {
  const stats = fs.lstatSync(file, { throwIfNoEntry: false });
  if (!stats?.isFile() || stats.size > limitBytes) return null;
  return fs.createReadStream(file, { fd: fs.openSync(file, PLAIN_READ) });
}

function readPlainFile(file: string, onChunk: (chunk: Buffer) => void): void {
  const fd = fs.openSync(file, PLAIN_READ);
  try {
    const chunk = Buffer.allocUnsafe(Math.min(fs.fstatSync(fd).size + 1, 1024 * 1024));
    for (let length; (length = fs.readSync(fd, chunk)) > 0;) onChunk(chunk.subarray(0, length));
  } finally {
    fs.closeSync(fd);
  }
}

/** Type, mode and size. Two files that differ in these need not be read. */
const shapeOf = (stats: fs.Stats): string => `${stats.isSymbolicLink() ? 'link' : stats.mode & 0o100}:${stats.size}`;

function digestOf(file: string, stats: fs.Stats): string {
  const hash = createHash('sha256');
  if (stats.isSymbolicLink()) hash.update(fs.readlinkSync(file));
  else readPlainFile(file, (chunk) => hash.update(chunk));
  return hash.digest('base64');
}

/** The owner can always get access back, so `chmod 000` hides nothing. */
function regainAccess(place: string, stats: fs.Stats, bits: number): void {
  if (!stats.isSymbolicLink() && (stats.mode & bits) !== bits) fs.chmodSync(place, stats.mode | bits);
}

function readSmallFile(file: string, limitBytes: number): Buffer | null {
  const stats = fs.lstatSync(file, { throwIfNoEntry: false });
  if (!stats?.isFile() || stats.size > limitBytes) return null;
  regainAccess(file, stats, 0o400);
  const chunks: Buffer[] = [];
  readPlainFile(file, (chunk) => chunks.push(Buffer.from(chunk)));
  return Buffer.concat(chunks);
}

const withParents = (file: string): string[] => [...file.matchAll(/\/|$/g)].map(({ index }) => file.slice(0, index));

/** Leaves mounts as they are. */
function emptyFolder(dir: string, mounts: ReadonlyMap<string, unknown>): void {
  regainAccess(dir, fs.lstatSync(dir), 0o700);
  for (const name of fs.readdirSync(dir)) {
    const place = path.join(dir, name);
    if (mounts.has(place)) continue;
    if (fs.lstatSync(place, { throwIfNoEntry: false })?.isDirectory()) emptyFolder(place, mounts);
    fs.rmSync(place, { recursive: true, force: true });
  }
}

/** The repo inside the sandbox. Changes are found by content, since the git folder there is the agent's. */
export class Workspace {
  private readonly tracked = new Map<string, { shape: string; digest: string }>();
  private readonly trackedFolders = new Set<string>();
  private readonly originalIgnores = new Map<string, string>();
  /** Where the dependencies are. Null for a task with no setup. */
  private installed: ReadonlySet<string> | null = null;

  constructor(private readonly root: string) {}

  async unpack(archive: Readable): Promise<void> {
    const options = { validateSymlinks: false, utimes: false, umask: 0o022, readable: true, writable: false };
    await pipeline(archive, tar.extract(this.root, options));
  }

  /** Empties the workspace and all other scratch space. */
  reset(): void {
    const mounts = listMounts();
    const inner = [...mounts].filter(([dir, { readOnly }]) => !readOnly && dir.startsWith(`${this.root}/`));
    for (const dir of [...SCRATCH, '/dev/shm', ...inner.map(([place]) => place)]) emptyFolder(dir, mounts);
  }

  /** Adds the dependencies, and takes all else that is there now as the starting point. */
  start(seed: Seed | null): void {
    for (const known of [this.tracked, this.trackedFolders, this.originalIgnores]) known.clear();
    this.installed = seed && new Set([...seed.copied, ...seed.mounted]);
    if (seed) {
      plantSeed(seed);
      hideFromGit(seed);
    }
    this.track('');
  }

  /** After a setup: sends an archive of what is to be kept, with paths from the root of the sandbox. */
  async collect(rules: KeepRules, send: (archive: Readable) => Promise<void>): Promise<Leftovers> {
    const found = findLeftovers(rules, (file) => this.tracked.has(file) || this.trackedFolders.has(file));
    await send(archiveOf([GUEST.deps, ...found.kept.map((file) => this.at(file))]));
    const isChanged = (file: string): boolean => {
      const stats = fs.existsSync(this.at(file)) ? fs.lstatSync(this.at(file)) : null;
      return stats !== null && stats.isFile() && this.differs(file, stats);
    };
    return { ...found, changed: [...this.tracked.keys()].filter(isChanged).slice(0, 100) };
  }

  private track(dir: string): void {
    const rules = this.readIgnoreFile(dir);
    if (rules !== undefined) this.originalIgnores.set(dir, rules);
    for (const [file, stats] of this.list(dir)) {
      if (stats?.isDirectory()) {
        this.trackedFolders.add(file);
        this.track(`${file}/`);
      } else if (stats) this.tracked.set(file, { shape: shapeOf(stats), digest: digestOf(this.at(file), stats) });
    }
  }

  /** A new file is left out only if both the original ignore rules and the present ones ignore it, and it is not in `keep`. */
  changes(mostFiles: number = Infinity, keep: readonly string[] = [], staged: readonly string[] = []): Changes {
    const isPackage = (file: string): boolean => this.installed !== null && /(^|\/)node_modules(\/|$)/.test(file);
    const kept = new Set(
      [...keep, ...staged.filter((file) => !isPackage(file))]
        .filter((file) => !this.tracked.has(file))
        .flatMap(withParents),
    );
    const [written, skipped, seen] = [[] as string[], [] as string[], new Set<string>()];
    const visit = (dir: string, outerOriginal: IgnoreRules, outerPresent: IgnoreRules): void => {
      regainAccess(this.at(dir), fs.lstatSync(this.at(dir)), 0o500);
      const original = outerOriginal.inside(dir, this.originalIgnores.get(dir));
      const present = outerPresent.inside(dir, this.readIgnoreFile(dir));
      for (const [file, stats] of this.list(dir)) {
        const isFolder = stats?.isDirectory() ?? false;
        const isTracked = isFolder ? this.trackedFolders.has(file) : this.tracked.has(file);
        const isIgnored = (): boolean =>
          isPackage(file) || (original.ignores(file, isFolder) && present.ignores(file, isFolder));
        if (!isTracked && !kept.has(file) && isIgnored()) continue;
        if (isFolder) visit(`${file}/`, original, present);
        else if (stats?.isFile() || stats?.isSymbolicLink()) {
          seen.add(file);
          if (this.differs(file, stats)) written.push(file);
          if (written.length > mostFiles) throw new Error(`more than ${mostFiles} files changed (caps.files)`);
        } else if (skipped.length < 100) skipped.push(file);
      }
    };
    visit('', new IgnoreRules(), new IgnoreRules());
    return { written, deleted: [...this.tracked.keys()].filter((file) => !seen.has(file)), skipped };
  }

  /** The same for two moments only if the files are the same. */
  fingerprint(): string {
    const { written, deleted } = this.changes();
    const hash = createHash('sha256').update(deleted.join('\0'));
    for (const file of written) {
      const stats = fs.lstatSync(this.at(file));
      const content = stats.size > LARGEST_FINGERPRINTED_FILE ? stats.mtimeMs : digestOf(this.at(file), stats);
      hash.update(`\0${file}\0${shapeOf(stats)}\0${content}`);
    }
    return hash.digest('hex');
  }

  /** Sends what was written as an archive. An ignored file that was added to git by force is meant to be in it. */
  async snapshot(
    caps: SnapshotCaps,
    keep: readonly string[],
    send: (archive: Readable) => Promise<void>,
  ): Promise<Omit<Changes, 'written'>> {
    const { written, deleted, skipped } = this.changes(caps.files, keep, this.stagedFiles());
    const bytes = written.reduce((sum, file) => sum + fs.lstatSync(this.at(file)).size, 0);
    if (bytes > caps.bytes) throw new Error(`the changed files hold ${bytes} bytes, too many for caps.patch`);
    await send(tar.pack(this.root, { entries: written }) as unknown as Readable);
    return { deleted, skipped };
  }

  private stagedFiles(): string[] {
    try {
      return pathsInIndex(readSmallFile(this.at('.git/index'), LARGEST_INDEX) ?? Buffer.alloc(0));
    } catch {
      return [];
    }
  }

  private at(file: string): string {
    return path.join(this.root, file);
  }

  private *list(dir: string): Generator<[string, fs.Stats | undefined]> {
    for (const name of fs.readdirSync(this.at(dir)).sort()) {
      if (name !== '.git' && !this.installed?.has(dir + name))
        yield [dir + name, fs.lstatSync(this.at(dir + name), { throwIfNoEntry: false })];
    }
  }

  private differs(file: string, stats: fs.Stats): boolean {
    regainAccess(this.at(file), stats, 0o400);
    const before = this.tracked.get(file);
    return before?.shape !== shapeOf(stats) || before.digest !== digestOf(this.at(file), stats);
  }

  private readIgnoreFile(dir: string): string | undefined {
    return readSmallFile(this.at(`${dir}.gitignore`), LARGEST_IGNORE_FILE)?.toString();
  }
}
