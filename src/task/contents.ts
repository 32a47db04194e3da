// What a task's folders hold, as git objects.
import { existsSync, readdirSync, realpathSync } from 'node:fs';
import path from 'node:path';
import { InputError } from '../common/errors.js';
import { type FreshRepo, archiveOfCommit, makeFreshRepo } from '../repo/fresh-repo.js';
import type { GitStore, StoredEntry } from '../repo/git-store.js';
import { importFiles } from '../repo/import-files.js';
import { type IncomingFiles, chunksOf, filesOfArchive, filesOfFolder } from '../repo/incoming-files.js';
import { keptOutOf } from './kept-out.js';
import { isWithin } from './links.js';
import { STORED_REPO, type TaskSource, isFolder } from './load.js';
import { type Fix, SOLUTION_PATCH, applyPatchFile, readPatchFile } from './patches.js';

export interface Contents {
  repo: Omit<FreshRepo, 'store'>;
  /** Also holds what the agent must not see. */
  store: GitStore;
  /** The files of the starting repo. */
  files: StoredEntry[];
  hiddenFiles: StoredEntry[];
  solution: Fix | null;
}

/** Adds the paths that are no part of the task to `keptOut`. */
async function filesIn(
  folder: string,
  source: TaskSource,
  keptOut: string[],
  followLinks = false,
): Promise<IncomingFiles> {
  const without = new Set(
    (await keptOutOf(folder, source, followLinks)).filter((file) => !source.givenFiles?.has(file)),
  );
  for (const file of without) keptOut.push(file);
  return filesOfFolder(folder, { followLinks, without });
}

async function startingFiles(source: TaskSource, scratch: string, keptOut: string[]): Promise<IncomingFiles> {
  const { dir, hiddenDir, spec } = source;
  const [folder, stored] = [path.join(dir, 'repo'), path.join(dir, STORED_REPO)];
  // How a bundle of format 1 keeps a repo, wherever it came from.
  if (existsSync(stored)) return filesOfArchive(chunksOf(stored));
  if (spec.repo) {
    const local = path.resolve(dir, spec.repo.git);
    return filesOfArchive(archiveOfCommit(existsSync(local) ? local : spec.repo.git, spec.repo.commit, scratch));
  }
  const real = realpathSync(folder);
  if (isWithin(realpathSync(hiddenDir), real)) {
    throw new InputError(
      `The hidden tests in ${hiddenDir} lie inside the repo that the agent gets.`,
      'Move them out of it.',
    );
  }
  return filesIn(real, source, keptOut);
}

/** Null for a task with nothing in `files/`. */
export async function hiddenFolderOf(source: TaskSource, keptOut: string[]): Promise<IncomingFiles | null> {
  const dir = path.join(source.hiddenDir, 'files');
  if (!isFolder(dir) || readdirSync(dir).length === 0) return null;
  return filesIn(dir, { ...source, givenFiles: new Set() }, keptOut, true);
}

/** Reads a task that has a repo of its own into git folders under `dir`. */
export async function ownContents(source: TaskSource, dir: string, keptOut: string[]): Promise<Contents> {
  const repo = await makeFreshRepo(dir, await startingFiles(source, path.join(dir, 'clone'), keptOut));
  const store = repo.store.branchOff(path.join(dir, 'store'));
  const hidden = await hiddenFolderOf(source, keptOut);
  const hiddenFiles = hidden ? await store.list(await importFiles(store, hidden)) : [];
  const patch = readPatchFile(path.join(source.hiddenDir, SOLUTION_PATCH));
  const solution = patch && (await applyPatchFile(patch, store, repo.commit));
  return { repo, store, files: await store.list(repo.commit), hiddenFiles, solution };
}
