// One commit, as a starting repo, hidden tests and a reference fix.
import path from 'node:path';
import { listSome } from '../../common/text.js';
import { MiB } from '../../common/units.js';
import { Project } from '../../ecosystems/detection.js';
import { ECOSYSTEMS, mayHoldInlineTests } from '../../ecosystems/ecosystems.js';
import { isProse } from '../../ecosystems/file-kinds.js';
import { type Change, diff } from '../../repo/changes.js';
import { nameClashAmong } from '../../repo/file-names.js';
import { type Entry, type GitStore, LINK_MODE, type StoredEntry } from '../../repo/git-store.js';
import { ArchiveError } from '../../repo/import-files.js';
import { isDependencyFile } from '../../task/paths.js';

const LARGEST_FIX = 16 * MiB;
export const SUBMODULE_MODE = '160000';

/** Why a commit cannot be a task. */
export class UnfitCommit extends Error {}

const addsInlineTest = ({ added }: Change): boolean =>
  ECOSYSTEMS.some(({ inlineTests, testSyntax }) => inlineTests && testSyntax?.declaration?.test(added));

export interface SplitOptions {
  isTest(file: string): boolean;
  /** Files that are no part of the task at all. */
  isLeftOut(file: string): boolean;
  /** Start from the commit's own manifests and lock files. */
  newDependencies: boolean;
}

export interface Split {
  /** The commit that holds the starting repo, and its files. */
  start: string;
  startFiles: StoredEntry[];
  /** The commit that `patch` makes of `start`. */
  fixed: string;
  hiddenFiles: StoredEntry[];
  patch: Buffer;
  /** What the patch does. */
  changes: Change[];
  warnings: string[];
}

/** A repo that keeps its own tasks holds their answers, and runs hold them too. `folders` are from its root. */
export function ownFilesAmong(files: readonly string[], folders: readonly string[]): (file: string) => boolean {
  const isOwn = (file: string): boolean => folders.some((folder) => file.startsWith(`${folder}/`));
  const roots = files
    .filter((file) => /\/(task\.yaml|solution\.patch|run\.json)$/.test(file) && isOwn(file))
    .map((file) => `${path.posix.dirname(file)}/`);
  return (file) =>
    roots.some((root) => file.startsWith(root)) || (isOwn(file) && /\/\.(snapshots|from-repo)\//.test(file));
}

async function missingManifests(store: GitStore, files: StoredEntry[], changed: string[]): Promise<StoredEntry[]> {
  const put: Entry[] = [];
  for (const { detector } of ECOSYSTEMS) {
    const missing = await detector?.missingManifest?.(new Project(store, files, []), changed);
    if (missing) put.push({ path: missing.path, mode: '100644', blob: Buffer.from(missing.text) });
  }
  return put.length > 0 ? store.list(await store.commit(null, () => ({ put }))) : [];
}

export async function splitCommit(
  store: GitStore,
  trees: { before: readonly StoredEntry[]; after: readonly StoredEntry[] },
  options: SplitOptions,
): Promise<Split> {
  const mapOf = (entries: readonly StoredEntry[]): Map<string, StoredEntry> => {
    const kept = entries.filter((one) => one.mode !== SUBMODULE_MODE && !options.isLeftOut(one.path));
    const clash = nameClashAmong(kept);
    if (clash !== null) throw new UnfitCommit(`${clash}: use --leave-out`);
    return new Map(kept.map((one) => [one.path, one]));
  };
  const start = mapOf(trees.before);
  const end = mapOf(trees.after);
  const differs = (file: string): boolean =>
    start.get(file)?.blob !== end.get(file)?.blob || start.get(file)?.mode !== end.get(file)?.mode;
  const changedFiles = (): string[] => [...new Set([...start.keys(), ...end.keys()])].filter(differs);
  for (const file of options.newDependencies ? changedFiles() : []) {
    const entry = end.get(file);
    if (entry && isDependencyFile(file) && !options.isTest(file)) start.set(file, entry);
  }
  const missing = await missingManifests(store, [...end.values()], changedFiles());
  const added = missing.filter((entry) => !start.has(entry.path));
  for (const entry of missing) {
    // A commit that deletes the real one keeps it.
    const kept = start.get(entry.path) ?? entry;
    for (const files of [start, end]) files.set(entry.path, kept);
  }

  const changed = changedFiles();
  // A link among hidden files would be followed on this machine, so it stays in the patch, as a deleted test does.
  const hiddenFiles = changed
    .filter((file) => options.isTest(file))
    .flatMap((file) => end.get(file) ?? [])
    .filter(({ mode }) => mode !== LINK_MODE);
  const hiddenPaths = new Set(hiddenFiles.map((file) => file.path));
  const rest = changed.filter((file) => !hiddenPaths.has(file));
  if (changed.length === 0) throw new UnfitCommit('it changes no file that a task can hold');
  if (hiddenFiles.length === 0 && !rest.some(mayHoldInlineTests)) throw new UnfitCommit('it adds or changes no test');
  if (rest.every((file) => options.isTest(file) || isProse(file)))
    throw new UnfitCommit('it changes only tests and documents');

  const startFiles = [...start.values()];
  const startCommit = await store.commit(null, () => ({ put: startFiles }));
  const fixed = await store.commit(startCommit, () => ({
    remove: rest.filter((file) => !end.has(file)),
    put: rest.flatMap((file) => end.get(file) ?? []),
  }));
  const { patch, changes } = await diff(store, startCommit, fixed, LARGEST_FIX).catch((error: unknown) => {
    throw error instanceof ArchiveError ? new UnfitCommit('its fix is larger than 16 MiB') : error;
  });
  if (hiddenFiles.length === 0 && !changes.some(addsInlineTest)) throw new UnfitCommit('it adds or changes no test');

  const submodules = trees.before.filter(({ mode }) => mode === SUBMODULE_MODE).map((entry) => entry.path);
  const attributes = start.get('.gitattributes');
  const usesLfs = attributes !== undefined && (await store.read(attributes.blob)).includes('filter=lfs');
  const warnings = [
    ...added.map((entry) => `the commit has no ${entry.path}, so one was written for it`),
    ...(submodules.length > 0 ? [`submodules are left out: ${listSome(submodules)}`] : []),
    ...(usesLfs ? ['files kept in Git LFS are there only as pointers'] : []),
  ];
  return { start: startCommit, startFiles, fixed, hiddenFiles, patch, changes, warnings };
}
