// A task that starts from a snapshot. What git made of its patches is cached, so a run of hundreds starts no git for a
// task until that task's first trial.
import { randomUUID } from 'node:crypto';
import path from 'node:path';
import { buffer } from 'node:stream/consumers';
import { z } from 'zod';
import { cachedResult } from '../common/cache.js';
import { HostError, InputError } from '../common/errors.js';
import { Once } from '../common/once.js';
import { sha256 } from '../common/text.js';
import { GitStore, LINK_MODE, type StoredEntry } from '../repo/git-store.js';
import { importFiles } from '../repo/import-files.js';
import type { IncomingFile } from '../repo/incoming-files.js';
import { type Contents, hiddenFolderOf } from './contents.js';
import type { TaskSource } from './load.js';
import { type PatchFile, SOLUTION_PATCH, applyPatchFile, readPatchFile } from './patches.js';
import { START_PATCH, type Snapshot, entrySchema } from './snapshot.js';

/** Raise it when the same files would no longer give the same facts. */
const METHOD = 1;
const SECTION = 'snapshots';

/** All that the task is made of, as it was read. */
export interface SharedParts {
  snapshot: Snapshot;
  start: PatchFile | null;
  solution: PatchFile | null;
  /** The hidden files in its own `files/`, as opposed to those of the snapshot. */
  ownHidden: (IncomingFile & { content: Buffer })[];
}

export type Shared = SharedParts & { snapshotFiles: StoredEntry[] };

const side = entrySchema.nullable();
const changeSchema = z.object({ path: z.string(), before: side, after: side, added: z.string(), removed: z.string() });
const factsSchema = z.object({
  commit: z.string(),
  /** How the starting repo differs from the snapshot. */
  changes: z.array(changeSchema.pick({ path: true, after: true })),
  hiddenFiles: z.array(entrySchema),
  solution: z.object({ patch: z.string(), commit: z.string(), changes: z.array(changeSchema) }).nullable(),
});
type Facts = z.output<typeof factsSchema>;

/** Makes the task's store in `dir`. */
async function fill({ spec, dir: taskDir }: TaskSource, parts: SharedParts, dir: string): Promise<Facts> {
  const whole = await parts.snapshot.imported();
  const store = whole.store.branchOff(dir);
  const start = parts.start && (await applyPatchFile(parts.start, store, whole.commit));
  const commit = start?.commit ?? whole.commit;
  const entries = await parts.snapshot.list(false);
  const put = (spec.snapshot?.hidden ?? []).map((name) => {
    const entry = entries.find((one) => one.path === name && one.mode !== LINK_MODE);
    if (entry) return entry;
    const cure = `Check snapshot.hidden in ${path.join(taskDir, 'task.yaml')}.`;
    throw new InputError(`${parts.snapshot.original} has no file ${name}.`, cure);
  });
  const parent = await store.commit(null, () => ({ put }));
  const hidden = parts.ownHidden.length > 0 ? await importFiles(store, parts.ownHidden, { parent }) : parent;
  const fix = parts.solution && (await applyPatchFile(parts.solution, store, commit));
  return {
    commit,
    changes: (start?.changes ?? []).map(({ path: file, after }) => ({ path: file, after })),
    hiddenFiles: await store.list(hidden),
    solution: fix && { ...fix, patch: fix.patch.toString('base64') },
  };
}

/** `files` with `changes` applied, sorted as git sorts them. */
function edited(files: StoredEntry[], changes: Facts['changes']): StoredEntry[] {
  const changed = new Map(changes.map(({ path: file, after }) => [file, after]));
  const kept = files.flatMap((file) => {
    const after = changed.get(file.path);
    changed.delete(file.path);
    return after === undefined ? file : (after ?? []);
  });
  if (changed.size === 0) return kept;
  const all = [...kept, ...changed.values()].filter((file) => file !== null);
  return all.sort((a, b) => Buffer.compare(Buffer.from(a.path), Buffer.from(b.path)));
}

export async function sharedContents(
  source: TaskSource,
  snapshot: Snapshot,
  keptOut: string[],
): Promise<Contents & { shared: Shared }> {
  const { hiddenDir, spec } = source;
  const shared: SharedParts = {
    snapshot,
    start: readPatchFile(path.join(hiddenDir, START_PATCH)),
    solution: readPatchFile(path.join(hiddenDir, SOLUTION_PATCH)),
    ownHidden: [],
  };
  for await (const { content, ...file } of (await hiddenFolderOf(source, keptOut)) ?? [])
    shared.ownHidden.push({ ...file, content: Buffer.isBuffer(content) ? content : await buffer(content) });

  const dir = path.join(path.dirname(snapshot.file), randomUUID());
  const fills = new Once<Facts>();
  const filled = (): Promise<Facts> => fills.of(dir, () => fill(source, shared, dir));
  const key = [
    METHOD,
    snapshot.sum,
    spec.snapshot?.hidden,
    [shared.start, shared.solution].map((patch) => patch && sha256(patch.bytes)),
    shared.ownHidden.map(({ path: file, mode, content }) => [file, mode, sha256(content)]),
  ];
  // The facts hold the reference fix, so a confidential task's are not cached. Nor are those of a task that has a
  // snapshot only as a bundle's copy, which is seldom read.
  const mayCache = spec.snapshot !== undefined && spec.classification !== 'confidential';
  const facts = await (mayCache ? cachedResult(SECTION, key, factsSchema, filled) : filled());
  const { commit, hiddenFiles, solution } = facts;
  const store = new GitStore(dir, [], async () => {
    const made = await filled();
    if (made.commit !== commit || made.solution?.commit !== solution?.commit)
      throw new HostError(`The cache is wrong about the task ${source.id}.`, `Delete its folder ${SECTION}.`);
  });
  const snapshotFiles = await snapshot.list(mayCache);
  return {
    repo: { commit, files: () => store.archive(commit), gitFolder: () => snapshot.gitFolderOf(store, commit) },
    store,
    files: edited(snapshotFiles, facts.changes),
    hiddenFiles,
    solution: solution && { ...solution, patch: Buffer.from(solution.patch, 'base64') },
    shared: { ...shared, snapshotFiles },
  };
}
