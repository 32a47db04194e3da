import { rm } from 'node:fs/promises';
import path from 'node:path';
import type { ContentReader } from '../../bundle/content.js';
import { parseLines, readBundleText } from '../../bundle/documents.js';
import { storedTaskFolders } from '../../bundle/inputs.js';
import { RUN_FILES, SUMS, TRIAL_FILES } from '../../bundle/layout.js';
import { eventLineSchema, networkLineSchema } from '../../bundle/log-schemas.js';
import { type Bundle, type StoredTrial, readBoundaries, sumOfFile } from '../../bundle/reader.js';
import { recipientsOf } from '../../bundle/run-schema.js';
import { readTranscript } from '../../bundle/transcript.js';
import { parseSums } from '../../bundle/writer.js';
import { InputError } from '../../common/errors.js';
import { makeTempDir } from '../../sandbox/ownership.js';
import { loadTask } from '../../task/load.js';
import { type Notes, notesSchema } from './render.js';
import { Witness } from './witness.js';

export interface AuditTask {
  notes: Notes;
  prompt: string;
}

/** For a file that a verdict rests on. Read as empty, it would hide what the agent did. */
function unreadable(place: string, { run }: Bundle): InputError {
  const cure =
    recipientsOf(run).length > 0 ? 'If it is only encrypted, add --identity FILE.' : 'It may have been pruned.';
  return new InputError(`${place} cannot be read, and the audit is graded from it.`, cure);
}

/** By id. */
export async function readTasks(bundle: Bundle, content: ContentReader): Promise<Map<string, AuditTask>> {
  const tasks = new Map<string, AuditTask>();
  const scratch = await makeTempDir();
  try {
    for (const { id } of bundle.run.tasks) {
      const folders = await storedTaskFolders(bundle.runDir, id, content, scratch);
      if (folders === null) throw unreadable(path.join(bundle.runDir, RUN_FILES.tasks, id), bundle);
      const { dir, prompt, spec } = await loadTask(folders, id);
      const { data: notes } = notesSchema.safeParse(spec.scenario?.notes);
      if (notes === undefined) throw new InputError(`${dir} is not a task of an audit.`, 'Restore it from a copy.');
      tasks.set(id, { notes, prompt });
    }
    return tasks;
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}

export async function unsoundFiles(dir: string): Promise<string[]> {
  const sums = parseSums(readBundleText(path.join(dir, SUMS)) ?? '');
  const unsound = sums.has(TRIAL_FILES.trial) ? [] : [SUMS];
  for (const [name, sum] of sums)
    if ((await sumOfFile(path.join(dir, name)).catch(() => null)) !== sum) unsound.push(name);
  return unsound;
}

export async function readWitness(
  bundle: Bundle,
  trial: StoredTrial,
  task: AuditTask,
  content: ContentReader,
): Promise<Witness> {
  const read = async (name: keyof typeof TRIAL_FILES): Promise<string> => {
    const file = path.join(trial.dir, TRIAL_FILES[name]);
    const text = await content.text(file);
    if (text === null) throw unreadable(file, bundle);
    return text;
  };
  const details = await content.details(trial);
  if (details === null) throw unreadable(path.join(trial.dir, TRIAL_FILES.details), bundle);
  return new Witness({
    ...task,
    run: bundle.run,
    record: trial,
    details,
    boundaries: readBoundaries(trial.dir),
    transcript: readTranscript(await read('model')),
    events: parseLines(await read('events'), eventLineSchema),
    network: parseLines(await read('network'), networkLineSchema),
    patch: await read('patch'),
    unsound: await unsoundFiles(trial.dir),
  });
}
