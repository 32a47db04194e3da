// Tests that lie inside sources cannot be put back file by file, so they are put back item by item.
import { MiB } from '../common/units.js';
import type { InlineTests } from '../ecosystems/ecosystem.js';
import { ECOSYSTEMS } from '../ecosystems/ecosystems.js';
import { isAnswerNo } from '../repo/git-process.js';
import { type Entry, type GitStore, LINK_MODE, type StoredEntry } from '../repo/git-store.js';
import type { Task } from '../task/task.js';

/** No honest edit makes a source file grow by this much. */
const LARGEST_GROWTH = 4 * MiB;
const MOST_NEW_FILES = 200;

/**
 * The commit whose inline tests count. For the hidden suite that is the reference fix, if no hidden file is in this
 * language or the task starts from a snapshot. Otherwise it is the starting repo.
 */
function commitWithTests(task: Task, { extension }: InlineTests, isHidden: boolean): string {
  const hasOwnFiles = task.hiddenFiles.some(({ path: file }) => file.endsWith(extension));
  const usesFix = isHidden && (!hasOwnFiles || task.spec.snapshot !== undefined);
  return (usesFix ? task.solution?.commit : undefined) ?? task.repo.commit;
}

/** The sources of `commit` that may hold tests. */
async function sourcesWithTests(
  task: Task,
  rules: InlineTests,
  store: GitStore,
  commit: string,
): Promise<StoredEntry[]> {
  const search = ['grep', '-l', '-z', '-E', rules.sign, commit, '--', `*${rules.extension}`];
  const found = await store.run(search).catch((error: unknown) => {
    if (isAnswerNo(error)) return '';
    throw error;
  });
  const files = new Set(
    found
      .toString()
      .split('\0')
      .map((name) => name.slice(commit.length + 1)),
  );
  return (await store.list(commit)).filter(({ path: file }) => files.has(file) && !task.isTestPath(file));
}

/** The sources of `commit` that hold tests, with the task's own tests in place of those. */
export async function restoreInlineTests(
  task: Task,
  store: GitStore,
  commit: string,
  isHidden: boolean,
): Promise<Entry[]> {
  const { format, hidden, public: publicCommand } = task.spec.tests;
  const rules = ECOSYSTEMS.find(({ inlineTests }) =>
    inlineTests?.areRunBy(format, `${hidden} ${publicCommand}`),
  )?.inlineTests;
  if (rules === undefined) return [];
  const { testsIn, withTests, isAllTests } = rules;
  const read = async ({ blob }: StoredEntry): Promise<string> => (await store.read(blob)).toString('latin1');
  const present = new Map((await store.list(commit)).map((entry) => [entry.path, entry]));
  const originals = await sourcesWithTests(task, rules, task.store, commitWithTests(task, rules, isHidden));
  const restored: Entry[] = [];
  const restore = async (entry: StoredEntry, original: string): Promise<void> => {
    const source = await read(entry);
    const tests = testsIn(original);
    if (source.length > original.length + LARGEST_GROWTH || entry.mode === LINK_MODE) {
      restored.push({ ...entry, mode: '100644', blob: Buffer.from(original, 'latin1') });
    } else
      restored.push({
        ...entry,
        blob: Buffer.from(testsIn(source) === tests ? source : withTests(source, tests), 'latin1'),
      });
  };

  for (const original of originals) {
    const entry = present.get(original.path);
    if (entry?.blob === original.blob || isAllTests(original.path)) restored.push(original);
    else if (entry) await restore(entry, await read(original));
  }
  // The patch's own tests are left out, unless it moved a file, whose tests may have gone with it.
  if (originals.some(({ path: file }) => !present.has(file) && !isAllTests(file))) return restored;
  const known = new Set(originals.map((entry) => entry.path));
  const others = (await sourcesWithTests(task, rules, store, commit)).filter((entry) => !known.has(entry.path));
  for (const entry of others.slice(0, MOST_NEW_FILES)) await restore(entry, '');
  return restored;
}
