// What a mount holds, as a digest and as a tar.
import { createHash } from 'node:crypto';
import { type Stats, createReadStream, readFileSync } from 'node:fs';
import { lstat, readdir, readlink, realpath } from 'node:fs/promises';
import path from 'node:path';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { pack } from 'tar-stream';
import { z } from 'zod';
import { cachedResult } from '../../common/cache.js';
import { sumOfFile } from '../../common/file-sum.js';
import { sha256 } from '../../common/text.js';
import { KiB } from '../../common/units.js';
import type { Mount } from '../engine.js';

/** A volume is a folder, so a mount of a single file lies in it under this name. */
export const SINGLE_FILE = 'file';

interface Entry {
  name: string;
  place: string;
  stats: Stats;
}

export interface VolumeContents {
  /** Of names, modes and bytes. Times and owners do not count, so two machines can share one volume. */
  digest: string;
  bytes: number;
  isFile: boolean;
  /** It unpacks into `folder`. Root owns all of it, so the sandbox's user may do what other users may do with the source. */
  archive(folder: string): Readable;
}

/** Each folder comes before what it holds. Sockets, pipes and devices are left out. */
async function listEntries(root: string, name: string, unused: readonly string[]): Promise<Entry[]> {
  if (unused.includes(name)) return [];
  const place = path.join(root, name);
  const stats = await lstat(place);
  if (!stats.isDirectory()) return stats.isFile() || stats.isSymbolicLink() ? [{ name, place, stats }] : [];
  const names = (await readdir(place)).sort();
  const inside = await Promise.all(names.map((one) => listEntries(root, path.join(name, one), unused)));
  return [{ name, place, stats }, ...inside.flat()];
}

const modeOf = (stats: Stats): number => (stats.isSymbolicLink() ? 0o777 : stats.mode & 0o777);

/** A kit has tens of thousands of such files, and a stream for each would take most of the time. */
const isSmallFile = (stats: Stats): boolean => stats.isFile() && stats.size <= 256 * KiB;

async function contentOf({ place, stats }: Entry): Promise<unknown> {
  if (isSmallFile(stats)) return nextTurn(sha256(readFileSync(place)));
  return stats.isFile() ? sumOfFile(place) : stats.isDirectory() ? null : [await readlink(place)];
}

async function digestOf(entries: readonly Entry[]): Promise<string> {
  const hash = createHash('sha256');
  for (const entry of entries) hash.update(JSON.stringify([entry.name, modeOf(entry.stats), await contentOf(entry)]));
  return hash.digest('hex');
}

function archiveOf(entries: readonly Entry[], folder: string): Readable {
  const tar = pack();
  const add = (header: Parameters<typeof tar.entry>[0], bytes: Buffer): Promise<void> =>
    new Promise((resolve, reject) =>
      tar.entry(header, bytes, (error) => (error ? reject(error) : resolve())).on('error', reject),
    );
  const fill = async (): Promise<void> => {
    for (const { name, place, stats } of entries) {
      // Compiled files are trusted by the time of their source.
      const header = {
        name: path.join(folder, name),
        mode: modeOf(stats),
        mtime: new Date(Math.floor(stats.mtimeMs)),
        uid: 0,
        gid: 0,
      };
      if (isSmallFile(stats)) await add(header, readFileSync(place));
      else if (stats.isFile()) await pipeline(createReadStream(place), tar.entry({ ...header, size: stats.size }));
      else if (stats.isDirectory()) tar.entry({ ...header, type: 'directory' });
      else tar.entry({ ...header, type: 'symlink', linkname: await readlink(place) });
    }
    tar.finalize();
  };
  fill().catch((error: Error) => tar.destroy(error));
  return Readable.from(tar);
}

export async function readContents({ source, unused = [] }: Mount): Promise<VolumeContents> {
  const listed = await listEntries(await realpath(source), '.', unused);
  const isFile = listed[0]?.stats.isFile() ?? false;
  const entries = isFile ? listed.map((entry) => ({ ...entry, name: SINGLE_FILE })) : listed;
  // Reading a kit takes seconds. No file can change and keep its inode's time.
  const listing = sha256(entries.map(({ name, stats }) => [name, stats.ino, stats.size, stats.ctimeMs]).join('\0'));
  return {
    digest: await cachedResult('digests', [source, listing], z.string(), () => digestOf(entries)),
    bytes: entries.reduce((sum, { stats }) => sum + (stats.isFile() ? stats.size : 0), 0),
    isFile,
    archive: (folder) => archiveOf(entries, folder),
  };
}
