import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import type { Readable } from 'node:stream';
import { pack, unpack } from './archives.js';
import { findLeftovers, hideFromGit, plantSeed } from './dependencies.js';
import { type FileFingerprint, digestOf, emptyFolder, readPlainFile, regainAccess, shapeOf } from './files.js';
import { pathsInIndex } from './git-index.js';
import { IgnoreRules } from './ignore-rules.js';
import { describeIgnored } from './ignored-files.js';
import { LastBuild } from './last-build.js';
import { listMounts } from './mounts.js';
import { parentsOf } from './parents.js';
import {
  GUEST,
  type IgnoredPath,
  type KeepRules,
  type Leftovers,
  SCRATCH,
  type Seed,
  type WorkspaceChanges,
  type ToolFolders,
  isNamed,
} from './protocol.js';
import { ReadWatch } from './reads.js';

const LARGEST_IGNORE_FILE = 1024 * 1024;
const MOST_IGNORED = 200;
const LARGEST_INDEX = 32 * 1024 * 1024;
const LARGEST_FINGERPRINTED_FILE = 8 * 1024 * 1024;

type Changes = Pick<WorkspaceChanges, 'deleted' | 'skipped'> & { written: string[]; ignored: string[] };

const kindOf = (file: string): string => `${path.dirname(file)}\0${path.extname(file)}`;
const liesIn = (file: string, names: readonly string[]): boolean =>
  file.split('/').some((name) => isNamed(name, names));
const withParents = (file: string): string[] => [...parentsOf(file), file];

/** The repo inside the sandbox. Changes are found by content, since the git folder there is the agent's. */
export class Workspace {
  readonly reads: ReadWatch = new ReadWatch();
  private readonly tracked = new Map<string, FileFingerprint>();
  private readonly unpacked = new Map<string, FileFingerprint>();
  private readonly trackedFolders = new Set<string>();
  private readonly originalIgnores = new Map<string, string>();
  /** Where the dependencies are. Null for a task with no setup. */
  private installed: ReadonlySet<string> | null = null;
  private built: readonly string[] = [];
  private lastBuild: LastBuild | null = null;
  /** Set by `start`, which comes before all that reads it. */
  private folders!: ToolFolders;

  constructor(private readonly root: string) {}

  unpack(archive: Readable): Promise<void> {
    return unpack(archive, this.root, this.unpacked);
  }

  /** Empties the workspace and all other scratch space. With `keep`, the build caches and those folders stay. */
  reset(keep?: readonly string[]): void {
    this.unpacked.clear();
    this.lastBuild = keep ? new LastBuild(this.root, this.buildFolders(keep), this.tracked) : null;
    const mounts = listMounts();
    const inner = [...mounts].filter(([dir, { readOnly }]) => !readOnly && dir.startsWith(`${this.root}/`));
    const spared = new Set([
      ...mounts.keys(),
      ...(this.lastBuild?.folders ?? []).map((dir) => path.join(this.root, dir)),
    ]);
    for (const dir of [...SCRATCH, '/dev/shm', ...inner.map(([place]) => place)]) emptyFolder(dir, spared);
  }

  private buildFolders(names: readonly string[]): string[] {
    const isPlainFolder = (dir: string): boolean =>
      !this.installed?.has(dir) && this.statsOf(dir)?.isDirectory() === true;
    const made = ['.', ...this.trackedFolders]
      .flatMap((dir) => names.map((name) => path.join(dir, name)))
      .filter((dir) => !this.trackedFolders.has(dir) && withParents(dir).every(isPlainFolder));
    return [...this.built, ...made];
  }

  /** Adds the dependencies, and takes all else that is there now as the starting point. */
  start(seed: Seed | null, folders: ToolFolders, planted: readonly string[] = []): void {
    this.folders = folders;
    this.built = [...planted, ...(this.lastBuild?.folders ?? [])];
    const built = this.built.filter((dir) => !dir.startsWith('../'));
    for (const known of [this.tracked, this.trackedFolders, this.originalIgnores]) known.clear();
    const installed = [...(seed?.copied ?? []), ...(seed?.mounted ?? []), ...built];
    this.installed = seed || built.length > 0 ? new Set(installed) : null;
    if (seed) plantSeed(seed);
    if (this.installed) hideFromGit(installed, folders);
    this.track('');
    this.lastBuild?.setTimes(this.tracked);
    this.unpacked.clear();
  }

  /** After a setup: sends an archive of what is to be kept, with paths from the root of the sandbox. */
  async collect(rules: KeepRules, send: (archive: Readable) => Promise<void>): Promise<Leftovers> {
    const found = findLeftovers(
      rules,
      this.folders.marksOfEnvironment,
      (file) => this.tracked.has(file) || this.trackedFolders.has(file),
    );
    const fromRoot = [GUEST.deps, ...found.kept.map((file) => this.at(file))].map((place) => place.slice(1));
    await send(await pack('', fromRoot));
    const isChanged = (file: string): boolean => {
      const stats = fs.existsSync(this.at(file)) ? fs.lstatSync(this.at(file)) : null;
      return stats !== null && stats.isFile() && this.differs(file, stats);
    };
    return { ...found, changed: [...this.tracked.keys()].filter(isChanged).slice(0, 100) };
  }

  private track(dir: string): void {
    const rules = this.readIgnoreFile(dir);
    if (rules !== undefined) this.originalIgnores.set(dir, rules);
    for (const file of this.list(dir)) {
      const known = this.unpacked.get(file);
      const stats = known ? undefined : this.statsOf(file);
      if (known) this.tracked.set(file, known);
      else if (stats?.isDirectory()) {
        this.trackedFolders.add(file);
        this.track(`${file}/`);
      } else if (stats) this.tracked.set(file, { shape: shapeOf(stats), digest: digestOf(this.at(file), stats) });
    }
  }

