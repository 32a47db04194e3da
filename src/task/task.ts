import { createReadStream, existsSync, realpathSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import path from 'node:path';
import { createGunzip } from 'node:zlib';
import { parse } from 'yaml';
import { asMeant } from '../common/as-meant.js';
import { decoderFor } from '../common/decoder.js';
import { ExplainedError, InputError, messageOf } from '../common/errors.js';
import { LIMITS, readLimited } from '../common/limited-read.js';
import { sha256 } from '../common/text.js';
import { TOOLS } from '../ecosystems/ecosystems.js';
import { isCode } from '../ecosystems/file-kinds.js';
import { type Change, diff } from '../repo/changes.js';
import { type FreshRepo, archiveOfCommit, makeFreshRepo } from '../repo/fresh-repo.js';
import { type Entry, type GitStore, LINK_MODE, type StoredEntry } from '../repo/git-store.js';
import { importFiles } from '../repo/import-files.js';
import { type IncomingFiles, chunksOf, filesOfArchive, filesOfFolder } from '../repo/incoming-files.js';
import { readBuildContext } from './dockerfile.js';
import { describeKeptOut, keptOutOf } from './kept-out.js';
import { LinkCheck } from './links.js';
import { STORED_REPO, type TaskSource, fileOfTask, isFolder } from './load.js';
import { matcherFor } from './paths.js';
import { taskSchema } from './schema.js';
import { START_PATCH, snapshotPath } from './snapshot.js';

export { matcherFor, patternsOf } from './paths.js';

/** A patch, applied. */
export interface Fix {
  patch: Buffer;
  commit: string;
  changes: Change[];
}

/** A task frozen for one run: later edits to its folders change nothing. */
export interface Task extends TaskSource {
  /** Covers the prompt, the settings, the repo, the hidden files, the fix and the Dockerfile's folder. */
  digest: string;
  repo: FreshRepo;
  /** Also holds what the agent must not see. */
  store: GitStore;
  hiddenFiles: StoredEntry[];
  /** The repo's own tests. */
  testFiles: StoredEntry[];
  solution: Fix | null;
  /** A tar of the Dockerfile's folder, if there is one. */
  contextTar: string | null;
  /** Files in its folders that git ignores, and that are no part of it. */
  keptOut: string[];
  isTestPath(file: string): boolean;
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

/** Its patch is as git would write it. */
export async function applyFix(store: GitStore, base: string, patch: Buffer): Promise<Fix> {
  const commit = await store.apply(base, patch);
  const { patch: normal, changes } = await diff(store, base, commit);
  return { patch: normal, commit, changes };
}

/** The patch as it is, then as it was before an editor or a checkout changed its BOM or line endings. */
function readingsOf(bytes: Buffer): Buffer[] {
  const decoder = decoderFor(bytes);
  // The files that a patch changes may be in any encoding, so all but UTF-16 stays as its bytes.
  const text = (decoder.encoding === 'utf-8' ? bytes : Buffer.from(decoder.decode(bytes)))
    .toString('latin1')
    .replace(/^\xef\xbb\xbf/, '');
  const lf = text.replaceAll('\r\n', '\n').replace(/\n?$/, '\n');
  const crlfContent = lf.replace(/^(?!(?:---|\+\+\+) (?:"?[ab]\/|\/dev\/null))[ +-].*(?=\n(?!\\))/gm, '$&\r');
  const hasCrlfHeaders = /^(@@|diff |\+\+\+ ).*\r$/m.test(text.split('\n@@')[0] ?? '');
  return (hasCrlfHeaders ? [lf, crlfContent, text] : [text, lf, crlfContent]).map((form) =>
    Buffer.from(form, 'latin1'),
  );
}

async function readPatch(file: string, store: GitStore, base: string): Promise<Fix | null> {
  if (!existsSync(file)) return null;
  const errors: unknown[] = [];
  for (const patch of readingsOf(readLimited(file, LIMITS.solution))) {
    try {
      return await applyFix(store, base, patch);
    } catch (error) {
      errors.push(error);
    }
  }
  throw new InputError(
    `${file} does not apply: ${messageOf(errors[0])}`,
    'Make it again with "git diff --binary" at the root of the repo.',
  );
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
  // How a bundle keeps a repo, wherever it came from.
  if (existsSync(stored)) return filesOfArchive(chunksOf(stored));
  if (spec.repo) {
    const local = path.resolve(dir, spec.repo.git);
    return filesOfArchive(archiveOfCommit(existsSync(local) ? local : spec.repo.git, spec.repo.commit, scratch));
  }
  const real = realpathSync(folder);
  if (`${realpathSync(hiddenDir)}/`.startsWith(`${real}/`)) {
    throw new InputError(
      `The hidden tests in ${hiddenDir} lie inside the repo that the agent gets.`,
      'Move them out of it.',
    );
  }
  return filesIn(real, source, keptOut);
}

/** The starting files of a task with a snapshot, and the hidden tests that it takes from there. */
async function fromSnapshot(
  { dir, hiddenDir, spec }: TaskSource,
  scratch: string,
): Promise<{ files: IncomingFiles; hidden: Entry[] } | null> {
  if (!spec.snapshot || existsSync(path.join(dir, STORED_REPO))) return null;
  const file = fileOfTask({ dir: path.dirname(hiddenDir) }, snapshotPath(spec.snapshot.id));
  if (!existsSync(file))
    throw new InputError(
      `${file} is missing.`,
      'Copy it from where the task was made: a pattern such as * skips its folder.',
    );
  const whole = await makeFreshRepo(scratch, filesOfArchive(createReadStream(file).compose(createGunzip())));
  const store = whole.store.branchOff(path.join(scratch, 'store'));
  const start = await readPatch(path.join(hiddenDir, START_PATCH), store, whole.commit);
  const entries = await store.list(whole.commit);
  const hidden: Entry[] = [];
  for (const name of spec.snapshot.hidden) {
    const entry = entries.find((one) => one.path === name && one.mode !== LINK_MODE);
    if (!entry)
      throw new InputError(`${file} has no file ${name}.`, `Check snapshot.hidden in ${path.join(dir, 'task.yaml')}.`);
    hidden.push({ ...entry, blob: await store.read(entry.blob) });
  }
  return { files: filesOfArchive(store.archive(start?.commit ?? whole.commit)), hidden };
}

async function freeze(source: TaskSource, dir: string, keptOut: string[]): Promise<Task> {
  const links = new LinkCheck(source.hiddenDir);
  links.entry('solution.patch');
  links.tree('files');
  links.entry(START_PATCH);
  const shared = await fromSnapshot(source, path.join(dir, 'snapshot'));
  const repo = await makeFreshRepo(
    dir,
    shared?.files ?? (await startingFiles(source, path.join(dir, 'clone'), keptOut)),
  );
  const store = repo.store.branchOff(path.join(dir, 'store'));
  const filesDir = path.join(source.hiddenDir, 'files');
  const parent = shared ? await store.commit(null, () => ({ put: shared.hidden })) : undefined;
  const hiddenCommit = (await isFolder(filesDir))
    ? await importFiles(
        store,
        await filesIn(filesDir, { ...source, givenFiles: new Set() }, keptOut, true),
        parent ? { parent } : {},
      )
    : parent;
  const hiddenFiles = hiddenCommit === undefined ? [] : await store.list(hiddenCommit);
  const solution = await readPatch(path.join(source.hiddenDir, 'solution.patch'), store, repo.commit);

  const files = await store.list(repo.commit);
  const hiddenPaths = new Set(hiddenFiles.map((file) => file.path));
  const matchesTestGlob = matcherFor(source.spec.tests.paths);
  const isTestPath = (file: string): boolean => matchesTestGlob(file) || hiddenPaths.has(file);

  const context = await readBuildContext(source);
  const contextTar = path.join(dir, 'context.tar');
  if (context) await writeFile(contextTar, context.archive);

  // The settings as written: a default that a later release adds must not make it another task.
  // Where the files come from does not count either, since the files themselves do.
  const written = asMeant(taskSchema, parse(source.yaml, { merge: true, logLevel: 'silent' }));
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
    ...(context ? [context.digest] : []),
  ];
  const testFiles = files.filter((file) => isTestPath(file.path));
  return {
    ...source,
    digest: sha256(JSON.stringify(facts)),
    repo,
    store,
    hiddenFiles,
    testFiles,
    solution,
    contextTar: context && contextTar,
    keptOut: [...new Set([...keptOut, ...(context?.keptOut ?? [])])],
    isTestPath,
  };
}

/** Reads a task's files into git folders under `dir`. */
export async function freezeTask(source: TaskSource, dir: string): Promise<Task> {
  const keptOut: string[] = [];
  try {
    return await freeze(source, dir, keptOut);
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
