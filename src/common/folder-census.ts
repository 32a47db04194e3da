// Notices that files have been removed from a folder, without listing every file again.
import { type Stats, lstatSync, readdirSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import path from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';

/** After this many folders the check yields, since the gateway shares this thread. */
const FOLDERS_AT_ONCE = 200;

interface Counted {
  dir: string;
  mtimeMs: number;
  entries: number;
}

function statsOf(dir: string): Stats | null {
  try {
    return lstatSync(dir);
  } catch {
    return null;
  }
}

/** A removal changes the time of the folder that it was from. So does an addition, which is no loss. */
function hasLost({ dir, mtimeMs, entries }: Counted): boolean {
  try {
    return lstatSync(dir).mtimeMs !== mtimeMs && readdirSync(dir).length < entries;
  } catch {
    return true;
  }
}

export class FolderCensus {
  private constructor(
    readonly root: string,
    private readonly first: Stats | null,
    private readonly folders: readonly Counted[],
  ) {}

  static async take(root: string): Promise<FolderCensus> {
    const first = statsOf(root);
    const folders: Counted[] = [];
    const found = [root];
    for (const dir of found) {
      const stats = statsOf(dir);
      // What this user cannot list is not watched.
      const entries = await readdir(dir, { withFileTypes: true }).catch(() => null);
      if (stats === null || entries === null) continue;
      folders.push({ dir, mtimeMs: stats.mtimeMs, entries: entries.length });
      for (const entry of entries) if (entry.isDirectory()) found.push(path.join(dir, entry.name));
    }
    return new FolderCensus(root, first, folders);
  }

  /** Also true if it has been made again, since a running sandbox still has the one that was removed. */
  get isGone(): boolean {
    const [first, latest] = [this.first, statsOf(this.root)];
    return first === null || latest?.ino !== first.ino || latest.birthtimeMs !== first.birthtimeMs;
  }

  async lacksFiles(): Promise<boolean> {
    for (let at = 0; at < this.folders.length; at += FOLDERS_AT_ONCE) {
      if (at > 0) await nextTurn();
      if (this.folders.slice(at, at + FOLDERS_AT_ONCE).some(hasLost)) return true;
    }
    return false;
  }
}
