// Runs in one folder share their large inputs as hard links. Each run stays whole, whatever becomes of the others.
import { linkSync, lstatSync, renameSync, rmSync } from 'node:fs';
import path from 'node:path';
import { z } from 'zod';
import { cachedResult, storeResult } from '../common/cache.js';
import { sumOfFile } from '../common/file-sum.js';
import { listRunIds } from './reader.js';
import { type FolderWriter, makePrivateDir } from './writer.js';

const SECTION = 'stored-inputs';
const storedSchema = z.object({ sum: z.string(), size: z.number() });
type Stored = z.output<typeof storedSchema>;

/** Makes `file` a link to an earlier run's `name`, if one still has these very bytes. */
async function linkToEarlier(runsDir: string, name: string, file: string, { sum, size }: Stored): Promise<boolean> {
  const draft = `${file}.link`;
  const tried = new Set<number>();
  makePrivateDir(path.dirname(file));
  for (const id of listRunIds(runsDir).reverse()) {
    try {
      const earlier = path.join(runsDir, id, name);
      const stats = lstatSync(earlier);
      if (!stats.isFile() || stats.size !== size || stats.uid !== process.getuid?.() || tried.has(stats.ino)) continue;
      tried.add(stats.ino);
      linkSync(earlier, draft);
      if ((await sumOfFile(draft)) !== sum) continue;
      renameSync(draft, file);
      return true;
    } catch {
      // That run lacks the file, or the file system has no links.
    } finally {
      rmSync(draft, { force: true });
    }
  }
  return false;
}

/**
 * Stores `content`, which `facts` must determine. An encrypted file differs each time that it is written, and cannot be read
 * back here, so the cache keeps the sum that these facts last gave.
 */
export async function storeShared(
  writer: FolderWriter,
  runsDir: string,
  { name, facts, content }: { name: string; facts: unknown; content: () => AsyncIterable<Buffer> },
): Promise<void> {
  const stored = writer.storedName(name);
  const file = path.join(writer.dir, stored);
  const key = [runsDir, name, writer.recipients, facts];
  const known = await cachedResult(SECTION, key, storedSchema.nullable(), () => Promise.resolve(null));
  if (known && (await linkToEarlier(runsDir, stored, file, known))) return writer.include(stored, known.sum);
  const written = { sum: await writer.copy(name, content()), size: lstatSync(file).size };
  await linkToEarlier(runsDir, stored, file, written);
  await storeResult(SECTION, key, written);
}
