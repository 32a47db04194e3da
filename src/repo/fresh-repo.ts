import { createWriteStream } from 'node:fs';
import { appendFile, mkdir, rm, stat, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { pipeline } from 'node:stream/promises';
import { execa } from 'execa';
import { simpleGit } from 'simple-git';
import tar from 'tar-fs';
import { InputError } from '../common/errors.js';
import { MiB } from '../common/units.js';
import { nameClashAmong } from './file-names.js';
import { isolatedGitEnv } from './git-process.js';
import { GitStore, NEUTRAL_ATTRIBUTES } from './git-store.js';
import { importFiles } from './import-files.js';
import { type IncomingFiles, chunksOf } from './incoming-files.js';

/** A larger repo's files are not kept a second time, or many tasks could fill the temporary folder. */
const LARGEST_KEPT_UNPACKED = 8 * MiB;

/** A tar, which can be read many times. */
export type Archive = () => AsyncIterable<Buffer>;

/** What every trial of a task starts from. */
export interface FreshRepo {
  /** Holds the one commit and nothing else, ever. */
  store: GitStore;
  commit: string;
  files: Archive;
  /** The `.git` folder that a sandbox gets. */
  gitFolder: Archive;
}

async function kept(archive: AsyncIterable<unknown>, file: string): Promise<Archive> {
  await pipeline(archive, createWriteStream(file));
  return () => chunksOf(file);
}

/** Makes a repo in `dir` whose only commit holds `files`. */
export async function makeFreshRepo(dir: string, files: IncomingFiles, keepsFiles: boolean = true): Promise<FreshRepo> {
  const [repo, gitFolderTar] = [path.join(dir, 'repo'), path.join(dir, 'git.tar')];
  const store = new GitStore(path.join(repo, '.git'));
  await mkdir(repo, { recursive: true });
  const env = isolatedGitEnv();
  const git = simpleGit(repo, { allowEnvironment: Object.keys(env) }).env(env);
  await git.init(['--initial-branch=main']);
  await rm(path.join(store.dir, 'hooks'), { recursive: true, force: true });
  await mkdir(path.join(store.dir, 'info'), { recursive: true });
  await writeFile(path.join(store.dir, 'info/attributes'), NEUTRAL_ATTRIBUTES);
  // The sandbox's file system counts, not this one. An identity lets the agent commit.
  await appendFile(
    path.join(store.dir, 'config'),
    '[core]\n\tfilemode = true\n\tsymlinks = true\n\tignorecase = false\n[user]\n\tname = Agent\n\temail = agent@localhost\n',
  );
  const commit = await importFiles(store, files);
  await store.keepIndexOf(commit);
  const gitFolder = await kept(tar.pack(repo, { entries: ['.git'] }), gitFolderTar);
  const isKept = keepsFiles && (await stat(gitFolderTar)).size <= LARGEST_KEPT_UNPACKED;
  const fromStore: Archive = () => store.archive(commit);
  return {
    store,
    commit,
    gitFolder,
    files: isKept ? await kept(fromStore(), path.join(dir, 'files.tar')) : fromStore,
  };
}

/** The files of one commit of another repo, which is only read. `scratch` takes a bare clone. */
export async function* archiveOfCommit(source: string, commit: string, scratch: string): AsyncGenerator<Buffer> {
  try {
    // With the user's own settings, which may hold the credentials for it, but not a hook's GIT_DIR.
    const env = { GIT_TERMINAL_PROMPT: '0', GIT_DIR: undefined, GIT_WORK_TREE: undefined, GIT_INDEX_FILE: undefined };
    await execa('git', ['clone', '--quiet', '--bare', '--shared', '--template=', '--', source, scratch], {
      env,
      stdin: 'ignore',
    });
    await mkdir(path.join(scratch, 'info'), { recursive: true });
    await writeFile(path.join(scratch, 'info/attributes'), NEUTRAL_ATTRIBUTES);
    const clone = new GitStore(scratch);
    const clash = nameClashAmong(await clone.list(commit));
    if (clash !== null)
      throw new InputError(
        `In the commit ${commit} of ${source}, ${clash}.`,
        'Use a commit in which they are renamed.',
      );
    yield* clone.archive(commit);
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}
