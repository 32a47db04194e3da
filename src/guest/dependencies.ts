// What a task's setup leaves in the workspace: finding it once, and putting it back for each trial.
import fs from 'node:fs';
import path from 'node:path';
import { parentsOf } from './parents.js';
import { GUEST, type KeepRules, type Leftovers, type Seed, type ToolFolders } from './protocol.js';

const MOST_NAMED = 100;

/** Sorts the paths that `isOriginal` does not know into those to keep and those to drop. */
export function findLeftovers(
  rules: KeepRules,
  marks: readonly string[],
  isOriginal: (file: string) => boolean,
): Omit<Leftovers, 'changed'> {
  const matcher = (sources: string[]): ((file: string) => boolean) => {
    const patterns = sources.map((source) => new RegExp(source, 's'));
    return (file) => patterns.some((pattern) => pattern.test(file.normalize()));
  };
  const [isUsual, isAsked] = [matcher(rules.usual), matcher(rules.asked)];
  const isEnvironment = (file: string): boolean =>
    marks.some((mark) => fs.existsSync(path.join(GUEST.workspace, file, mark)));
  const [kept, dropped] = [[] as string[], [] as string[]];
  const visit = (dir: string, isNew: boolean): void => {
    for (const entry of fs.readdirSync(path.join(GUEST.workspace, dir), { withFileTypes: true })) {
      const file = dir + entry.name;
      if (entry.name === '.git') continue;
      // Packages inside built output are built output too.
      const isKept = !isOriginal(file) && (isAsked(file) || (!isNew && (isUsual(file) || isEnvironment(file))));
      if (isKept) kept.push(file);
      else {
        if (!isOriginal(file) && !isNew && dropped.length < MOST_NAMED) dropped.push(file);
        if (entry.isDirectory()) visit(`${file}/`, !isOriginal(file));
      }
    }
  };
  visit('', false);
  return { kept: kept.sort(), dropped: dropped.sort() };
}

/** Replaces whatever is in the way, and leaves what else a folder holds. */
function copyIn(file: string, caches: ReadonlySet<string>): void {
  const [from, to] = [path.join(GUEST.seed, file), path.join(GUEST.workspace, file)];
  const [stats, present] = [fs.lstatSync(from), fs.lstatSync(to, { throwIfNoEntry: false })];
  if (present && !(present.isDirectory() && stats.isDirectory())) fs.rmSync(to, { recursive: true, force: true });
  if (stats.isSymbolicLink()) fs.symlinkSync(fs.readlinkSync(from), to);
  else if (stats.isDirectory()) {
    fs.mkdirSync(to, { recursive: true });
    if (!caches.has(file)) for (const name of fs.readdirSync(from)) copyIn(`${file}/${name}`, caches);
  } else {
    fs.copyFileSync(from, to);
    // Tools compare times to tell whether a compiled file is up to date.
    fs.utimesSync(to, stats.mtime, stats.mtime);
  }
}

/** Makes the folders above `file`. False if a patch has put a file or a link in the place of one. */
function makeParents(file: string): boolean {
  return parentsOf(file).every((parent) => {
    const dir = path.join(GUEST.workspace, parent);
    const stats = fs.lstatSync(dir, { throwIfNoEntry: false });
    if (stats === undefined) fs.mkdirSync(dir);
    return stats?.isDirectory() ?? true;
  });
}

/** Copies the small dependencies in, over whatever is there. */
export function plantSeed({ copied, caches }: Seed): void {
  const empty = new Set(caches);
  for (const file of copied.filter(makeParents)) copyIn(file, empty);
}

/** Keeps the dependencies out of the agent's own `git status`. */
export function hideFromGit(paths: readonly string[], { installed, litter }: ToolFolders): void {
  const info = path.join(GUEST.workspace, '.git/info');
  const patterns = paths.map((file) => `/${file.replace(/[\\*?[ ]/g, '\\$&').replaceAll('\n', '?')}`);
  if (fs.existsSync(info))
    fs.appendFileSync(path.join(info, 'exclude'), ['', ...installed, ...litter, ...patterns, ''].join('\n'));
}
