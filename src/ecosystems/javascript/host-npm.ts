// The Node that every sandbox gets has no npm, and neither have some images.
import { existsSync } from 'node:fs';
import { cp, mkdir, readFile, symlink } from 'node:fs/promises';
import path from 'node:path';
import { execa } from 'execa';
import { cachedFolder } from '../../common/cache.js';
import { sha256 } from '../../common/text.js';

/** A copy of the npm that came with this Node, without its settings. Null if there is no such npm. */
export async function copyOfNpm(): Promise<string | null> {
  const prefix = path.resolve(process.execPath, '../..');
  const source = ['lib/node_modules/npm', 'share/nodejs/npm']
    .map((dir) => path.join(prefix, dir))
    .find((dir) => existsSync(path.join(dir, 'bin/npm-cli.js')));
  if (source === undefined) return null;
  const name = `npm-${sha256(await readFile(path.join(source, 'package.json'))).slice(0, 12)}`;
  return cachedFolder('runtime', name, async (draft) => {
    const filter = (file: string): boolean => !/^(\.?npmrc|docs|man)$/.test(path.relative(source, file));
    await cp(source, path.join(draft, 'npm'), { recursive: true, verbatimSymlinks: true, filter });
    await mkdir(path.join(draft, 'bin'));
    for (const program of ['npm', 'npx'])
      await symlink(`../npm/bin/${program}-cli.js`, path.join(draft, 'bin', program));
    await execa('chmod', ['-R', 'a+rX', draft]);
  });
}
