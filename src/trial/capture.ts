import { statfs } from 'node:fs/promises';
import path from 'node:path';
import { PassThrough } from 'node:stream';
import { HostError, messageOf } from '../common/errors.js';
import { MiB } from '../common/units.js';
import { writeWithBackpressure } from '../guest/protocol.js';
import { type Change, diff } from '../repo/changes.js';
import type { GitStore } from '../repo/git-store.js';
import { importFiles } from '../repo/import-files.js';
import { filesOfArchive } from '../repo/incoming-files.js';
import { LinkClosedError } from '../sandbox/link.js';
import type { Removals, Sandbox } from '../sandbox/sandbox.js';
import type { Fix } from '../task/task.js';
import type { TrialContext } from './context.js';

/** One changed line sends a whole file, so the files may be this many times the size of the patch. */
const CONTENT_PER_PATCH_BYTE = 8;

export interface Capture {
  /** Holds `fix`, which is empty if there is a `problem`. */
  store: GitStore;
  fix: Fix;
  stat: Buffer;
  skipped: string[];
  problem: string | null;
}

async function takeSnapshot(
  context: TrialContext,
  sandbox: Sandbox,
  store: GitStore,
): Promise<{ commit: string } & Removals> {
  const caps = { files: context.config.caps.files, bytes: context.config.caps.patch * CONTENT_PER_PATCH_BYTE };
  const archive = new PassThrough().on('error', () => undefined);
  let removals: Removals = { deleted: [], skipped: [] };
  // A file that the reference fix adds is part of the task, whatever .gitignore says.
  const keep = context.task.solution?.changes.map((change) => change.path) ?? [];
  const sent = sandbox
    .snapshot(caps, keep, (chunk) => writeWithBackpressure(archive, chunk))
    .then(
      (reply) => {
        removals = reply;
        archive.end();
      },
      (error: Error) => void archive.destroy(error),
    );
  try {
    const commit = await importFiles(store, filesOfArchive(archive), {
      parent: context.task.repo.commit,
      deleted: () => removals.deleted,
      caps,
    });
    return { commit, ...removals };
  } finally {
    archive.destroy();
    await sent;
  }
}

/** Turns the workspace into a patch. What is graded is that patch, applied afresh. */
export async function capture(context: TrialContext, sandbox: Sandbox): Promise<Capture> {
  const base = context.task.repo.commit;
  const store = context.task.store.branchOff(path.join(context.tempDir, 'git'));
  const nothing = {
    store,
    fix: { patch: Buffer.alloc(0), commit: base, changes: [] as Change[] },
    stat: Buffer.alloc(0),
  };
  try {
    const { commit, skipped } = await takeSnapshot(context, sandbox, store);
    const { patch, changes, stat } = await diff(store, base, commit, context.config.caps.patch);
    const applied = await store.apply(base, patch, commit);
    return { store, fix: { patch, commit: applied, changes }, stat, skipped, problem: null };
  } catch (error) {
    // The agent is blamed unless the cause is one that it cannot bring about.
    const { bavail, bsize } = await statfs(context.tempDir);
    const engineFailed = error instanceof LinkClosedError && (await sandbox.postmortem()).engineFailed;
    if (engineFailed || error instanceof HostError || bavail * bsize < MiB) throw error;
    return { ...nothing, skipped: [], problem: messageOf(error) };
  }
}
