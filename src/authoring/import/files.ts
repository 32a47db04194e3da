// The files of a stranger's task, read without following a link out of it.
import { lstat, mkdir, readFile, readdir, readlink, realpath, stat, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { InputError } from '../../common/errors.js';
import { MiB, formatSize } from '../../common/units.js';
import { readUserText } from '../../common/user-files.js';
import { TOOL_FOLDERS } from '../../ecosystems/ecosystems.js';
import { diff } from '../../repo/changes.js';
import { namesInFolder } from '../../repo/file-names.js';
import { GitStore, LINK_MODE, NEUTRAL_ATTRIBUTES, type StoredEntry } from '../../repo/git-store.js';
import type { TaskFile } from '../../repo/task-file.js';
import { isWithin } from '../../task/links.js';

export const LARGEST_TASK = { files: 200_000, bytes: 1024 * MiB };
const DEEPEST_SEARCH = 6;
const NEVER_READ = ['.git', '.DS_Store', '__MACOSX', ...TOOL_FOLDERS.litter];
const NOT_SEARCHED = [...NEVER_READ, ...TOOL_FOLDERS.installed];

/** The folders at or under `root` that hold the file `marker`. */
export async function findFolders(root: string, marker: string, depth: number = DEEPEST_SEARCH): Promise<string[]> {
  if (await lstat(path.join(root, marker)).catch(() => null)) return [root];
  const found: string[] = [];
  const entries = depth > 0 ? await readdir(root, { withFileTypes: true }).catch(() => []) : [];
  for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) {
    if (entry.isDirectory() && !entry.name.startsWith('.') && !NOT_SEARCHED.includes(entry.name))
      found.push(...(await findFolders(path.join(root, entry.name), marker, depth - 1)));
  }
  return found;
}

/** Throws if a link takes `file` out of `root`, where it could be any file of this machine. */
async function assertInside(root: string, file: string): Promise<void> {
  const real = await realpath(path.join(root, file)).catch(() => null);
  if (real !== null && !isWithin(real, await realpath(root)))
    throw new InputError(`${file} is a link that leads out of the task's folder.`, 'Put a copy there instead.');
}

/** Null if there is no such file. */
export async function readTextIn(root: string, file: string): Promise<string | null> {
  await assertInside(root, file);
  return readUserText(path.join(root, file));
}

/** All under `root/folder` but what `skips`, with paths from there. A link stays one, and must not lead out of that folder. */
export async function readFolder(
  root: string,
  folder: string,
  skips: (file: string) => boolean = () => false,
): Promise<TaskFile[]> {
  const top = path.join(root, folder);
  if ((await lstat(top).catch(() => null))?.isSymbolicLink() && folder !== '')
    throw new InputError(`${folder} is a link.`, 'Put a copy there instead.');
  if (!(await stat(top).catch(() => null))?.isDirectory()) return [];
  const files: TaskFile[] = [];
  let bytes = 0;
  const visit = async (dir: string): Promise<void> => {
    for (const name of namesInFolder(path.join(top, dir)).sort()) {
      const file = dir + name;
      const place = path.join(top, dir, name);
      if (NEVER_READ.includes(name) || skips(file)) continue;
      const stats = await lstat(place);
      bytes += stats.size;
      if (bytes > LARGEST_TASK.bytes || files.length > LARGEST_TASK.files) {
        const limit = `${formatSize(LARGEST_TASK.bytes)} or ${LARGEST_TASK.files} files`;
        throw new InputError(`${top} holds more than ${limit}.`, 'Leave generated files out of it.');
      }
      if (stats.isDirectory()) await visit(`${file}/`);
      else if (stats.isFile())
        files.push({ path: file, content: await readFile(place), mode: stats.mode & 0o100 ? '100755' : '100644' });
      else if (stats.isSymbolicLink()) {
        const target = await readlink(place);
        await assertInside(top, file);
        if (path.isAbsolute(target) || !isWithin(path.resolve(top, dir, target), path.resolve(top)))
          throw new InputError(
            `${path.join(folder, file)} is a link that leads out of its folder.`,
            'Put a copy there instead.',
          );
        files.push({ path: file, content: target, mode: LINK_MODE });
      }
    }
  };
  await visit('');
  return files;
}

export const under = (folder: string, files: readonly TaskFile[]): TaskFile[] =>
  files.map((file) => ({ ...file, path: `${folder}/${file.path}` }));

export async function newStore(scratch: string): Promise<GitStore> {
  const dir = path.join(scratch, 'store');
  await mkdir(dir, { recursive: true });
  const store = new GitStore(dir);
  await store.run(['init', '--quiet', '--bare', '--template=']);
  await mkdir(path.join(dir, 'info'));
  await writeFile(path.join(dir, 'info/attributes'), NEUTRAL_ATTRIBUTES);
  return store;
}

export function commitFiles(
  store: GitStore,
  files: readonly TaskFile[],
  parent: string | null = null,
): Promise<string> {
  const put = files.map(({ path: file, content, mode = '100644' }) => ({
    path: file,
    mode,
    blob: Buffer.from(content),
  }));
  return store.commit(parent, () => ({ put }));
}

/** One git process reads them all. */
export async function filesOfEntries(store: GitStore, entries: readonly StoredEntry[]): Promise<TaskFile[]> {
  const all = await store.run(['cat-file', '--batch'], Buffer.from(entries.map(({ blob }) => `${blob}\n`).join('')));
  let at = 0;
  return entries.map(({ path: file, mode }) => {
    const start = all.indexOf('\n', at) + 1;
    const size = Number(all.toString('latin1', at, start).split(' ')[2]);
    at = start + size + 1;
    return { path: file, mode, content: all.subarray(start, start + size) };
  });
}

/** The patch that writes `changed` over `files`. */
export async function patchOver(
  scratch: string,
  files: readonly TaskFile[],
  changed: readonly TaskFile[],
): Promise<Buffer> {
  const store = await newStore(scratch);
  const start = await commitFiles(store, files);
  return (await diff(store, start, await commitFiles(store, changed, start))).patch;
}
