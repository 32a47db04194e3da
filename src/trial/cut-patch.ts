// The largest sensible part of a commit's changes that fits the caps of a patch.
import { formatSize } from '../common/units.js';
import { undoing } from '../grading/suite.js';
import { type Change, type Diff, OverCapsError, diff, measureChanges } from '../repo/changes.js';
import type { GitStore } from '../repo/git-store.js';
import { ArchiveError } from '../repo/import-files.js';
import { LONGEST_CHAIN, namedIn } from './named-files.js';
import { type LeaveOutRules, type Sized, filesToLeaveOut, isOverCaps, roomBeside } from '../repo/within-caps.js';

export interface Cut extends Diff {
  /** Has just the changes of the patch. */
  commit: string;
  /** Their `added` and `removed` are empty. */
  leftOut: Change[];
}

export type CutRules = Omit<LeaveOutRules<Sized>, 'mayGo'>;
type Measured = Change & Sized;

/** A deletion is never left out: the patch would hide what was destroyed. */
export async function cutToCaps(store: GitStore, base: string, whole: string, choice: CutRules): Promise<Cut> {
  const { caps } = choice;
  try {
    const all = await diff(store, base, whole, caps.bytes);
    if (all.changes.length <= caps.files) return { ...all, commit: whole, leftOut: [] };
  } catch (error) {
    if (!(error instanceof OverCapsError)) throw error;
  }

  const changes = (await measureChanges(store, base, whole)).map((one) => ({ ...one, isNew: one.before === null }));
  const without = async (leftOut: Measured[]): Promise<Cut> => {
    const commit = await store.commit(whole, () => undoing(leftOut));
    return { ...(await diff(store, base, commit, caps.bytes)), commit, leftOut };
  };
  const heaviest = filesToLeaveOut<Measured>(changes, { ...choice, mayGo: ({ after }) => after !== null });
  if (heaviest === null) {
    const limits = `${caps.files} files (caps.files) and ${formatSize(caps.bytes)} (caps.patch)`;
    throw new ArchiveError(`its deletions alone do not fit in a patch of ${limits}`);
  }
  let cut = await without(heaviest);

  // A file of the fix may have gone out with generated ones. It comes back if the patch names it, and may name more.
  const out = new Set(heaviest);
  for (let step = 0; step < LONGEST_CHAIN; step++) {
    let room = roomBeside(
      changes.filter((change) => !out.has(change)),
      caps,
    );
    for (const named of namedIn(cut.changes, [...out]).sort((a, b) => a.size - b.size)) {
      room = roomBeside([named], room);
      if (!isOverCaps(room)) out.delete(named);
    }
    if (out.size === cut.leftOut.length) break;
    cut = await without([...out]);
  }
  return cut;
}
