// A setup can install a copy of the very project under test: a later release of it, or the sources as they were.
import { readFile } from 'node:fs/promises';
import path from 'node:path';
import { z } from 'zod';
import { cachedResult } from '../../common/cache.js';
import { InputError } from '../../common/errors.js';
import { VERSION } from '../../common/package.js';
import { MiB } from '../../common/units.js';
import type { Change } from '../../repo/changes.js';
import { LINK_MODE } from '../../repo/git-store.js';
import type { Task } from '../task.js';
import { isCode } from '../../ecosystems/file-kinds.js';
import type { Installed } from './installed.js';

const LARGEST_COMPARED = 2 * MiB;
/** Shorter lines, such as `return null;`, are in any file. */
const TELLING_LINE = 16;
/** Less telling text than this can agree by chance. */
const TELLING_TEXT = 60;
const SHARE_OF_FILE = 0.5;
const SHARE_OF_FIX = 0.8;

const tellingLines = (text: string): Set<string> =>
  new Set(text.split('\n').flatMap((line) => (line.trim().length >= TELLING_LINE ? [line.trim()] : [])));

const shareIn = (lines: readonly string[], other: ReadonlySet<string>): number =>
  lines.filter((line) => other.has(line)).length / lines.length;

/** For one file that the fix changes: what an installed file of the same name is to it. */
async function comparerFor(task: Task, change: Change): Promise<(bytes: Buffer) => 'answer' | 'stale' | null> {
  const [before, after] = await Promise.all(
    [change.before, change.after].map(async (entry) => (entry ? task.store.read(entry.blob) : Buffer.alloc(0))),
  );
  const old = tellingLines(String(before));
  const fixed = [...tellingLines(String(after))];
  const added = fixed.filter((line) => !old.has(line));
  return (bytes) => {
    if (before?.equals(bytes) && [...old].join('').length >= TELLING_TEXT) return 'stale';
    if (fixed.join('').length < TELLING_TEXT) return null;
    if (after?.equals(bytes)) return 'answer';
    const lines = tellingLines(bytes.toString());
    return shareIn(fixed, lines) >= SHARE_OF_FILE && shareIn(added, lines) >= SHARE_OF_FIX ? 'answer' : null;
  };
}

/** Throws if the agent could read the fix among the dependencies. Returns the copies of files that have yet to be fixed. */
export function findCopies(task: Task, installed: Installed): Promise<string[]> {
  const facts = [VERSION, task.digest, installed.digest];
  return cachedResult('copies', facts, z.array(z.string()), () => compareCopies(task, installed));
}

async function compareCopies(task: Task, installed: Installed): Promise<string[]> {
  const stale: string[] = [];
  for (const change of task.solution?.changes ?? []) {
    if (!isCode(change.path) || task.isTestPath(change.path) || change.after?.mode === LINK_MODE) continue;
    const name = `/${path.basename(change.path)}`;
    const namesakes = installed.entries.filter(
      ([file, size]) => file.endsWith(name) && typeof size === 'number' && size <= LARGEST_COMPARED,
    );
    if (namesakes.length === 0) continue;
    const compare = await comparerFor(task, change);
    for (const [file] of namesakes) {
      const verdict = compare(await readFile(path.join(installed.root, file)));
      if (verdict === 'stale') stale.push(`/${file}`);
      if (verdict !== 'answer') continue;
      throw new InputError(
        `The task in ${task.dir} gives its answer away: setup installs /${file}, which holds the fix to ${change.path}.`,
        'That is most often a later release of the project itself. Pin an earlier one, or remove it in the last of setup.commands.',
      );
    }
  }
  return stale;
}
