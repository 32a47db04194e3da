// The files of a folder on this host that git would keep out of a commit.
import { existsSync, lstatSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import path from 'node:path';
import { execa } from 'execa';
import ignore from 'ignore';
import { LIMITS, textOrNothing } from '../common/limited-read.js';
import { IgnoreRules } from '../guest/ignore-rules.js';
import { namesInFolder } from './file-names.js';
import { isolatedGitEnv } from './git-process.js';

export interface IgnoredFile {
  /** From the folder that was searched. */
  path: string;
  isPlainFile: boolean;
  /** Whether that folder is or holds the checkout. Its index then proves that nobody added the file by force. */
  isInOwnCheckout: boolean;
}

const rulesIn = (file: string): string => (existsSync(file) ? textOrNothing(file, LIMITS.document) : '');

let globalRules: Promise<string> | undefined;

async function readGlobalRules(): Promise<string> {
  const asked = ['config', '--global', '--includes', '--path', 'core.excludesFile'];
  const { stdout } = await execa('git', asked, { cwd: '/', reject: false, stdin: 'ignore' });
  return rulesIn(stdout || path.join(process.env.XDG_CONFIG_HOME || path.join(homedir(), '.config'), 'git/ignore'));
}

const isCheckout = (dir: string): boolean => existsSync(path.join(dir, '.git'));

/** What one folder adds to the rules. Later lines win, as they do for git. */
async function rulesOf(dir: string, isTop: boolean): Promise<string> {
  const global = isTop ? await (globalRules ??= readGlobalRules()) : '';
  const excluded = rulesIn(path.join(dir, '.git/info/exclude'));
  return [global, excluded, rulesIn(path.join(dir, '.gitignore'))].join('\n');
}

/** The tracked files' absolute paths, or none if git fails. A stranger's checkout must not make git start a program. */
async function trackedIn(checkout: string, under: string): Promise<Set<string>> {
  const env = { ...isolatedGitEnv(), GIT_DIR: '.git', GIT_LITERAL_PATHSPECS: '1' };
  const asked = ['-c', 'core.fsmonitor=false', '--work-tree=.', 'ls-files', '-z', '--', under];
  const { stdout = '' } = await execa('git', asked, { cwd: checkout, env, extendEnv: false, reject: false });
  return new Set(stdout.split('\0').map((file) => path.join(checkout, file)));
}

/** From the enclosing checkout, or from the root if there is none, down to the parent of `root`. */
function foldersAbove(root: string): string[] {
  const folders: string[] = [];
  for (let dir = root; !isCheckout(dir) && dir !== path.dirname(dir);) folders.unshift((dir = path.dirname(dir)));
  return folders;
}

const fromRoot = (dir: string): string => path.join(dir, '/').slice(1);

/** A rule that covers all of `root`, such as "tasks/", says nothing about any one file in it. */
function withoutRulesFor(root: string, dir: string, rules: string): string {
  const inner = `${path.relative(dir, root)}/`;
  return rules
    .split('\n')
    .filter((line) => !ignore({ ignorecase: false, allowRelativePaths: true }).add(line).ignores(inner))
    .join('\n');
}

/** `root` is a real path. The rules of enclosing folders count, and the user's global ones. A tracked file is never ignored. */
export async function ignoredFilesIn(root: string, { followLinks = false } = {}): Promise<IgnoredFile[]> {
  const above = foldersAbove(root);
  let outer = new IgnoreRules();
  for (const [at, dir] of above.entries())
    outer = outer.with(fromRoot(dir), withoutRulesFor(root, dir, await rulesOf(dir, at === 0)));

  const found: IgnoredFile[] = [];
  const tracked = new Map<string, Set<string>>();
  const visit = async (dir: string, rules: IgnoreRules, checkout: string | undefined): Promise<void> => {
    const isOwn = checkout !== undefined && checkout.length >= root.length;
    for (const name of namesInFolder(dir).filter((entry) => entry !== '.git')) {
      const place = path.join(dir, name);
      const stats = (followLinks ? statSync : lstatSync)(place, { throwIfNoEntry: false });
      if (stats?.isDirectory()) {
        const isTop = isCheckout(place);
        await visit(place, rules.inside(fromRoot(place), await rulesOf(place, false)), isTop ? place : checkout);
      } else if (stats && rules.ignores(place.slice(1), false)) {
        if (checkout !== undefined && !tracked.has(checkout))
          tracked.set(checkout, await trackedIn(checkout, isOwn ? '.' : path.relative(checkout, root)));
        if (!tracked.get(checkout ?? '')?.has(place))
          found.push({ path: path.relative(root, place), isPlainFile: stats.isFile(), isInOwnCheckout: isOwn });
      }
    }
  };
  const own = outer.with(fromRoot(root), await rulesOf(root, above.length === 0));
  await visit(root, own, [root, ...above].find(isCheckout));
  return found;
}
