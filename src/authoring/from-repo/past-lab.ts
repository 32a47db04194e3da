// Finds dependencies on which the tests of a past commit pass.
import { isUtf8 } from 'node:buffer';
import pLimit from 'p-limit';
import { isLockFile, isProse } from '../../ecosystems/file-kinds.js';
import { failedIn } from '../../grading/run-signs.js';
import type { Change } from '../../repo/changes.js';
import type { Entry, StoredEntry } from '../../repo/git-store.js';
import { isDependencyFile } from '../../task/paths.js';
import type { Commit } from '../from-commit/history.js';
import { testMatcher } from '../from-commit/own-settings.js';
import { type Split, UnfitCommit } from '../from-commit/split.js';
import { outlineOf } from '../syntax/outline.js';
import { withoutTests } from '../syntax/rewrite.js';
import type { TaskSettings } from '../write.js';
import { Dropped } from './dropped.js';
import { type Equipment, Lab } from './lab.js';
import { type PlainRun, runPlain } from './survey.js';
import type { Today } from './today.js';
import type { Workshop } from './workshop.js';

export interface PastPlace extends Today {
  workshop: Workshop;
  /** Throws an UnfitCommit or a Dropped if the commit's files cannot be a task. */
  split(commit: Commit, manifestsOf?: readonly StoredEntry[]): Promise<Split>;
}

interface Past {
  split: Split;
  code: Change[];
  /** The start with the hidden tests. */
  before: string;
  settings: TaskSettings;
  /** Gives a lab of the start with the fix and the hidden tests. */
  open(equipment: Equipment): Promise<Lab>;
}

interface PastLab extends Past {
  lab: Lab;
  /** The commit whose dependencies it has. */
  snapshot: string;
}

/** A commit whose dependencies are installed. */
interface Install {
  snapshot: string;
  files: readonly StoredEntry[];
  settings: TaskSettings;
}

export function codeOf({ workshop }: PastPlace, { changes }: Split): Change[] {
  const isTest = testMatcher(workshop.own);
  return changes.filter(({ path }) => !isTest(path) && !isProse(path) && !isLockFile(path));
}

/** A test that is unstable today is likely to have been so then, and would fail the task's check. */
async function withoutUnstable({ workshop, unstable }: PastPlace, file: StoredEntry): Promise<Entry> {
  const titles = unstable.filter((test) => test.file === file.path).map((test) => test.titles.join());
  if (titles.length === 0) return file;
  const content = await workshop.store.read(file.blob);
  const outline = isUtf8(content) ? await outlineOf(file.path, content.toString()) : null;
  const gone = outline?.tests.filter((test) => titles.includes(test.titles.join())) ?? [];
  const rest = outline && gone.length > 0 ? await withoutTests(outline, gone) : null;
  return rest === null ? file : { ...file, blob: Buffer.from(rest) };
}

async function pastOf(place: PastPlace, split: Split): Promise<Past> {
  const { store } = place.workshop;
  const { start, fixed, startFiles, hiddenFiles } = split;
  const code = codeOf(place, split);
  const sources = code.map(({ path }) => path);
  const read = new Set([...sources, ...hiddenFiles.map(({ path }) => path)]);
  const settings = await place.workshop.settingsFor(startFiles, hiddenFiles, sources);
  const put = await Promise.all(hiddenFiles.map((file) => withoutUnstable(place, file)));
  const before = await store.commit(start, () => ({ put }));
  const after = await store.commit(fixed, () => ({ put }));
  const open: Past['open'] = (equipment) => Lab.open(equipment, after, (file) => read.has(file));
  return { split, code, before, settings, open };
}

function nullIfUnfit(error: unknown): null {
  if (error instanceof Dropped || error instanceof UnfitCommit) return null;
  throw error;
}

const passesIn = (run: PlainRun | null): number => run?.results.filter(({ passed }) => passed).length ?? 0;

/** One install for many commits saves a setup and its disk for each. */
export class PastLabs {
  private readonly today: Install;
  /** Commits come newest first, so the last one that needed its own is likely to suit the next. */
  private last: Install | undefined;
  private readonly installing = pLimit(1);

  constructor(private readonly place: PastPlace) {
    const { lab } = place.today;
    this.today = { snapshot: lab.commit, files: lab.files, settings: lab.equipment.settings };
  }

  /**
   * Null if the tests need other dependencies. `suite` is the command for all tests. If fewer pass in it than in the hidden
   * files alone, it does not build.
   */
  private async onSharedInstall(install: Install, id: string, past: Past, suite?: unknown): Promise<PastLab | null> {
    const { build, tests, setup } = past.settings;
    const settings = { ...install.settings, build, tests };
    if (settings.setup === undefined && setup !== undefined) return null;
    const lab = await past.open(await this.place.workshop.equip(id, install.snapshot, settings));
    const run = (command: unknown): Promise<PlainRun | null> => runPlain(lab, String(command)).catch(nullIfUnfit);
    const hidden = await run(tests.hidden);
    const works = hidden !== null && failedIn(hidden).every((name) => this.place.today.failing.has(name));
    if (works && (suite === undefined || passesIn(await run(suite)) >= passesIn(hidden)))
      return { ...past, lab, snapshot: install.snapshot };
    await lab.close();
    return null;
  }

  /** Some tools refuse to run unless the very versions that a manifest names are installed. */
  private async withManifestsOf(install: Install, id: string, commit: Commit, own: Split): Promise<PastLab | null> {
    // If the commit changes a manifest, the later manifests hold a part of its fix.
    if (own.changes.some(({ path }) => isDependencyFile(path))) return null;
    const split = await this.place.split(commit, install.files);
    if (split.start === own.start) return null;
    const past = await pastOf(this.place, split);
    return this.onSharedInstall(install, id, past, past.settings.tests.public);
  }

  private async onOwnInstall(id: string, past: Past): Promise<PastLab> {
    const { split, settings } = past;
    const lab = await past.open(await this.place.workshop.equipWithOwnInstall(id, split.start, settings));
    try {
      // An install on which no test passes is of no use to the next commit.
      await runPlain(lab, String(settings.tests.hidden));
      this.last = { snapshot: split.start, files: split.startFiles, settings };
      return { ...past, lab, snapshot: split.start };
    } catch (error) {
      await lab.close();
      throw error;
    }
  }

  async open(id: string, commit: Commit, split: Split): Promise<PastLab> {
    const own = await pastOf(this.place, split);
    const tried = new Set<Install>();
    const on = async (install: Install | undefined): Promise<PastLab | null> => {
      if (install === undefined || tried.has(install)) return null;
      tried.add(install);
      return (
        (await this.onSharedInstall(install, id, own)) ??
        this.withManifestsOf(install, id, commit, split).catch(nullIfUnfit)
      );
    };
    const shared = (await on(this.today)) ?? (await on(this.last));
    // Another commit may have made an install while this one waited.
    return shared ?? this.installing(async () => (await on(this.last)) ?? this.onOwnInstall(id, own));
  }
}
