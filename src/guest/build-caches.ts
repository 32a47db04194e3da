// Gives each command its own copy of what a compiler has made of the dependencies.
import fs from 'node:fs';
import path from 'node:path';
import { GUEST, type WarmFolder } from './protocol.js';
import { readTar } from './read-tar.js';

/** Before any source was written here, so a tool that goes by times takes every source for newer than the cache. */
const BUILT_AT = new Date(performance.timeOrigin - 2000);

/** Returns the folders that it has made, by their paths from the workspace. One that is there already stays as it is. */
export async function plantCaches(caches: readonly WarmFolder[]): Promise<string[]> {
  const planted: string[] = [];
  for (const { folder, archive } of caches) {
    const root = path.join(GUEST.workspace, folder);
    // A patch may have put anything in the way.
    const isFree = await fs.promises.lstat(root).then(
      () => false,
      (error: NodeJS.ErrnoException) => error.code === 'ENOENT',
    );
    if (!isFree) continue;
    await readTar(fs.createReadStream(archive, { highWaterMark: 1 << 20 }), ({ path: name, type, mode }) => {
      const place = path.join(GUEST.workspace, name);
      if (!`${place}/`.startsWith(`${root}/`) || type === 'link') return undefined;
      if (type === 'folder') return void fs.mkdirSync(place, { recursive: true });
      const fd = fs.openSync(place, 'wx', (mode & 0o755) | 0o644);
      return (piece, isLast) => {
        fs.writeFileSync(fd, piece);
        if (!isLast) return;
        fs.futimesSync(fd, BUILT_AT, BUILT_AT);
        fs.closeSync(fd);
      };
    });
    planted.push(folder);
  }
  return planted;
}
