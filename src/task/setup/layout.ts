// How kept paths get into a workspace. Each shows where setup made it, so links and module lookup work unchanged.
import path from 'node:path';
import { MiB } from '../../common/units.js';
import { parentsOf } from '../../guest/parents.js';
import { GUEST } from '../../guest/protocol.js';
import type { Dependencies } from '../../sandbox/sandbox.js';
import type { Installed } from './installed.js';
import { inWorkspace } from './kept-tree.js';

/** Up to this much is copied at each load, in a few dozen milliseconds. The largest folders are mounted instead. */
const MOST_COPIED = { entries: 1000, bytes: 16 * MiB };
const MOST_MOUNTED = 16;
/** Podman passes a mount's path on inside a list that these would break. */
const UNMOUNTABLE = /[:,"\p{Cc}]/u;

interface Part {
  path: string;
  isFolder: boolean;
  /** Its share of what may be copied. */
  weight: number;
}

/** What is kept, less the paths that the task's own files need, as the largest parts that are left whole. */
function partsOf({ kept, entries }: Installed, taskFiles: readonly string[]): Part[] {
  const files = new Set(taskFiles);
  const folders = new Set(taskFiles.flatMap(parentsOf));
  const roots = new Set(kept);
  const prefix = `${inWorkspace('.')}/`;
  const parts = new Map<string, Part>();
  for (const [entry, size] of entries.filter(([name]) => name.startsWith(prefix))) {
    const file = entry.slice(prefix.length);
    const steps = [...parentsOf(file), file];
    const first = steps.findIndex((step) => roots.has(step));
    const owner = first === -1 ? undefined : steps.slice(first).find((step) => !folders.has(step));
    if (owner === undefined || files.has(owner) || parentsOf(owner).some((parent) => files.has(parent))) continue;
    const part = parts.get(owner) ?? { path: owner, isFolder: owner !== file || size === 'folder', weight: 0 };
    part.weight += 1 / MOST_COPIED.entries + (typeof size === 'number' ? size / MOST_COPIED.bytes : 0);
    parts.set(owner, part);
  }
  return [...parts.values()];
}

const laidOut = new WeakMap<Installed, Map<string, Dependencies>>();

/** Only a task's files in or above a kept path bear on it, so hundreds of tasks most often have one layout. */
export function layOut(installed: Installed, taskFiles: readonly string[]): Dependencies {
  const above = new Set(installed.kept.flatMap((root) => [...parentsOf(root), root]));
  const roots = new Set(installed.kept);
  const inTheWay = taskFiles.filter(
    (file) => above.has(file) || (roots.size > 0 && parentsOf(file).some((parent) => roots.has(parent))),
  );
  const [known, key] = [laidOut.get(installed) ?? new Map<string, Dependencies>(), inTheWay.join('\0')];
  const layout = known.get(key) ?? layOutAround(installed, inTheWay);
  laidOut.set(installed, known.set(key, layout));
  return layout;
}

function layOutAround(installed: Installed, taskFiles: readonly string[]): Dependencies {
  const parts = partsOf(installed, taskFiles).sort((a, b) => b.weight - a.weight);
  let weight = parts.reduce((sum, part) => sum + part.weight, 0);
  const mounted: string[] = [];
  for (const part of parts.filter(({ isFolder, path: file }) => isFolder && !UNMOUNTABLE.test(file))) {
    if (weight <= 1 || mounted.length === MOST_MOUNTED) break;
    mounted.push(part.path);
    weight -= part.weight;
  }
  const caches = installed.writable.filter(
    (folder) => !UNMOUNTABLE.test(folder) && mounted.some((dir) => folder.startsWith(`${dir}/`)),
  );
  // An engine would make the folders above a mount as root, so each gets a file system that the sandbox's user owns.
  const scratch = [...new Set([...mounted.flatMap(parentsOf), ...caches])];
  const from = (place: string): string => path.join(installed.root, place);
  const inRepo = (file: string): string => path.join(GUEST.workspace, file);
  return {
    id: installed.digest,
    mounts: [
      { source: from(GUEST.deps), target: GUEST.deps },
      { source: from(GUEST.workspace), target: GUEST.seed, unused: mounted },
      ...mounted.map(inRepo).map((target) => ({ source: from(target), target })),
    ],
    scratch: scratch.map(inRepo),
    seed: {
      mounted,
      caches: installed.writable,
      copied: parts.map((part) => part.path).filter((file) => !mounted.includes(file)),
    },
  };
}
