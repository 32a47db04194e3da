import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { chmod, mkdir, mkdtemp, rename, rm, stat, writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import path from 'node:path';
import type { z } from 'zod';
import { HostError, messageOf } from './errors.js';
import { LIMITS, textOrNothing } from './limited-read.js';
import { parseJson, sha256 } from './text.js';

/** Holds kits and other things that can be made again. */
export function cacheDir(): string {
  if (process.env.TRIALBOX_CACHE) return path.resolve(process.env.TRIALBOX_CACHE);
  // Root's sandboxes run as another user, who cannot enter root's home.
  if (process.getuid?.() === 0) return '/var/cache/trialbox';
  return path.join(process.env.XDG_CACHE_HOME || path.join(homedir(), '.cache'), 'trialbox');
}

/** Makes a folder of the cache that a sandbox's user can pass through, whatever the umask. */
async function makeSection(section: string): Promise<string> {
  const dir = path.join(cacheDir(), section);
  try {
    if ((await mkdir(dir, { recursive: true })) !== undefined) {
      // The cache may be a folder with other uses, such as /tmp, so no permission is taken away.
      const { mode } = await stat(cacheDir());
      if ((mode & 0o011) !== 0o011) await chmod(cacheDir(), mode | 0o011);
      await chmod(dir, 0o755);
    }
    return dir;
  } catch (error) {
    throw new HostError(`The cache cannot be written: ${messageOf(error)}`, 'Set TRIALBOX_CACHE to a writable folder.');
  }
}

const handedOut = new Set<string>();

/** The cached folders that this process has asked for, of one section or of all. */
export function cachedFoldersInUse(section?: string): string[] {
  return [...handedOut].filter((dir) => section === undefined || path.dirname(dir) === path.join(cacheDir(), section));
}

export const isCached = (section: string, name: string): boolean => existsSync(path.join(cacheDir(), section, name));

/** The cached folder `section/name`, filled on first use. It appears whole or not at all. */
export async function cachedFolder(
  section: string,
  name: string,
  fill: (dir: string) => Promise<void>,
): Promise<string> {
  const dir = path.join(cacheDir(), section, name);
  handedOut.add(dir);
  if (existsSync(dir)) return dir;
  const draft = await mkdtemp(path.join(await makeSection(section), '.draft-'));
  try {
    await fill(draft);
    await chmod(draft, 0o755);
    await rename(draft, dir).catch((error: unknown) => {
      // Another process may have been first.
      if (!existsSync(dir)) throw error;
    });
    return dir;
  } finally {
    await rm(draft, { recursive: true, force: true });
  }
}

const nameFor = (facts: unknown): string => `${sha256(JSON.stringify(facts))}.json`;

/** Stores a result for `cachedResult`, in a file that only its owner can read. It appears whole or not at all. */
export async function storeResult(section: string, facts: unknown, result: unknown): Promise<void> {
  const [name, text] = [nameFor(facts), JSON.stringify(result)];
  const dir = await makeSection(section);
  const draft = path.join(dir, `.draft-${randomUUID()}`);
  await writeFile(draft, text, { mode: 0o600 });
  await rename(draft, path.join(dir, name));
}

/** The stored result for these facts, or else a new one. A failure is never stored. */
export async function cachedResult<T>(
  section: string,
  facts: unknown,
  schema: z.ZodType<T>,
  work: () => Promise<T>,
): Promise<T> {
  const text = textOrNothing(path.join(cacheDir(), section, nameFor(facts)), LIMITS.log);
  const stored = schema.safeParse(parseJson(text)).data;
  if (stored !== undefined) return stored;
  const result = await work();
  await storeResult(section, facts, result);
  return result;
}
