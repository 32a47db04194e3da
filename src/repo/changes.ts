import { formatSize } from '../common/units.js';
import { type GitStore, LINK_MODE, type StoredEntry } from './git-store.js';
import { ArchiveError } from './import-files.js';

export interface Change {
  path: string;
  /** Null for a new file. */
  before: StoredEntry | null;
  /** Null for a deleted one. */
  after: StoredEntry | null;
  /** The lines, each ended by a newline. One string takes far less memory than millions. */
  added: string;
  removed: string;
}

export interface Diff {
  patch: Buffer;
  changes: Change[];
  /** As `git diff --stat` prints it. */
  stat: Buffer;
}

export class OverCapsError extends ArchiveError {}

const NEWLINE = 0x0a;
const COMPARE = ['diff-tree', '-r', '--no-renames', '--no-ext-diff', '--no-textconv'];
const AS_LIST = ['--raw', '-z'];
const AS_PATCH = ['--patch', '--binary'];
const DIFF = [...COMPARE, ...AS_LIST, '--stat=200', ...AS_PATCH];
const START_OF_SECTION = '\ndiff --git ';
/** Git prints the list of changes, the statistics, a NUL and the patch. No path can hold this. */
const START_OF_PATCH = '\n\0diff --git ';
const isTypeChange = ({ before, after }: Pick<Change, 'before' | 'after'>): boolean =>
  before !== null && after !== null && (before.mode === LINK_MODE) !== (after.mode === LINK_MODE);

/** One part for each "diff --git" line. No line of content can look like one, since each starts with a sign or a space. */
function sectionsOf(patch: Buffer): Buffer[] {
  const sections: Buffer[] = [];
  for (let start = 0; start < patch.length;) {
    const end = patch.indexOf(START_OF_SECTION, start) + 1 || patch.length;
    sections.push(patch.subarray(start, end));
    start = end;
  }
  return sections;
}

function linesOf(section: Buffer, sign: '+' | '-'): string {
  const start = section.indexOf('\n@@');
  if (start === -1 || !section.includes(`\n${sign}`, start)) return '';
  const kept = Buffer.allocUnsafe(section.length);
  const signByte = sign.charCodeAt(0);
  let length = 0;
  // Byte by byte: a copy for each of millions of short lines would leave as many objects to collect.
  for (let at = start + 1, isKept = false; at < section.length; at++) {
    if (section[at - 1] === NEWLINE) isKept = section[at] === signByte;
    else if (isKept) kept[length++] = section[at] ?? 0;
  }
  return kept.toString('utf8', 0, length);
}

function listChanges(raw: string, patch: Buffer): Change[] {
  const sections = sectionsOf(patch);
  let next = 0;
  return [...raw.matchAll(/:(\d+) (\d+) (\w+) (\w+) \w\0([^\0]+)\0/g)].map(
    ([, oldMode, newMode, oldBlob, newBlob, file = '']) => {
      const entry = (mode: string = '', blob: string = ''): StoredEntry | null =>
        /^0+$/.test(mode) ? null : { path: file, mode, blob };
      const sides = { before: entry(oldMode, oldBlob), after: entry(newMode, newBlob) };
      // Git writes a change of type as a deletion and an addition.
      const own = sections.slice(next, (next += isTypeChange(sides) ? 2 : 1));
      const lines = (sign: '+' | '-'): string => own.map((section) => linesOf(section, sign)).join('');
      return { path: file, ...sides, added: lines('+'), removed: lines('-') };
    },
  );
}

/** What differs between two commits. */
export async function diff(store: GitStore, from: string, to: string, largestPatch: number = Infinity): Promise<Diff> {
  const chunks: Buffer[] = [];
  let [bytes, patchAt, recent] = [0, Infinity, Buffer.alloc(0)];
  for await (const chunk of store.stream([...DIFF, from, to])) {
    chunks.push(chunk);
    bytes += chunk.length;
    if (patchAt === Infinity) {
      recent = Buffer.concat([recent.subarray(-START_OF_PATCH.length), chunk]);
      const found = recent.indexOf(START_OF_PATCH);
      if (found !== -1) patchAt = bytes - recent.length + found + 2;
    }
    if (bytes - patchAt > largestPatch)
      throw new OverCapsError(`the patch is larger than ${formatSize(largestPatch)} (caps.patch)`);
  }
  const output = Buffer.concat(chunks.splice(0));
  const [head, patch] = [output.subarray(0, patchAt - 1), output.subarray(patchAt)];
  const statAt = head.lastIndexOf(0) + 1;
  return { patch, changes: listChanges(head.toString('utf8', 0, statAt), patch), stat: head.subarray(statAt) };
}

/** The changes with no lines, and the bytes that each takes in a patch. The patch itself is never held. */
export async function measureChanges(
  store: GitStore,
  from: string,
  to: string,
): Promise<(Change & { size: number })[]> {
  const starts: number[] = [];
  let [bytes, recent] = [0, Buffer.from('\n')];
  for await (const chunk of store.stream([...COMPARE, ...AS_PATCH, from, to])) {
    recent = Buffer.concat([recent.subarray(1 - START_OF_SECTION.length), chunk]);
    bytes += chunk.length;
    for (let at = -1; (at = recent.indexOf(START_OF_SECTION, at + 1)) !== -1;)
      starts.push(bytes - recent.length + at + 1);
  }
  const raw = await store.run([...COMPARE, ...AS_LIST, from, to]);
  let next = 0;
  return listChanges(raw.toString(), Buffer.alloc(0)).map((change) => {
    const start = starts[next] ?? bytes;
    next += isTypeChange(change) ? 2 : 1;
    return { ...change, size: (starts[next] ?? bytes) - start };
  });
}

export function countLines(text: string): number {
  let count = 0;
  for (let at = text.indexOf('\n'); at !== -1; at = text.indexOf('\n', at + 1)) count++;
  return count;
}

/** As `git status --short --untracked-files=all` would show the changes on top of the starting commit. */
export function shortStatus(changes: readonly Change[]): string {
  const line = (change: Change): string => {
    const code = change.before === null ? '??' : change.after === null ? ' D' : isTypeChange(change) ? ' T' : ' M';
    return `${code} ${/[\s"\\\p{Cc}]/u.test(change.path) ? JSON.stringify(change.path) : change.path}\n`;
  };
  return [...changes.filter(({ before }) => before !== null), ...changes.filter(({ before }) => before === null)]
    .map(line)
    .join('');
}
