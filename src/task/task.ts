import { mkdir, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { asMeant } from '../common/as-meant.js';
import { ExplainedError, InputError, messageOf } from '../common/errors.js';
import { sha256 } from '../common/text.js';
import { TOOLS } from '../ecosystems/ecosystems.js';
import { isCode } from '../ecosystems/file-kinds.js';
import type { Change } from '../repo/changes.js';
import type { StoredEntry } from '../repo/git-store.js';
import { type Contents, ownContents } from './contents.js';
import { type BuildContext, type ImageSource, readBuildContext, storedContextOf } from './dockerfile.js';
import { describeKeptOut } from './kept-out.js';
import { LinkCheck } from './links.js';
import type { TaskSource } from './load.js';
import { SOLUTION_PATCH } from './patches.js';
import { matcherFor } from './paths.js';
import { taskSchema } from './schema.js';
import { serviceImageSources } from './services/image-sources.js';
import { type Shared, sharedContents } from './shared-contents.js';
import { START_PATCH, Snapshots } from './snapshot.js';

/** A task frozen for one run: later edits to its folders change nothing. */
export interface Task extends TaskSource, Contents {
  /** Covers the prompt, the settings, the repo, the hidden files, the fix and the Dockerfile's folder. */
  digest: string;
  /** Null for a task with a repo of its own. */
  shared: Shared | null;
  /** The repo's own tests. */
  testFiles: StoredEntry[];
  /** A tar of the Dockerfile's folder, if there is one. */
  contextTar: string | null;
  /** The same for its services' Dockerfiles. Each file has the name that it gets in a bundle. */
  serviceTars: string[];
  /** Files in its folders that git ignores, and that are no part of it. */
  keptOut: string[];
  isTestPath: (file: string) => boolean;
}

const isCompiled = matcherFor(TOOLS.flatMap(({ compiled = [] }) => compiled));

/** These would run in place of any source, even that of a hidden test. */
export function bytecodeIn(changes: readonly Change[]): Change[] {
  return changes.filter(({ path: file, after }) => after !== null && isCompiled(file));
}

/** The changes that are undone before a graded suite runs: those to the repo's tests, and the patch's own tests. */
export function testChangesIn(task: Task, changes: readonly Change[]): Change[] {
  return changes.filter(({ path: file, before }) => task.isTestPath(file) && (before !== null || isCode(file)));
}

type StoredContext = Pick<BuildContext, 'digest' | 'keptOut'> & { file: string };

/** Writes the Dockerfile's folder to a tar in `dir`. Null if there is no Dockerfile. */
async function storeContext(source: ImageSource, dir: string): Promise<StoredContext | null> {
  const context = await readBuildContext(source);
  if (context === null) return null;
  const file = path.join(dir, storedContextOf(source));
  await mkdir(dir, { recursive: true });
  await writeFile(file, context.archive);
  return { file, digest: context.digest, keptOut: context.keptOut };
}

async function freeze(source: TaskSource, dir: string, snapshots: Snapshots, keptOut: string[]): Promise<Task> {
  const links = new LinkCheck(source.hiddenDir);
  for (const name of [SOLUTION_PATCH, START_PATCH]) links.entry(name);
  links.tree('files');
  const contents =
    source.snapshotFile === undefined
      ? { ...(await ownContents(source, dir, keptOut)), shared: null }
      : await sharedContents(source, await snapshots.open(source.snapshotFile), keptOut);
  const { repo, files, hiddenFiles, solution } = contents;

  const hiddenPaths = new Set(hiddenFiles.map((file) => file.path));
  const matchesTestGlob = matcherFor(source.spec.tests.paths);
  const isTestPath = (file: string): boolean => matchesTestGlob(file) || hiddenPaths.has(file);

  const own = await storeContext(source, dir);
  const ofServices: StoredContext[] = [];
  for (const service of serviceImageSources(source)) {
    const stored = await storeContext(service, dir);
    if (stored) ofServices.push(stored);
  }
  const contexts = own ? [own, ...ofServices] : ofServices;

  // The settings as written: a default that a later release adds must not make it another task.
  // Where the files come from does not count either, since the files themselves do.
  const written = asMeant(taskSchema, source.written);
  const settings = {
    ...(written as object),
    repo: null,
    includeIgnored: undefined,
    snapshot: undefined,
    origin: undefined,
  };
  const facts = [
    source.prompt,
    settings,
    repo.commit,
    hiddenFiles,
    solution?.commit,
    ...contexts.map(({ digest }) => digest),
  ];
  const testFiles = files.filter((file) => isTestPath(file.path));
  return {
    ...source,
    ...contents,
    digest: sha256(JSON.stringify(facts)),
    testFiles,
    contextTar: own && own.file,
    serviceTars: ofServices.map(({ file }) => file),
    keptOut: [...new Set([...keptOut, ...contexts.flatMap((context) => context.keptOut)])],
    isTestPath,
  };
}

/** Reads a task's files into git folders under `dir`. Tasks that are given the same `snapshots` read each only once. */
export async function freezeTask(
  source: TaskSource,
  dir: string,
  snapshots: Snapshots = new Snapshots(dir),
): Promise<Task> {
  const keptOut: string[] = [];
  try {
    return await freeze(source, dir, snapshots, keptOut);
  } catch (error) {
    // The reference fix may change one of them.
    if (error instanceof InputError && keptOut.length > 0) error.message += `\n${describeKeptOut(source.id, keptOut)}`;
    if (error instanceof ExplainedError) throw error;
    const cure = source.spec.repo
      ? 'Check repo.git and repo.commit in its task.yaml.'
      : 'Check that its files can be read.';
    throw new InputError(`The task in ${source.dir} cannot be read: ${messageOf(error)}`, cure);
  }
}
