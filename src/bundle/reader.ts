import { createHash } from 'node:crypto';
import { createReadStream, existsSync, readFileSync, readdirSync } from 'node:fs';
import path from 'node:path';
import { z } from 'zod';
import { InputError, codeOf, messageOf } from '../common/errors.js';
import { parseJson, suggest } from '../common/text.js';
import { type Boundaries, boundariesSchema } from '../sandbox/boundaries.js';
import { RUN_FILES, SCHEMA_VERSION, TRIAL_FILES, trialDir } from './layout.js';
import { type RunRecord, runSchema } from './run-schema.js';
import { type TrialDetails, type TrialRecord, detailsSchema, trialSchema } from './trial-schema.js';

export type StoredTrial = TrialRecord & { dir: string };

export interface Bundle {
  runDir: string;
  run: RunRecord;
  /** Those that have a record, in the order of the plan. */
  trials: StoredTrial[];
  /** Why other trials' records cannot be read, by id. */
  damaged: Map<string, string>;
}

/** Null if the file is not there. */
export function readBundleText(file: string): string | null {
  try {
    return readFileSync(file, 'utf8');
  } catch (error) {
    if (codeOf(error) === 'ENOENT' || codeOf(error) === 'ENOTDIR') return null;
    throw new InputError(`${file} cannot be read: ${messageOf(error)}`, 'A bundle can be read only by its owner.');
  }
}

function readDocument<T>(file: string, schema: z.ZodType<T>): T | null {
  const text = readBundleText(file);
  if (text === null) return null;
  const value = parseJson(text);
  const version = z.object({ schemaVersion: z.number() }).safeParse(value).data?.schemaVersion ?? 0;
  if (version > SCHEMA_VERSION) {
    throw new InputError(
      `${file} has format ${version}, and this trialbox reads up to ${SCHEMA_VERSION}.`,
      'Update trialbox.',
    );
  }
  const { data, error } = schema.safeParse(value);
  if (error === undefined) return data;
  const cause =
    value === undefined ? 'it is not JSON' : `${error.issues[0]?.path.join('.')}: ${error.issues[0]?.message}`;
  throw new InputError(`${file} is damaged (${cause}).`, 'Restore it from a copy.');
}

export const readTrial = (dir: string): TrialRecord | null =>
  readDocument(path.join(dir, TRIAL_FILES.trial), trialSchema);
export const readDetails = (dir: string): TrialDetails | null =>
  readDocument(path.join(dir, TRIAL_FILES.details), detailsSchema);
export const readBoundaries = (dir: string): Boundaries | null =>
  readDocument(path.join(dir, TRIAL_FILES.boundaries), boundariesSchema);

export function readRun(runDir: string): RunRecord {
  const run = readDocument(path.join(runDir, RUN_FILES.run), runSchema);
  if (run === null) throw new InputError(`${runDir} holds no ${RUN_FILES.run}.`, 'Name the folder of one run.');
  return run;
}

export function readBundle(runDir: string): Bundle {
  const bundle: Bundle = { runDir, run: readRun(runDir), trials: [], damaged: new Map() };
  for (const { id } of bundle.run.plan) {
    const dir = trialDir(runDir, id);
    try {
      const trial = readTrial(dir);
      if (trial) bundle.trials.push({ ...trial, dir });
    } catch (error) {
      bundle.damaged.set(id, messageOf(error));
    }
  }
  return bundle;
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

export async function sumOfFile(file: string): Promise<string> {
  const hash = createHash('sha256');
  for await (const chunk of createReadStream(file) as AsyncIterable<Buffer>) hash.update(chunk);
  return hash.digest('hex');
}
