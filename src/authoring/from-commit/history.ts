// Another repo's history. It is read through a clone, so that nothing in that repo is changed and none of its settings apply.
import { existsSync } from 'node:fs';
import { appendFile, mkdir, realpath, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { execa } from 'execa';
import { HostError, InputError } from '../../common/errors.js';
import type { Config } from '../../config/schema.js';
import { GitError } from '../../repo/git-process.js';
import { GitStore, NEUTRAL_ATTRIBUTES } from '../../repo/git-store.js';

export interface Commit {
  sha: string;
  parents: string[];
  message: string;
  /** False if it was named by itself. */
  isFromRange: boolean;
}

export interface History {
  /** The repo's own name, with no path or credentials. */
  name: string;
  /** Null for a URL. */
  root: string | null;
  clone: GitStore;
  /** Reads the clone's objects, and takes new ones. */
  store: GitStore;
}

/** A user's name or password may itself hold an `@`, so all up to the last one before the path goes. */
export const withoutCredentials = (text: string): string => text.replace(/(\/\/)[^/\s]*@/g, '$1');

/** The repo that a folder lies in, or null if it is no folder. */
function rootOf(source: string): string | null {
  if (!existsSync(source)) return null;
  for (let dir = path.resolve(source); ; dir = path.dirname(dir)) {
    if (existsSync(path.join(dir, '.git')) || ['HEAD', 'objects'].every((name) => existsSync(path.join(dir, name))))
      return dir;
    if (dir === path.dirname(dir)) return path.resolve(source);
  }
}

export async function openHistory(source: string, scratch: string): Promise<History> {
  const root = rootOf(source);
  const dir = path.join(scratch, 'clone');
  // A mirror knows "origin/main" too. Of a server's repo it would fetch every pull request.
  const kind = root === null ? ['--bare'] : ['--mirror', '--shared'];
  const args = [
    '-c',
    'core.hooksPath=/dev/null',
    'clone',
    '--quiet',
    ...kind,
    '--template=',
    '--',
    root ?? source,
    dir,
  ];
  // With the user's own settings, which may hold the credentials for it, but not a hook's GIT_DIR.
  const env = { GIT_TERMINAL_PROMPT: '0', GIT_DIR: undefined, GIT_WORK_TREE: undefined, GIT_INDEX_FILE: undefined };
  const { failed, code, stderr } = await execa('git', args, { env, stdin: 'ignore', reject: false });
  if (code === 'ENOENT') throw new HostError('git is not on PATH.', 'Install git.');
  if (failed) {
    const cause = withoutCredentials(stderr.replace(/^fatal: /, ''));
    throw new InputError(
      `${withoutCredentials(source)} cannot be read: ${cause.slice(0, 500)}`,
      'Name the folder or the URL of a git repo.',
    );
  }
  await mkdir(path.join(dir, 'info'), { recursive: true });
  await writeFile(path.join(dir, 'info/attributes'), NEUTRAL_ATTRIBUTES);
  await appendFile(path.join(dir, 'config'), '[core]\n\tuseReplaceRefs = false\n');
  const clone = new GitStore(dir);
  const name = (root ?? source).replace(/\/*(\.git)?\/*$/, '').replace(/^.*[/:]/s, '');
  return { name, root, clone, store: clone.branchOff(path.join(scratch, 'store')) };
}

/** How the names of a repo's tasks start. */
export const stemOf = ({ name }: History): string =>
  name
    .normalize()
    .replace(/[^\p{L}\p{N}_.]+/gu, '-')
    .replace(/^[-.]+|-+$/g, '')
    .slice(0, 40) || 'commit';

/** The config's folders, from the root of the repo. */
export async function ownFoldersIn({ root }: History, { tasks, hiddenTests, runs }: Config): Promise<string[]> {
  const real = (dir: string): Promise<string> => realpath(dir).catch(() => dir);
  if (root === null) return [];
  return Promise.all([tasks, hiddenTests, runs].map(async (dir) => path.relative(await real(root), await real(dir))));
}

/** Reads what `git log` prints of one commit for the format `%H %P%n%B`. */
export function parseCommit(record: string, isFromRange: boolean): Commit {
  const [ids = '', ...message] = record.split('\n');
  const [sha = '', ...parents] = ids.trim().split(' ');
  return { sha, parents, message: message.join('\n'), isFromRange };
}

async function commitsOf({ clone, name }: History, revision: string): Promise<Commit[]> {
  const isFromRange = revision.includes('..');
  const format = ['--format=%H %P%n%B', '-z', '--encoding=UTF-8', '--topo-order', ...(isFromRange ? [] : ['-1'])];
  const log = await clone.run(['log', ...format, '--end-of-options', revision, '--']).catch((error: unknown) => {
    if (!(error instanceof GitError)) throw error;
    throw new InputError(
      `${name} has no commit ${isFromRange ? 'at one end of ' : ''}"${revision}".`,
      'Give a commit, a branch or a range, such as 4f2a9c1 or main~20..main. A shallow clone has only its latest commits.',
    );
  });
  const commits = log
    .toString()
    .split('\0')
    .filter(Boolean)
    .map((record) => parseCommit(record, isFromRange));
  if (commits.length === 0)
    throw new InputError(`"${revision}" names no commit of ${name}.`, 'In a range, the older end comes first.');
  return commits;
}

/** The commits that these names and ranges stand for, each once. Those of a range come newest first. */
export async function listCommits(history: History, revisions: readonly string[]): Promise<Commit[]> {
  const commits = new Map<string, Commit>();
  for (const revision of revisions) {
    for (const commit of await commitsOf(history, revision))
      if (!commits.has(commit.sha) || !commit.isFromRange) commits.set(commit.sha, commit);
  }
  return [...commits.values()];
}
