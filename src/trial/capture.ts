import { statfs } from 'node:fs/promises';
import path from 'node:path';
import { HostError, messageOf } from '../common/errors.js';
import { MiB, formatSize } from '../common/units.js';
import type { IgnoredPath, SnapshotCaps, WorkspaceChanges } from '../guest/protocol.js';
import { type Change, type Diff, diff } from '../repo/changes.js';
import type { GitStore, StoredEntry } from '../repo/git-store.js';
import { ArchiveError, importFiles } from '../repo/import-files.js';
import { filesOfArchive } from '../repo/incoming-files.js';
import { LONGEST_CHAIN, namedIn } from './named-files.js';
import { type Cut, type CutRules, cutToCaps } from './cut-patch.js';
import { filesToLeaveOut } from '../repo/within-caps.js';
import type { Sandbox } from '../sandbox/sandbox.js';
import type { Fix } from '../task/patches.js';
import type { TrialContext } from './context.js';

/** One changed line sends a whole file, so the files may be this many times the size of the patch. */
const CONTENT_PER_PATCH_BYTE = 8;
/** A workspace with more changed files than this, and than `caps.files`, is not even listed. */
const MOST_LISTED_FILES = 100_000;

/** An ignored file or folder that the fix may need. */
export interface IgnoredCandidate {
  path: string;
  entries: StoredEntry[];
}

export interface Capture {
  /** Holds `fix`, which is empty if there is a `problem`. */
  store: GitStore;
  fix: Fix;
  stat: Buffer;
  skipped: string[];
  problem: string | null;
  /** The changed files that the caps left no room for. */
  overCaps: string[];
  /** The fix with those of `overCaps` that could be read. It has no patch, and their changes have no lines. */
  uncut: Fix | null;
  /** The new paths that .gitignore keeps out of `fix`, and those that are in it even so. */
  ignored: IgnoredPath[];
  ignoredButGraded: string[];
  candidates: IgnoredCandidate[];
}

export function emptyCapture(store: GitStore, base: string, problem: string | null): Capture {
  const fix = { patch: Buffer.alloc(0), commit: base, changes: [] };
  const none = { skipped: [], overCaps: [], uncut: null, ignored: [], ignoredButGraded: [], candidates: [] };
  return { store, fix, stat: Buffer.alloc(0), problem, ...none };
}

/** What is graded is the patch, applied afresh. `commit` is the one that it was made from. */
export async function fixOf(store: GitStore, base: string, commit: string, made: Diff): Promise<Fix> {
  return { patch: made.patch, commit: await store.apply(base, made.patch, commit), changes: made.changes };
}

/** Reads the workspace of one sandbox into one store. */
class WorkspaceReader {
  private readonly base: string;
  private readonly caps: SnapshotCaps;
  private readonly contentCaps: SnapshotCaps;
  /** A file that the reference fix changes is part of the task, whatever .gitignore says. */
  private readonly ofReference: ReadonlySet<string>;

  constructor(
    { task, config }: TrialContext,
    private readonly sandbox: Sandbox,
    private readonly store: GitStore,
  ) {
    const { files, patch } = config.caps;
    this.base = task.repo.commit;
    this.caps = { files, bytes: patch };
    this.contentCaps = { files: Math.max(files, MOST_LISTED_FILES), bytes: patch * CONTENT_PER_PATCH_BYTE };
    this.ofReference = new Set(task.solution?.changes.map((change) => change.path));
  }

  async read(): Promise<Capture> {
    const { store, base } = this;
    const survey = await this.sandbox.survey(this.contentCaps.files, [...this.ofReference]);
    const unread = this.tooLargeToRead(survey);
    const written = survey.written.map((file) => file.path).filter((file) => !unread.has(file));
    const whole = await this.commit(written, base, survey.deleted);
    const cut = await cutToCaps(store, base, whole, this.choiceFor(survey, this.caps));
    const fix = await fixOf(store, base, cut.commit, cut);
    return {
      ...emptyCapture(store, base, null),
      fix,
      stat: cut.stat,
      skipped: survey.skipped,
      overCaps: [...unread, ...cut.leftOut.map((change) => change.path)],
      uncut: uncutOf(cut, whole),
      ignored: survey.ignored,
      candidates: await this.readCandidates(survey.ignored, fix.changes),
    };
  }

  private choiceFor({ oldFolders }: WorkspaceChanges, caps: SnapshotCaps): CutRules {
    return { caps, oldFolders: new Set(oldFolders), isLikelyFix: (file) => this.ofReference.has(file.path) };
  }

  /** Only new files: to drop the change to one of the repo's own, untested, could undo damage. */
  private tooLargeToRead(survey: WorkspaceChanges): Set<string> {
    const choice = this.choiceFor(survey, this.contentCaps);
    const unread = filesToLeaveOut(survey.written, { ...choice, mayGo: ({ isNew }) => isNew });
    if (unread !== null) return new Set(unread.map((file) => file.path));
    throw new Error(`the repo's changed files hold over ${formatSize(choice.caps.bytes)}, too much for caps.patch`);
  }

  private commit(files: string[], parent: string, deleted: readonly string[] = []): Promise<string> {
    const options = { parent, deleted: () => deleted, caps: this.contentCaps };
    return importFiles(this.store, filesOfArchive(this.sandbox.pack(files)), options);
  }

  /** The ignored text that the fix names, or that lies among the repo's own files of its type. */
  private async readCandidates(
    ignored: readonly IgnoredPath[],
    changes: readonly Change[],
  ): Promise<IgnoredCandidate[]> {
    const candidates: IgnoredCandidate[] = [];
    let [waiting, naming] = [ignored.filter(({ files }) => files.length > 0), changes];
    try {
      for (let step = 0; step < LONGEST_CHAIN; step++) {
        const named = new Set(namedIn(naming, waiting));
        const next = waiting.filter((one) => named.has(one) || one.isAmongItsKind);
        if (next.length === 0) break;
        waiting = waiting.filter((one) => !next.includes(one));
        const commit = await this.commit(
          next.flatMap(({ files }) => files),
          this.base,
        );
        naming = (await diff(this.store, this.base, commit, this.caps.bytes)).changes;
        for (const { path: place, files } of next) {
          const entries = naming.flatMap(({ path: file, after }) => (after && files.includes(file) ? [after] : []));
          candidates.push({ path: place, entries });
        }
      }
    } catch (error) {
      // Files that no patch can hold stay ignored, and must not cost the trial its patch.
      if (!(error instanceof ArchiveError)) throw error;
    }
    return candidates;
  }
}

const uncutOf = ({ changes, leftOut }: Cut, commit: string): Fix | null =>
  leftOut.length === 0 ? null : { patch: Buffer.alloc(0), commit, changes: [...changes, ...leftOut] };

/** Turns the workspace into a patch. */
export async function capture(context: TrialContext, sandbox: Sandbox): Promise<Capture> {
  const store = context.task.store.branchOff(path.join(context.tempDir, 'git'));
  try {
    return await new WorkspaceReader(context, sandbox, store).read();
  } catch (error) {
    // The agent is blamed unless the cause is one that it cannot bring about.
    const { bavail, bsize } = await statfs(context.tempDir);
    const lost = sandbox.isRunning ? null : await sandbox.postmortem();
    if (lost?.engineFailed) throw new Error(`the sandbox's engine failed: ${lost.log}`, { cause: error });
    if (error instanceof HostError || bavail * bsize < MiB) throw error;
    return emptyCapture(store, context.task.repo.commit, messageOf(error));
  }
}
