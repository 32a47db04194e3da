// New files that .gitignore covers. Most are the output of tools, but a broad rule such as "lib/" covers source too.
import fs from 'node:fs';
import path from 'node:path';
import { readPlainFile, regainAccess } from './files.js';
import { type IgnoredPath, type ToolFolders, isNamed } from './protocol.js';

/** More than this in one ignored folder was not written by hand. */
const MOST_BY_HAND = { entries: 200, bytes: 2 * 1024 * 1024 };
const MARK_OF_CACHE = 'CACHEDIR.TAG';

/** The text files at or under `place`, which is a path in `root`, less installed packages. Null if it holds only caches. */
export function describeIgnored(root: string, place: string, folders: ToolFolders): IgnoredPath | null {
  const files: string[] = [];
  let [entries, bytes] = [0, 0];
  const isTooMuch = (): boolean => entries > MOST_BY_HAND.entries || bytes > MOST_BY_HAND.bytes;
  const visit = (file: string): boolean => {
    const at = `${root}/${file}`;
    const stats = fs.lstatSync(at, { throwIfNoEntry: false });
    if (stats === undefined) return false;
    entries++;
    if (stats.isDirectory()) {
      regainAccess(at, stats, 0o500);
      const names = fs.readdirSync(at).sort();
      const name = path.basename(file);
      // Tools keep their state in folders whose names start with a dot.
      if (name.startsWith('.') || isNamed(name, folders.caches) || names.includes(MARK_OF_CACHE)) return false;
      if (isNamed(name, folders.packages) || names.some((inner) => isNamed(inner, folders.marksOfPackages)))
        return true;
      return names.filter((inner) => isTooMuch() || visit(`${file}/${inner}`)).length > 0;
    }
    bytes += stats.size;
    if (!isTooMuch() && readPlainFile(at, MOST_BY_HAND.bytes)?.includes(0) === false) files.push(file);
    return true;
  };
  return visit(place) ? { path: place, files: isTooMuch() ? [] : files } : null;
}
