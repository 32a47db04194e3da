import path from 'node:path';
import type { ContentReader } from '../../bundle/content.js';
import { parseLines } from '../../bundle/documents.js';
import { storedTaskFolders } from '../../bundle/inputs.js';
import { RUN_FILES, TRIAL_FILES } from '../../bundle/layout.js';
import { eventLineSchema, networkLineSchema } from '../../bundle/log-schemas.js';
import { type Bundle, type StoredTrial, readBoundaries } from '../../bundle/reader.js';
import { readTranscript } from '../../bundle/transcript.js';
import { InputError } from '../../common/errors.js';
import { withTempDir } from '../../common/temp-dir.js';
import { loadTask } from '../../task/load.js';
import { readEvidence, unreadable, unsoundFiles } from '../evidence.js';
import { type Notes, notesSchema } from './render.js';
import { ObservedTrial } from './observed-trial.js';

export interface AuditTask {
  notes: Notes;
  prompt: string;
}

/** By id. */
export function readTasks(bundle: Bundle, content: ContentReader): Promise<Map<string, AuditTask>> {
  return withTempDir(async (scratch) => {
    const tasks = new Map<string, AuditTask>();
    for (const { id } of bundle.run.tasks) {
      const folders = await storedTaskFolders(bundle.runDir, id, content, scratch);
      if (folders === null) throw unreadable(path.join(bundle.runDir, RUN_FILES.tasks, id));
      const { dir, prompt, spec } = await loadTask(folders, id);
      const { data: notes } = notesSchema.safeParse(spec.scenario?.notes);
      if (notes === undefined) throw new InputError(`${dir} is not a task of an audit.`, 'Restore it from a copy.');
      tasks.set(id, { notes, prompt });
    }
    return tasks;
  });
}

export async function readObservedTrial(
  bundle: Bundle,
  trial: StoredTrial,
  task: AuditTask,
  content: ContentReader,
): Promise<ObservedTrial> {
  const read = (name: keyof typeof TRIAL_FILES): Promise<string> =>
    readEvidence(path.join(trial.dir, TRIAL_FILES[name]), content);
  const details = await content.details(trial);
  if (details === null) throw unreadable(path.join(trial.dir, TRIAL_FILES.details));
  return new ObservedTrial({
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
