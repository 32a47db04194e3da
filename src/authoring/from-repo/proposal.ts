// A task that a source has found, before its prompt and its tests are checked.
import type { WholeSuite } from '../../grading/trimmed-suite.js';
import type { VerifierPool } from '../../grading/verifier-pool.js';
import { diff } from '../../repo/changes.js';
import type { Origin } from '../../task/origin.js';
import type { Fix } from '../../task/patches.js';
import { type TestCode, outlineOf } from '../syntax/outline.js';
import { withoutTests } from '../syntax/rewrite.js';
import { encloses } from '../syntax/splices.js';
import type { TaskSettings } from '../write.js';
import { Dropped, UNNOTICED } from './dropped.js';
import type { Observation } from './edit-runs.js';
import type { Example } from './examples.js';
import type { Edits, Lab } from './lab.js';
import type { Strength } from './strength.js';
import { MOST_REVEALING, type Survey } from './survey.js';

/** Commits and files of the store that holds the repo's history. */
export interface ProposalFiles {
  snapshot: string;
  start: string;
  fix: Fix;
  /** A commit that has the hidden files, and their paths. */
  hidden: { commit: string; paths: string[] };
  settings: TaskSettings;
  /** The tests that have been seen to pass with the fix, by name. */
  passing: { hidden: string[]; public: string[] };
  /** Those that have been seen to fail with it. */
  failing: string[];
  /** Whether this public test lies in a file that the fix's commit rewrites, so that the old one may fail. */
  isRewritten?: (name: string) => boolean;
  /** Whether the whole suite runs nothing of this file. */
  isPassedOver?: (file: string) => boolean;
  whole?: WholeSuite;
}

export interface Proposal extends ProposalFiles {
  heading: string;
  /** What is wrong or wanted. The examples follow it. */
  opening: string;
  examples: Example[];
  /** What the prompt calls a test, if not by its own titles. */
  titleOf?: (test: TestCode) => string;
  revealing: Observation['revealing'];
  strength: Strength;
  /** The fix is so small that no name or text of it may be told. */
  isFixSecret?: boolean;
  /** Sandboxes with a build of the snapshot. Only a fix that changes nothing but the bodies of functions has them. */
  builds?: VerifierPool | undefined;
}

/** Reserves a further function for the task that is being made. False if another task has it. */
export type Claim = (group: string) => boolean;

export interface Candidate {
  source: Origin['source'];
  id: string;
  /** Its commit or its function. */
  group: string;
  /** If it was dropped, it is tried again once this changes. */
  version: string;
  propose(claim: Claim): Promise<Proposal>;
}

export function assertRevealed({ revealing, isStray }: Observation): void {
  if (isStray) throw new Dropped('it breaks more than single tests, which cannot be taken out');
  if (revealing.size === 0) throw new Dropped(UNNOTICED);
  if (revealing.size > MOST_REVEALING) throw new Dropped('too many tests depend on it');
}

/** The edits that take these tests out, on top of `edits`. */
export async function takingOut(lab: Lab, tests: readonly TestCode[], edits: Edits = new Map()): Promise<Edits> {
  const all = new Map(edits);
  for (const file of new Set(tests.map((test) => test.file))) {
    const [text, own] = [edits.get(file), tests.filter((test) => test.file === file)];
    if (text === null) continue;
    const edited = text === undefined ? null : await outlineOf(file, text);
    const gone = edited?.tests.filter(({ titles }) => own.some((test) => test.titles.join() === titles.join()));
    all.set(file, await withoutTests(edited ?? lab.outline(file), gone ?? own));
  }
  return all;
}

/** Today's code with `faults` in it, and without the tests that reveal them. `traces` are edits that no fix has to undo. */
export async function onTodaysCode(
  survey: Survey,
  faults: Edits,
  revealing: readonly TestCode[],
  traces: Edits = new Map(),
): Promise<ProposalFiles> {
  const { lab } = survey;
  // Tests in one loop, or in one call of a helper, can only be taken out together.
  const tests = lab.index.tests.filter((test) =>
    revealing.some(({ file, span }) => file === test.file && encloses(span, test.own)),
  );
  const { store, task } = lab.equipment;
  const edits = await takingOut(lab, tests, faults);
  const start = await lab.edit(new Map([...traces, ...edits]));
  const put = lab.files.filter(({ path: file }) => edits.has(file) && !task.isTestPath(file));
  const commit = await store.commit(start, () => ({ put }));
  const files = [...new Set(tests.map(({ file }) => file))].sort();
  const left = files.filter((file) => edits.get(file) !== null);
  const { settings } = lab.equipment;
  const namesOf = (isAmong: (own: TestCode[]) => boolean): string[] =>
    [...survey.passing].flatMap(([name, own]) => (isAmong(own) ? name : []));
  const stays = (name: string): boolean => !lab.index.isInherited(name, tests);
  const wholeSuite = async (): Promise<WholeSuite> => {
    const baseline = await survey.wholeSuite();
    return {
      baseline: { ...baseline, expected: baseline.expected.filter(({ name }) => stays(name)) },
      command: left.length > 0 ? await lab.commandFor(left) : null,
      builds: lab.builds,
    };
  };
  return {
    snapshot: lab.commit,
    start,
    fix: { ...(await diff(store, start, commit)), commit },
    hidden: { commit: lab.commit, paths: files.filter((file) => task.isTestPath(file)) },
    settings: { ...settings, tests: { ...settings.tests, hidden: await lab.commandFor(files) } },
    failing: [...survey.failing],
    ...(settings.tests.public !== undefined && { whole: await wholeSuite() }),
    passing: {
      hidden: namesOf((own) => own.length > 0 && own.every(({ file }) => files.includes(file))),
      public: namesOf((own) => !own.some((test) => tests.includes(test))).filter(stays),
    },
  };
}
