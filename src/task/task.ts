import { existsSync, realpathSync } from 'node:fs';
import { readFile, stat, writeFile } from 'node:fs/promises';
import path from 'node:path';
import picomatch from 'picomatch';
import { parse } from 'yaml';
import { ExplainedError, InputError, messageOf } from '../common/errors.js';
import { sha256 } from '../common/text.js';
import { MiB, formatSize } from '../common/units.js';
import { type Change, diff } from '../repo/changes.js';
import { type FreshRepo, archiveOfCommit, makeFreshRepo } from '../repo/fresh-repo.js';
import type { GitStore, StoredEntry } from '../repo/git-store.js';
import { importFiles } from '../repo/import-files.js';
import { type IncomingFiles, chunksOf, filesOfArchive, filesOfFolder } from '../repo/incoming-files.js';
import { readBuildContext } from './dockerfile.js';
import { LinkCheck } from './links.js';
import { type TaskSource, isFolder } from './load.js';

const LARGEST_SOLUTION = 64 * MiB;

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
  isTestPath(file: string): boolean;
}

/** Globs as people write them, in the one form that is matched. */
export function patternsOf(globs: readonly string[]): string[] {
  return globs.map(
    (glob) =>
      glob
        .normalize()
        .replaceAll('\\', '/')
        .replace(/^\.\/|\/$/g, '') || '**',
  );
}

/** A folder's name stands for all that is in it. */
export function matcherFor(globs: readonly string[]): (file: string) => boolean {
  const matches = picomatch(
    patternsOf(globs).flatMap((glob) => [glob, `${glob}/**`]),
    { dot: true, flags: 's' },
  );
  return (file) => matches(file.normalize());
}

/** As opposed to the data and documents that lie beside tests. */
export function isCode(file: string): boolean {
  return /\.([cm]?[jt]sx?|py|sh|bash|bats|go|rs|rb|java|kt|scala|cs|c|cc|cpp|php|pl|t|lua|exs|swift|dart|r)$/i.test(
    file,
  );
}

/** Python would run these in place of any source, even that of a hidden test. */
export function bytecodeIn(changes: readonly Change[]): Change[] {
  return changes.filter(({ path: file, after }) => after !== null && /(^|\/)__pycache__(\/|$)/.test(file));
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
  const isUtf16 = bytes[0] === 0xff && bytes[1] === 0xfe;
  const text = (isUtf16 ? Buffer.from(bytes.toString('utf16le')) : bytes)
    .toString('latin1')
    .replace(/^\xef\xbb\xbf/, '');
  const lf = text.replaceAll('\r\n', '\n').replace(/\n?$/, '\n');
  const crlfContent = lf.replace(/^(?!(?:---|\+\+\+) (?:"?[ab]\/|\/dev\/null))[ +-].*(?=\n(?!\\))/gm, '$&\r');
  const hasCrlfHeaders = /^(@@|diff |\+\+\+ ).*\r$/m.test(text.split('\n@@')[0] ?? '');
  return (hasCrlfHeaders ? [lf, crlfContent, text] : [text, lf, crlfContent]).map((form) =>
    Buffer.from(form, 'latin1'),
  );
}

async function readSolution(file: string, store: GitStore, base: string): Promise<Fix | null> {
  if (!existsSync(file)) return null;
  if ((await stat(file)).size > LARGEST_SOLUTION) {
    throw new InputError(`${file} is larger than ${formatSize(LARGEST_SOLUTION)}.`, 'Leave generated files out of it.');
  }
  const errors: unknown[] = [];
  for (const patch of readingsOf(await readFile(file))) {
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

function startingFiles({ dir, hiddenDir, spec }: TaskSource, scratch: string): IncomingFiles {
  const [folder, stored] = [path.join(dir, 'repo'), path.join(dir, 'repo.tar')];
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
  return filesOfFolder(real);
}

async function freeze(source: TaskSource, dir: string): Promise<Task> {
  const links = new LinkCheck(source.hiddenDir);
  links.entry('solution.patch');
  links.tree('files');
  const repo = await makeFreshRepo(dir, startingFiles(source, path.join(dir, 'clone')));
  const store = repo.store.branchOff(path.join(dir, 'store'));
  const filesDir = path.join(source.hiddenDir, 'files');
  const hiddenFiles = (await isFolder(filesDir))
    ? await store.list(await importFiles(store, filesOfFolder(filesDir, { followLinks: true })))
    : [];
  const solution = await readSolution(path.join(source.hiddenDir, 'solution.patch'), store, repo.commit);

  const files = await store.list(repo.commit);
  const hiddenPaths = new Set(hiddenFiles.map((file) => file.path));
  const matchesTestGlob = matcherFor(source.spec.tests.paths);
  const isTestPath = (file: string): boolean => matchesTestGlob(file) || hiddenPaths.has(file);

  const context = await readBuildContext(source);
  const contextTar = path.join(dir, 'context.tar');
  if (context) await writeFile(contextTar, context.archive);

  // The settings as written: a default that a later release adds must not make it another task.
  const settings: unknown = { ...parse(source.yaml, { merge: true, logLevel: 'silent' }), repo: null };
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
    isTestPath,
  };
}

/** Reads a task's files into git folders under `dir`. */
export async function freezeTask(source: TaskSource, dir: string): Promise<Task> {
  try {
    return await freeze(source, dir);
  } catch (error) {
    if (error instanceof ExplainedError) throw error;
    const cure = source.spec.repo
      ? 'Check repo.git and repo.commit in its task.yaml.'
      : 'Check that its files can be read.';
    throw new InputError(`The task in ${source.dir} cannot be read: ${messageOf(error)}`, cure);
  }
}
