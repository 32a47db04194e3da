// Finds dependencies on which the tests of a past commit pass.
import { isLockFile, isProse } from '../../ecosystems/file-kinds.js';
import { failedIn } from '../../grading/run-signs.js';
import type { Change } from '../../repo/changes.js';
import type { StoredEntry } from '../../repo/git-store.js';
import { isDependencyFile } from '../../task/paths.js';
import type { Commit } from '../from-commit/history.js';
import { type Split, UnfitCommit } from '../from-commit/split.js';
import type { TaskSettings } from '../write.js';
import { Dropped } from './dropped.js';
import { type Equipment, Lab } from './lab.js';
import { type PlainRun, type Survey, runPlain } from './survey.js';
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

interface PastLab extends Past {
  lab: Lab;
  /** Whether it has today's dependencies. */
  isShared: boolean;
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

function nullIfUnfit(error: unknown): null {
  if (error instanceof Dropped || error instanceof UnfitCommit) return null;
  throw error;
}

const passesIn = (run: PlainRun | null): number => run?.results.filter(({ passed }) => passed).length ?? 0;

/** Null if the tests need other dependencies. The `suite` must pass as many as the hidden ones, or else it does not build. */
async function onTodaysDependencies(
  { workshop, today }: PastPlace,
  id: string,
  past: Past,
  suite?: unknown,
): Promise<PastLab | null> {
  const { build, tests, setup } = past.settings;
  const settings = { ...today.lab.equipment.settings, build, tests };
  if (settings.setup === undefined && setup !== undefined) return null;
  const lab = await past.open(await workshop.equip(id, today.lab.commit, settings));
  const run = (command: unknown): Promise<PlainRun | null> => runPlain(lab, String(command)).catch(nullIfUnfit);
  const hidden = await run(tests.hidden);
  const works = hidden !== null && failedIn(hidden).every((name) => today.failing.has(name));
  if (works && (suite === undefined || passesIn(await run(suite)) >= passesIn(hidden)))
    return { ...past, lab, isShared: true };
  await lab.close();
  return null;
}

/** Some tools refuse to run unless the very versions that a manifest names are installed. */
async function withTodaysManifests(place: PastPlace, id: string, commit: Commit, own: Split): Promise<PastLab | null> {
  // Today's would then hold a part of the fix.
  if (own.changes.some(({ path }) => isDependencyFile(path))) return null;
  const split = await place.split(commit, place.today.lab.files);
  if (split.start === own.start) return null;
  const past = await pastOf(place, split);
  return onTodaysDependencies(place, id, past, past.settings.tests.public);
}

/** One set of dependencies for all commits saves a setup and its disk for each. */
export async function openPast(place: PastPlace, id: string, commit: Commit, split: Split): Promise<PastLab> {
  const own = await pastOf(place, split);
  const shared =
    (await onTodaysDependencies(place, id, own)) ??
    (await withTodaysManifests(place, id, commit, split).catch(nullIfUnfit));
  if (shared) return shared;
  const equipment = await place.workshop.equipApart(id, split.start, own.settings);
  return { ...own, lab: await own.open(equipment), isShared: false };
}
