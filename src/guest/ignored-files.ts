// New files that .gitignore covers. Most are the output of tools, but a broad rule such as "lib/" covers source too.
import fs from 'node:fs';
import path from 'node:path';
import { readPlainFile, regainAccess } from './files.js';
import type { IgnoredPath } from './protocol.js';

/** More than this in one ignored folder was not written by hand. */
const MOST_BY_HAND = { entries: 200, bytes: 2 * 1024 * 1024 };
/** Tools keep their state under names that start with a dot. */
const OF_TOOLS = /^(\..*|__pycache__|node_modules|bower_components|site-packages|vendor|.*\.egg-info)$/s;
const MARKS_FOLDER_OF_TOOLS = /^(CACHEDIR\.TAG|pyvenv\.cfg|.*\.dist-info)$/s;

/** The text files at or under `place`, which is a path in `root`. Null for a cache, or for installed packages. */
export function describeIgnored(root: string, place: string): IgnoredPath | null {
  const files: string[] = [];
  let [entries, bytes] = [0, 0];
  const isTooMuch = (): boolean => entries > MOST_BY_HAND.entries || bytes > MOST_BY_HAND.bytes;
  const visit = (file: string): boolean => {
    const at = `${root}/${file}`;
    const stats = fs.lstatSync(at, { throwIfNoEntry: false });
    if (stats === undefined || OF_TOOLS.test(path.basename(file))) return false;
    entries++;
    if (stats.isDirectory()) {
      regainAccess(at, stats, 0o500);
      const names = fs.readdirSync(at).sort();
      if (names.length === 0 || names.some((name) => MARKS_FOLDER_OF_TOOLS.test(name))) return false;
      return names.filter((name) => isTooMuch() || visit(`${file}/${name}`)).length > 0;
    }
    bytes += stats.size;
    if (!isTooMuch() && readPlainFile(at, MOST_BY_HAND.bytes)?.includes(0) === false) files.push(file);
    return true;
  };
  return visit(place) ? { path: place, files: isTooMuch() ? [] : files } : null;
}
