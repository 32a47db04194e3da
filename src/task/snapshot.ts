// One copy of a repo that many tasks start from. It holds their answers, so it lies among the hidden tests.
import { randomUUID } from 'node:crypto';
import { constants, createReadStream, createWriteStream, existsSync, openSync, rmSync } from 'node:fs';
import { copyFile, mkdir, rename, rm } from 'node:fs/promises';
import path from 'node:path';
import { pipeline } from 'node:stream/promises';
import { type Gunzip, createGunzip, createGzip } from 'node:zlib';
import { z } from 'zod';
import { cachedResult } from '../common/cache.js';
import { InputError, messageOf } from '../common/errors.js';
import { sumOfFile } from '../common/file-sum.js';
import { Once } from '../common/once.js';
import { makeFreshRepo } from '../repo/fresh-repo.js';
import { GitStore, type StoredEntry } from '../repo/git-store.js';
import { importFiles } from '../repo/import-files.js';
import { filesOfArchive } from '../repo/incoming-files.js';

/** More than are ever at work at once. Keeping all would take a copy of the repo for each task. */
const MOST_GIT_FOLDERS = 16;

export const entrySchema = z.object({ path: z.string(), mode: z.string(), blob: z.string() });

/** In a task's hidden folder: the patch that makes its starting repo of the snapshot. */
export const START_PATCH = 'start.patch';

/** Its path from the folder of all hidden tests. No task's name starts with a dot. */
export const snapshotPath = (id: string): string => path.join('.snapshots', `${id}.tar.gz`);

/** Stores the files of `commit`, unless they are there already. Returns the value for `snapshot.id` in task.yaml. */
export async function saveSnapshot(hiddenTests: string, store: GitStore, commit: string): Promise<string> {
  const id = (await store.run(['rev-parse', `${commit}^{tree}`])).toString().trim();
  const file = path.join(hiddenTests, snapshotPath(id));
  if (existsSync(file)) return id;
  const draft = `${file}.${randomUUID()}`;
  await mkdir(path.dirname(file), { recursive: true });
  try {
    await pipeline(store.archive(commit), createGzip(), createWriteStream(draft));
    await rename(draft, file);
  } finally {
    await rm(draft, { force: true });
  }
  return id;
}

/** A snapshot frozen for one run. */
export interface Snapshot {
  /** Where the user has it. */
  original: string;
  /** The copy, beside which the stores of its tasks lie. */
  file: string;
  sum: string;
  /** Its files become git objects only when this is first called. */
  imported(): Promise<{ store: GitStore; commit: string }>;
  list(mayCache: boolean): Promise<StoredEntry[]>;
  /** A tar of a new `.git` folder, which is made of the files of `commit` and so can hold nothing else. */
  gitFolderOf(store: GitStore, commit: string): AsyncIterable<Buffer>;
}

/** The snapshots of one run, in the temporary folder `dir`. */
export class Snapshots {
  private readonly opened = new Once<Snapshot>();
  private readonly making = new Once<void>();
  /** The commits whose `.git` folders are on disk, with the one used last at the end. */
  private readonly recent = new Set<string>();

  constructor(private readonly dir: string) {}

  open(original: string): Promise<Snapshot> {
    return this.opened.of(original, async () => {
      if (!existsSync(original))
        throw new InputError(
          `${original} is missing.`,
          'Copy it from where the task was made: a pattern such as * skips its folder.',
        );
      const dir = path.join(this.dir, randomUUID());
      const file = path.join(dir, 'snapshot.tar.gz');
      await mkdir(dir, { recursive: true });
      await copyFile(original, file, constants.COPYFILE_FICLONE);
      const sum = await sumOfFile(file);
      const [imports, lists] = [new Once<{ store: GitStore; commit: string }>(), new Once<StoredEntry[]>()];
      const imported: Snapshot['imported'] = () =>
        imports.of(sum, async () => {
          const store = GitStore.create(path.join(dir, 'whole'));
          const archive = createReadStream(file).compose<Gunzip>(createGunzip());
          const commit = await importFiles(store, filesOfArchive(archive)).catch((error: unknown) => {
            throw new InputError(`${original} cannot be read: ${messageOf(error)}`, 'Restore it from a copy.');
          });
          await store.keepIndexOf(commit);
          return { store, commit };
        });
      const list = (): Promise<StoredEntry[]> => imported().then(({ store, commit }) => store.list(commit));
      return {
        original,
        file,
        sum,
        imported,
        list: (mayCache) =>
          lists.of(sum, mayCache ? () => cachedResult('snapshots', sum, z.array(entrySchema), list) : list),
        gitFolderOf: (store, commit) => this.gitFolderOf(store, commit),
      };
    });
  }

  private async *gitFolderOf(store: GitStore, commit: string): AsyncGenerator<Buffer> {
    const tarOf = (one: string): string => path.join(this.dir, `${one}.tar`);
    if (!this.recent.has(commit)) {
      await this.making.of(commit, async () => {
        const scratch = path.join(this.dir, randomUUID());
        const { gitFolder } = await makeFreshRepo(scratch, filesOfArchive(store.archive(commit)), false);
        await pipeline(gitFolder(), createWriteStream(tarOf(commit)));
        await rm(scratch, { recursive: true });
      });
    }
    // It is opened before any other can push it out.
    const fd = openSync(tarOf(commit), 'r');
    this.recent.delete(commit);
    for (const old of [...this.recent.add(commit)].slice(0, -MOST_GIT_FOLDERS)) {
      for (const known of [this.recent, this.making]) known.delete(old);
      rmSync(tarOf(old), { force: true });
    }
    yield* createReadStream('', { fd }) as AsyncIterable<Buffer>;
  }
}
