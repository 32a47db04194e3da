// What one command has built, kept for the next, whose files differ in little. No trial uses it.
import fs from 'node:fs';
import type { FileFingerprint } from './files.js';

/** Python tells a changed source by its size and by whole seconds. */
const TICK_MS = 1000;

export class LastBuild {
  private readonly sources = new Map<string, { digest: string; mtimeMs: number }>();

  /** `folders` hold the build of `files`. Both are paths from `root`. */
  constructor(
    private readonly root: string,
    readonly folders: readonly string[],
    files: Iterable<[string, FileFingerprint]>,
  ) {
    for (const [file, { digest }] of files) {
      const stats = fs.lstatSync(`${root}/${file}`, { throwIfNoEntry: false });
      if (stats?.isFile()) this.sources.set(file, { digest, mtimeMs: stats.mtimeMs });
    }
  }

  /** Build tools go by times, so a file that is as it was gets its old time back, and any other gets a later one. */
  setTimes(files: Iterable<[string, FileFingerprint]>): void {
    for (const [file, { digest }] of files) {
      const old = this.sources.get(file);
      if (old === undefined) continue;
      const seconds = (old.digest === digest ? old.mtimeMs : Math.max(Date.now(), old.mtimeMs + TICK_MS)) / 1000;
      fs.lutimesSync(`${this.root}/${file}`, seconds, seconds);
    }
  }
}