  /** Those of `files` that were there at the start, and are changed or gone. */
  changedAmong(files: readonly string[]): string[] {
    const isRealFolder = new Map<string, boolean>();
    // A link in the place of a folder could lead to an untouched copy.
    const isStillFolder = (dir: string): boolean => {
      if (!isRealFolder.has(dir)) {
        const stats = this.statsOf(dir);
        if (stats?.isDirectory()) regainAccess(this.at(dir), stats, 0o500);
        isRealFolder.set(dir, stats?.isDirectory() ?? false);
      }
      return isRealFolder.get(dir) === true;
    };
    regainAccess(this.root, fs.lstatSync(this.root), 0o500);
    return files.filter((file) => {
      if (!this.tracked.has(file)) return false;
      const stats = parentsOf(file).every(isStillFolder) ? this.statsOf(file) : undefined;
      return !(stats?.isFile() || stats?.isSymbolicLink()) || this.differs(file, stats);
    });
  }

  /** A new file is left out only if both the original ignore rules and the present ones ignore it, and it is not in `keep`. */
  private changes(mostFiles: number = Infinity, keep: readonly string[] = [], staged: readonly string[] = []): Changes {
    const isPackage = (file: string): boolean => this.installed !== null && liesIn(file, this.folders.installed);
    const kept = new Set(
      [...keep, ...staged.filter((file) => !isPackage(file))]
        .filter((file) => !this.tracked.has(file))
        .flatMap(withParents),
    );
    const [written, skipped, ignored, seen] = [[] as string[], [] as string[], [] as string[], new Set<string>()];
    const visit = (dir: string, outerOriginal: IgnoreRules, outerPresent: IgnoreRules): void => {
      regainAccess(this.at(dir), fs.lstatSync(this.at(dir)), 0o500);
      const original = outerOriginal.inside(dir, this.originalIgnores.get(dir));
      const present = outerPresent.inside(dir, this.readIgnoreFile(dir));
      for (const file of this.list(dir)) {
        const stats = this.statsOf(file);
        const isFolder = stats?.isDirectory() ?? false;
        const isTracked = isFolder ? this.trackedFolders.has(file) : this.tracked.has(file);
        const isIgnored = (): boolean =>
          isPackage(file) ||
          liesIn(isFolder ? file : dir, this.folders.litter) ||
          (original.ignores(file, isFolder) && present.ignores(file, isFolder));
        if (!isTracked && !kept.has(file) && isIgnored()) ignored.push(file);
        else if (isFolder) visit(`${file}/`, original, present);
        else if (stats?.isFile() || stats?.isSymbolicLink()) {
          seen.add(file);
          if (this.differs(file, stats)) written.push(file);
          if (written.length > mostFiles) throw new Error(`more than ${mostFiles} files changed`);
        } else if (skipped.length < 100) skipped.push(file);
      }
    };
    visit('', new IgnoreRules(), new IgnoreRules());
    return { written, deleted: [...this.tracked.keys()].filter((file) => !seen.has(file)), skipped, ignored };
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

  /** An ignored file that was added to git by force is meant to count as written. */
  survey(mostFiles: number, keep: readonly string[]): WorkspaceChanges {
    const { written, ignored, ...rest } = this.changes(mostFiles, keep, this.stagedFiles());
    const described: IgnoredPath[] = [];
    for (const place of ignored) {
      const one = described.length < MOST_IGNORED ? describeIgnored(this.root, place, this.folders) : null;
      if (one !== null) described.push(one);
    }
    const kinds = new Set(described.length > 0 ? [...this.tracked.keys()].map(kindOf) : []);
    return {
      ...rest,
      written: written.map((file) => ({
        path: file,
        size: fs.lstatSync(this.at(file)).size,
        isNew: !this.tracked.has(file),
      })),
      ignored: described.map((one) => ({
        ...one,
        isAmongItsKind: one.files[0] === one.path && kinds.has(kindOf(one.path)),
      })),
      oldFolders: [...new Set(written.flatMap(withParents))].filter((dir) => this.trackedFolders.has(dir)),
    };
  }

  pack(files: readonly string[]): Promise<Readable> {
    return pack(this.root, files);
  }

  private stagedFiles(): string[] {
    try {
      return pathsInIndex(readPlainFile(this.at('.git/index'), LARGEST_INDEX) ?? Buffer.alloc(0));
    } catch {
      return [];
    }
  }

  private at(file: string): string {
    return `${this.root}/${file}`;
  }

  private statsOf(file: string): fs.Stats | undefined {
    return fs.lstatSync(this.at(file), { throwIfNoEntry: false });
  }

  private list(dir: string): string[] {
    const names = fs.readdirSync(this.at(dir)).filter((name) => name !== '.git' && !this.installed?.has(dir + name));
    return names.sort().map((name) => dir + name);
  }

  private differs(file: string, stats: fs.Stats): boolean {
    regainAccess(this.at(file), stats, 0o400);
    const before = this.tracked.get(file);
    return before?.shape !== shapeOf(stats) || before.digest !== digestOf(this.at(file), stats);
  }

  private readIgnoreFile(dir: string): string | undefined {
    return readPlainFile(this.at(`${dir}.gitignore`), LARGEST_IGNORE_FILE)?.toString();
  }
}
