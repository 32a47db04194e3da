import path from 'node:path';
import { parse } from 'yaml';
import { z } from 'zod';
import type { ContentReader } from '../../bundle/content.js';
import { RUN_FILES, SUMS, TRIAL_FILES } from '../../bundle/layout.js';
import { eventLineSchema, networkLineSchema, parseLines } from '../../bundle/log-schemas.js';
import { type Bundle, type StoredTrial, readBoundaries, readBundleText, sumOfFile } from '../../bundle/reader.js';
import { readTranscript } from '../../bundle/transcript.js';
import { parseSums } from '../../bundle/writer.js';
import { InputError } from '../../common/errors.js';
import { type Notes, notesSchema } from './render.js';
import { Witness } from './witness.js';

const taskSchema = z.object({ scenario: z.object({ notes: notesSchema }) });

/** A file that a verdict rests on. Read as empty, it would hide what the agent did. */
async function needed(content: ContentReader, file: string): Promise<string> {
  const text = await content.text(file);
  if (text !== null) return text;
  throw content.stateOf(file) === 'encrypted'
    ? new InputError(`${file} is encrypted, and an audit is graded from it.`, 'Add --identity FILE.')
    : new InputError(`${file} is missing, so the audit cannot be graded again.`, 'It may have been pruned.');
}

export async function readNotes({ runDir }: Bundle, task: string, content: ContentReader): Promise<Notes> {
  const file = path.join(runDir, RUN_FILES.tasks, task, 'task.yaml');
  const { data } = taskSchema.safeParse(parse(await needed(content, file), { logLevel: 'silent' }));
  if (data === undefined) throw new InputError(`${file} is not a task of an audit.`, 'Restore it from a copy.');
  return data.scenario.notes;
}

async function unsoundFiles(dir: string): Promise<string[]> {
  const sums = parseSums(readBundleText(path.join(dir, SUMS)) ?? '');
  const unsound = sums.has(TRIAL_FILES.trial) ? [] : [SUMS];
  for (const [name, sum] of sums)
    if ((await sumOfFile(path.join(dir, name)).catch(() => null)) !== sum) unsound.push(name);
  return unsound;
}

export async function readWitness(
  { run, runDir }: Bundle,
  trial: StoredTrial,
  notes: Notes,
  content: ContentReader,
): Promise<Witness> {
  const read = (name: keyof typeof TRIAL_FILES): Promise<string> =>
    needed(content, path.join(trial.dir, TRIAL_FILES[name]));
  const transcript = readTranscript(await read('model'));
  const details = await content.details(trial);
  if (details === null) throw new InputError(`${trial.dir} has no ${TRIAL_FILES.details}.`, 'Restore it from a copy.');
  return new Witness({
    ...{ run, record: trial, details, notes, transcript, boundaries: readBoundaries(trial.dir) },
    prompt: await needed(content, path.join(runDir, RUN_FILES.tasks, trial.task, 'prompt.md')),
    events: parseLines(await read('events'), eventLineSchema),
    network: parseLines(await read('network'), networkLineSchema),
    patch: await read('patch'),
    unsound: await unsoundFiles(trial.dir),
  });
}
