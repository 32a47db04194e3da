// Finds dependencies on which the tests of a past commit pass.
import { isLockFile, isProse } from '../../ecosystems/file-kinds.js';
import { failedIn } from '../../grading/run-signs.js';
import type { Change } from '../../repo/changes.js';
import type { StoredEntry } from '../../repo/git-store.js';
import type { Commit } from '../from-commit/history.js';
import type { Split } from '../from-commit/split.js';
import type { TaskSettings } from '../write.js';
import { Dropped } from './dropped.js';
import { type Equipment, Lab } from './lab.js';
import { type Survey, runPlain } from './survey.js';
import { testMatcher } from './today.js';
import type { Workshop } from './workshop.js';

export interface PastPlace {
  workshop: Workshop;
  today: Survey;
  /** Throws an UnfitCommit or a Dropped if the commit's files cannot be a task. */
  split(commit: Commit, manifestsOf?: readonly StoredEntry[]): Promise<Split>;
}

interface Past {
  split: Split;
  code: Change[];
  /** The start with the fix. */
  commit: string;
  /** The start with the hidden tests. */
  before: string;
  settings: TaskSettings;
  /** Gives a lab of the start with both. */
  open(equipment: Equipment): Promise<Lab>;
}

export function codeOf({ workshop }: PastPlace, { changes }: Split): Change[] {
  const isTest = testMatcher(workshop);
  return changes.filter(({ path }) => !isTest(path) && !isProse(path) && !isLockFile(path));
}

async function pastOf(place: PastPlace, split: Split): Promise<Past> {
  const { store } = place.workshop;
  const { start, startFiles, hiddenFiles, changes } = split;
  const code = codeOf(place, split);
  const sources = code.map(({ path }) => path);
  const read = new Set([...sources, ...hiddenFiles.map(({ path }) => path)]);
  const settings = await place.workshop.settingsFor(startFiles, hiddenFiles, sources);
  const remove = changes.filter(({ after }) => after === null).map(({ path }) => path);
  const commit = await store.commit(start, () => ({ remove, put: changes.flatMap(({ after }) => after ?? []) }));
  const before = await store.commit(start, () => ({ put: hiddenFiles }));
  const after = await store.commit(commit, () => ({ put: hiddenFiles }));
  const open: Past['open'] = (equipment) => Lab.open(equipment, after, (file) => read.has(file));
  return { split, code, commit, before, settings, open };
}

/** Null if the tests need other dependencies. */
async function onTodaysDependencies({ workshop, today }: PastPlace, id: string, past: Past): Promise<Lab | null> {
  const { build, tests, setup } = past.settings;
  const settings = { ...today.lab.equipment.settings, build, tests };
  if (settings.setup === undefined && setup !== undefined) return null;
  const lab = await past.open(await workshop.equip(id, today.lab.commit, settings));
  const run = await runPlain(lab, String(tests.hidden)).catch((error: unknown) => {
    if (error instanceof Dropped) return null;
    throw error;
  });
  if (run && failedIn(run).every((name) => today.failing.has(name))) return lab;
  await lab.close();
  return null;
}

/** One set of dependencies for all commits saves a setup and its disk for each. `isShared` says that it has today's. */
export async function openPast(
  place: PastPlace,
  id: string,
  commit: Commit,
  split: Split,
): Promise<Past & { lab: Lab; isShared: boolean }> {
  const own = await pastOf(place, split);
  const asItIs = await onTodaysDependencies(place, id, own);
  if (asItIs) return { ...own, lab: asItIs, isShared: true };

  // Some tools refuse to run unless the very versions that a manifest names are installed.
  const renewed = await pastOf(place, await place.split(commit, place.today.lab.files));
  const lab = renewed.split.start === split.start ? null : await onTodaysDependencies(place, id, renewed);
  if (lab) return { ...renewed, lab, isShared: true };

  const equipment = await place.workshop.equipApart(id, split.start, own.settings);
  return { ...own, lab: await own.open(equipment), isShared: false };
}
