// A `kit` folder of the user's own, or a file for an agent's home.
// Trials get a copy in the cache, so that an edit in mid-run changes nothing.
import { createHash } from 'node:crypto';
import { constants, existsSync } from 'node:fs';
import * as fs from 'node:fs/promises';
import path from 'node:path';
import { cacheDir, cachedFolder } from '../common/cache.js';
import { ExplainedError, InputError, messageOf } from '../common/errors.js';
import { sumOfFile } from '../common/file-sum.js';
import { sha256 } from '../common/text.js';
import { GiB, formatSize } from '../common/units.js';

const SECTION = 'own-kits';
const [MOST_ENTRIES, MOST_BYTES] = [250_000, 8 * GiB];
const KEPT_UNUSED_MS = 14 * 86_400_000;
/** These change by themselves, and are no part of a program. A sandbox keeps Python's bytecode elsewhere. */
const LEFT_OUT = ['.git', '__pycache__'];

export interface OwnKitOptions {
  /** Folders that the agent must not see. */
  hide: readonly string[];
  /** The host user who must be able to enter the copy, if that is not the one running trialbox. */
  mountsAsUid: number | undefined;
  /** The copy to take if the cache still has it, whatever the folder holds by now. */
  digest?: string | null | undefined;
  /** It is meant for the agent to read whole, whoever may read it on the host. It may then be a single file. */
  isHandedOver?: boolean;
}

interface Entry {
  file: string;
  type: 'folder' | 'file' | 'link';
  mode: number;
}

/** Each folder comes before what it holds. Sockets, pipes and devices are left out. */
async function listEntries(root: string): Promise<Entry[]> {
  const entries: Entry[] = [];
  let bytes = 0;
  const visit = async (file: string): Promise<void> => {
    const stats = await fs.lstat(path.join(root, file));
    const type = stats.isDirectory() ? 'folder' : stats.isFile() ? 'file' : stats.isSymbolicLink() ? 'link' : null;
    if (type === null) return;
    entries.push({ file, type, mode: stats.mode & 0o777 });
    bytes += stats.size;
    if (entries.length > MOST_ENTRIES || bytes > MOST_BYTES)
      throw new Error(`it has over ${MOST_ENTRIES.toLocaleString('en-US')} files or ${formatSize(MOST_BYTES)}`);
    if (type !== 'folder') return;
    for (const name of (await fs.readdir(path.join(root, file))).sort())
      if (!LEFT_OUT.includes(name)) await visit(path.join(file, name));
  };
  await visit('.');
  return entries;
}

async function contentOf(place: string, type: Entry['type']): Promise<string> {
  if (type === 'file') return sumOfFile(place);
  return type === 'link' ? fs.readlink(place) : '';
}

/** Times, owners and the umask do not count, so two checkouts of one commit have the same digest. */
async function digestOf(root: string, entries: readonly Entry[]): Promise<string> {
  const hash = createHash('sha256');
  for (const { file, type, mode } of entries)
    hash.update(JSON.stringify([file, type, Boolean(mode & 0o100), await contentOf(path.join(root, file), type)]));
  return hash.digest('hex');
}

/** With the same permissions, so that the copy shows the agent no file that the folder would not. */
async function copy(source: string, target: string, entries: readonly Entry[]): Promise<void> {
  for (const { file, type, mode } of entries) {
    const [from, to] = [path.join(source, file), path.join(target, file)];
    if (type === 'link') await fs.symlink(await fs.readlink(from), to);
    else if (type === 'file') await fs.copyFile(from, to, constants.COPYFILE_FICLONE);
    else await fs.mkdir(to);
    if (type !== 'link') await fs.chmod(to, type === 'folder' ? mode | 0o700 : mode);
  }
}

async function dropUnused(): Promise<void> {
  const section = path.join(cacheDir(), SECTION);
  for (const name of await fs.readdir(section)) {
    const dir = path.join(section, name);
    if (Date.now() - (await fs.stat(dir)).mtimeMs > KEPT_UNUSED_MS) await fs.rm(dir, { recursive: true, force: true });
  }
}

async function assertHides(key: string, source: string, hide: readonly string[]): Promise<void> {
  for (const dir of [...hide, cacheDir()]) {
    if (`${await fs.realpath(dir).catch(() => dir)}/`.startsWith(path.join(source, '/')))
      throw new InputError(`${key} would show ${dir} to the agent.`, 'Give the agent a folder of its own.');
  }
}

/** Returns a folder whose name starts with the digest. */
async function copyToCache(key: string, folder: string, options: OwnKitOptions, suffix: string): Promise<string> {
  const { hide, mountsAsUid, isHandedOver } = options;
  const stats = await fs.stat(folder).catch(() => null);
  if (isHandedOver && stats === null) throw new InputError(`${key}: there is no ${folder}.`, 'Check the path.');
  if (!isHandedOver && !stats?.isDirectory())
    throw new InputError(`${key}: there is no folder ${folder}.`, 'Name the folder that holds the agent.');
  const source = await fs.realpath(folder);
  await assertHides(key, source, hide);
  const entries = await listEntries(source);
  if (isHandedOver) for (const entry of entries) entry.mode = entry.mode & 0o100 ? 0o755 : 0o644;
  const digest = await digestOf(source, entries);
  // A chmod leaves the digest as it is, and must still reach the sandbox.
  const modes = sha256(entries.map(({ mode }) => mode).join()).slice(0, 8);
  return cachedFolder(SECTION, `${digest}-${modes}${suffix}`, async (draft) => {
    // The program may be private, so the outer folder keeps the host's other users out.
    const outer = path.join(draft, 'private');
    await fs.mkdir(outer, { mode: 0o700 });
    await copy(source, path.join(outer, 'kit'), entries);
    if ((await digestOf(path.join(outer, 'kit'), entries)) !== digest) throw new Error('it was being edited');
    if (mountsAsUid !== undefined) await fs.chown(outer, mountsAsUid, mountsAsUid);
  });
}

async function findCopy(digest: string, suffix: string): Promise<string | undefined> {
  const section = path.join(cacheDir(), SECTION);
  const names = existsSync(section) ? await fs.readdir(section) : [];
  const name = names.find((one) => one.startsWith(`${digest}-`) && one.endsWith(suffix));
  return name && path.join(section, name);
}

/** `key` is the setting that names the folder. */
export async function snapshotKit(
  key: string,
  folder: string,
  options: OwnKitOptions,
): Promise<{ dir: string; digest: string }> {
  const suffix = `-for-${options.mountsAsUid ?? process.getuid?.()}`;
  try {
    const earlier = options.digest ? await findCopy(options.digest, suffix) : undefined;
    const dir = earlier ?? (await copyToCache(key, folder, options, suffix));
    await fs.utimes(dir, new Date(), new Date());
    // Another process may be dropping them too.
    await dropUnused().catch(() => undefined);
    return { dir: path.join(dir, 'private/kit'), digest: path.basename(dir).split('-', 1).join() };
  } catch (error) {
    if (error instanceof ExplainedError) throw error;
    throw new InputError(
      `${key}: ${folder} cannot be copied to the cache: ${messageOf(error)}.`,
      "Keep only the agent's program there, and check that the cache's disk has room.",
    );
  }
}
