// Which changes to leave out of a patch that is too large. Generated files are huge, or come in crowds of one kind.
import path from 'node:path';
import { parentsOf } from '../guest/parents.js';
import type { SnapshotCaps } from '../guest/protocol.js';

/** A file that takes this much of the cap is weighed alone, so that it takes no small neighbour with it. */
const LARGE_SHARE = 1 / 16;

export interface Sized {
  path: string;
  size: number;
  isNew: boolean;
}

const bytesOf = (files: readonly Sized[]): number => files.reduce((sum, { size }) => sum + size, 0);

/** What is left of `caps` beside these files. A figure below zero means that they do not fit. */
export const roomBeside = (files: readonly Sized[], caps: SnapshotCaps): SnapshotCaps => ({
  files: caps.files - files.length,
  bytes: caps.bytes - bytesOf(files),
});

export const isOverCaps = ({ files, bytes }: SnapshotCaps): boolean => files < 0 || bytes < 0;

/** Files of one type in one folder. A new folder counts as one with all that is in it. */
function groupsOf<T extends Sized>(files: readonly T[], caps: SnapshotCaps, oldFolders: ReadonlySet<string>): T[][] {
  const groups = new Map<string, T[]>();
  for (const file of files) {
    const parents = parentsOf(file.path);
    const folder = parents.find((parent) => !oldFolders.has(parent)) ?? parents.at(-1);
    const isLarge = file.size > caps.bytes * LARGE_SHARE;
    const key = isLarge ? file.path : [folder, path.posix.extname(file.path), file.isNew].join('\0');
    const group = groups.get(key) ?? [];
    group.push(file);
    groups.set(key, group);
  }
  return [...groups.values()];
}

export interface LeaveOutRules<T> {
  caps: SnapshotCaps;
  /** The folders of the starting repo. */
  oldFolders: ReadonlySet<string>;
  mayGo(file: T): boolean;
  /** These go only after all others. */
  isLikelyFix(file: T): boolean;
}

/** The heaviest groups, as many as must go for the rest to fit. Null if the rest cannot fit. */
export function filesToLeaveOut<T extends Sized>(files: readonly T[], choice: LeaveOutRules<T>): T[] | null {
  const { caps, oldFolders } = choice;
  const room = roomBeside(files, caps);
  if (!isOverCaps(room)) return [];
  const mayGo = files.filter((file) => choice.mayGo(file));
  // What cannot fit even alone goes first, whoever wrote it.
  const turnOf = (file: T): number => (file.size > caps.bytes ? 0 : choice.isLikelyFix(file) ? 2 : 1);
  const left: T[][] = [];
  for (const turn of [0, 1, 2]) {
    const inTurn = mayGo.filter((file) => turnOf(file) === turn);
    const groups = groupsOf(inTurn, caps, oldFolders).map((group) => ({ group, bytes: bytesOf(group) }));
    // Each cap is met by the groups that take the most of it.
    groups.sort((a, b) => a.bytes - b.bytes);
    for (const cap of ['bytes', 'files'] as const) {
      for (let next; room[cap] < 0 && (next = groups.pop());) {
        left.push(next.group);
        room.files += next.group.length;
        room.bytes += next.bytes;
      }
      groups.sort((a, b) => a.group.length - b.group.length);
    }
  }
  return isOverCaps(room) ? null : left.flat();
}
