// A user's own git repo, for commands that read one.
import { execFileSync } from 'node:child_process';
import path from 'node:path';
import { isolatedGitEnv } from '../../src/repo/git-process.js';
import { tempDir, writeFiles } from './files.js';

export function makeHistory(name = 'shop') {
  const dir = writeFiles(path.join(tempDir(), name), {});
  const identity = ['-c', 'user.name=Developer', '-c', 'user.email=developer@localhost'];
  const git = (...args) =>
    execFileSync('git', [...identity, ...args], { cwd: dir, env: isolatedGitEnv(), stdio: 'pipe' })
      .toString()
      .trim();
  git('init', '--initial-branch=main');
  /** A null content removes the file. Returns the commit. */
  const commit = (message, files) => {
    writeFiles(dir, files);
    git('add', '-Af');
    git('commit', '--allow-empty', '-m', message);
    return git('rev-parse', 'HEAD');
  };
  return { dir, git, commit };
}
