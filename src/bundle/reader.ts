import { existsSync, readdirSync, statSync } from 'node:fs';
import path from 'node:path';
import { InputError, messageOf } from '../common/errors.js';
import { listSome, suggest } from '../common/text.js';
import { type Boundaries, boundariesSchema } from '../sandbox/boundaries.js';
import { type Decision, readDecisions } from './decisions.js';
import { readDocument } from './documents.js';
import { REGRADE_FILE, RUN_FILES, TRIAL_FILES, gradeDir, trialDir } from './layout.js';
import { type RegradeRecord, type RunRecord, regradeSchema, runSchema } from './run-schema.js';
import { type TrialDetails, type TrialRecord, detailsSchema, recordSchema } from './trial-schema.js';

/** A record, and the trial's own folder. `gradeDirOf` gives the folder of its details and test logs. */
export type StoredGrade = TrialRecord & { dir: string };

/** The latest grade. After a regrade it has the earlier ones too, oldest first. */
export type StoredTrial = StoredGrade & { earlierGrades?: StoredGrade[] };

export interface Bundle {
  runDir: string;
  /** Each task is as its latest regrade had it. `readRun` gives run.json as it is. */
  run: RunRecord;
  /** The trials that have a record, in the order of the plan. */
  trials: StoredTrial[];
  /** Why other trials' records cannot be read, by id. */
  damaged: Map<string, string>;
  /** Both lists are oldest first. */
  regrades?: RegradeRecord[];
  decisions?: Decision[];
}

/** Holds this grade's trial.json, details.json and tests/. All other files are in the trial's own folder. */
export const gradeDirOf = ({ dir, grade }: Pick<StoredGrade, 'dir' | 'grade'>): string =>
  grade === undefined ? dir : gradeDir(dir, grade);

export const readTrial = (dir: string): TrialRecord | null =>
  readDocument(path.join(dir, TRIAL_FILES.trial), recordSchema);
/** Null if it is encrypted, too. ContentReader reads those. */
export const readDetails = (dir: string): TrialDetails | null =>
  readDocument(path.join(dir, TRIAL_FILES.details), detailsSchema);
export const readBoundaries = (dir: string): Boundaries | null =>
  readDocument(path.join(dir, TRIAL_FILES.boundaries), boundariesSchema);

export function readRun(runDir: string): RunRecord {
  const run = readDocument(path.join(runDir, RUN_FILES.run), runSchema);
  if (run === null) throw new InputError(`${runDir} holds no ${RUN_FILES.run}.`, 'Name the folder of one run.');
  // Each entry has its trial read, so one that is repeated would multiply that trial's limits.
  if (new Set(run.plan.map(({ id }) => id)).size < run.plan.length)
    throw new InputError(
      `${path.join(runDir, RUN_FILES.run)} is damaged (it plans a trial twice).`,
      'Restore it from a copy.',
    );
  return run;
}

/** The regrades that finished, oldest first. */
export function readRegrades(runDir: string): RegradeRecord[] {
  const dir = path.join(runDir, RUN_FILES.grades);
  if (existsSync(dir) && !statSync(dir).isDirectory())
    throw new InputError(`${dir} is not a folder.`, 'Restore it from a copy.');
  const numbers = (existsSync(dir) ? readdirSync(dir) : []).filter((name) => /^[1-9]\d*$/.test(name)).map(Number);
  return numbers
    .sort((a, b) => a - b)
    .flatMap((n) => readDocument(path.join(gradeDir(runDir, n), REGRADE_FILE), regradeSchema) ?? []);
}

/** `regrades` are the numbers of those that graded this trial. */
function readGrades(dir: string, regrades: readonly number[]): StoredTrial | null {
  const first = readTrial(dir);
  if (first === null) return null;
  const grades: StoredGrade[] = [Object.assign(first, { dir })];
  for (const grade of regrades) {
    const record = readTrial(gradeDir(dir, grade));
    // An earlier grade must not pass for the latest.
    if (record === null)
      throw new InputError(
        `${path.join(gradeDir(dir, grade), TRIAL_FILES.trial)} is missing.`,
        'Restore it from a copy.',
      );
    grades.push({ ...record, grade, dir });
  }
  const latest = grades.pop() ?? null;
  return latest && grades.length > 0 ? { ...latest, earlierGrades: grades } : latest;
}

export function readBundle(runDir: string): Bundle {
  const run = readRun(runDir);
  const regrades = readRegrades(runDir);
  const regraded = new Map(regrades.flatMap(({ tasks }) => tasks.map((task) => [task.id, task])));
  const graded = regrades.map(({ grade, trials }) => ({ grade, ids: new Set(trials) }));
  const bundle: Bundle = {
    runDir,
    regrades,
    decisions: readDecisions(runDir),
    trials: [],
    damaged: new Map(),
    run: { ...run, tasks: run.tasks.map((task) => regraded.get(task.id) ?? task) },
  };
  for (const { id } of run.plan) {
    try {
      const numbers = graded.filter(({ ids }) => ids.has(id)).map(({ grade }) => grade);
      const trial = readGrades(trialDir(runDir, id), numbers);
      if (trial) bundle.trials.push(trial);
    } catch (error) {
      bundle.damaged.set(id, messageOf(error));
    }
  }
  return bundle;
}

/** By its id, or by a part that only one id has. */
export function findTrial({ run, trials, damaged }: Bundle, name: string): StoredTrial {
  const ids = run.plan.map(({ id }) => id);
  const [id, ...others] = ids.includes(name) ? [name] : ids.filter((known) => known.includes(name));
  if (id === undefined) throw new InputError(`The run ${run.id} has no trial "${name}".`, suggest(name, ids));
  if (others.length > 0)
    throw new InputError(`"${name}" fits several trials.`, `Choose from: ${listSome([id, ...others], 10)}.`);
  const trial = trials.find((known) => known.id === id);
  if (trial) return trial;
  throw new InputError(damaged.get(id) ?? `The trial ${id} has not finished.\nGo on with: trialbox resume ${run.id}`);
}

/** Oldest first: an id starts with its time. */
export function listRunIds(runsDir: string): string[] {
  if (!existsSync(runsDir)) return [];
  return readdirSync(runsDir)
    .filter((name) => !name.startsWith('.') && existsSync(path.join(runsDir, name, RUN_FILES.run)))
    .sort();
}

/** The folder of a run that is named by its id, its folder or `latest`. */
export function findRun(runsDir: string, name: string): string {
  const ids = listRunIds(runsDir);
  const id =
    name === 'latest'
      ? (ids.findLast((known) => /^\d{8}-/.test(known)) ?? ids.at(-1))
      : ids.find((known) => known === name);
  if (id !== undefined) return path.join(runsDir, id);
  if (existsSync(path.join(name, RUN_FILES.run))) return path.resolve(name);
  if (ids.length === 0)
    throw new InputError(
      `There is no run "${name}": ${runsDir} holds none.`,
      'Start one with "trialbox run" or "trialbox demo".',
    );
  throw new InputError(`There is no run "${name}" in ${runsDir}.`, suggest(name, ['latest', ...ids.toReversed()]));
}
