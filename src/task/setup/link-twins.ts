// Installs for different commits of one repo are nearly the same, so a file that two of them have is stored once.
import fs from 'node:fs';
import path from 'node:path';
import { MiB } from '../../common/units.js';
import type { Installed } from './installed.js';

type Tree = Pick<Installed, 'root' | 'entries'>;

const isSame = (one: string, other: string): boolean =>
  fs.existsSync(other) &&
  fs.statSync(one).mode === fs.statSync(other).mode &&
  fs.readFileSync(one).equals(fs.readFileSync(other));

/** Larger files are rare, and comparing one would take its size in memory. */
const LARGEST = 64 * MiB;

/** Makes each file of `tree` a hard link to the same file of one of `others`. Sandboxes can only read either. */
export function linkTwins(tree: Tree, others: readonly Tree[]): void {
  const known = others.map(({ root, entries }) => ({ root, sizes: new Map(entries) }));
  for (const [file, size] of tree.entries) {
    if (typeof size !== 'number' || size === 0 || size > LARGEST) continue;
    const own = path.join(tree.root, file);
    const twin = known.find(({ root, sizes }) => sizes.get(file) === size && isSame(own, path.join(root, file)));
    if (twin === undefined) continue;
    // The draft lies outside the tree, where no file of the install can be in its way.
    const draft = `${tree.root}.link`;
    try {
      fs.linkSync(path.join(twin.root, file), draft);
    } catch {
      // Not every file system has hard links.
      return;
    }
    fs.renameSync(draft, own);
  }
}
