import { mkdtemp, rm } from 'node:fs/promises';
import path from 'node:path';
import picomatch from 'picomatch';
import { messageOf } from '../../common/errors.js';
import { clip } from '../../common/text.js';
import type { ExpectedTest } from '../../grading/tally.js';
import type { TaskFile } from '../../repo/task-file.js';
import type { SandboxSpec } from '../../sandbox/sandbox.js';
import { type TaskSource, loadTask } from '../../task/load.js';
import { TaskExistsError, type TaskSettings, placeForTask, writeTask } from '../write.js';
import { findExercises } from './aider.js';
import {
  type ImportCandidate,
  DOCKERFILE,
  type ImportContext,
  type ImportedTask,
  type TaskPlace,
} from './candidate.js';
import { under } from './files.js';
import { findHarborTasks } from './harbor.js';
import { findRows } from './swe-bench.js';

export const IMPORTERS = {
  aider: { find: findExercises, title: "Aider's polyglot benchmark", looksFor: 'a folder with .meta/config.json' },
  harbor: { find: findHarborTasks, title: 'Harbor', looksFor: 'a folder with task.toml' },
  'swe-bench': { find: findRows, title: 'SWE-bench', looksFor: 'a row' },
};
export type ImportFormat = keyof typeof IMPORTERS;

/** The sandboxes that importing may need. */
export interface ImportSandboxes extends Pick<ImportContext, 'runsImages'> {
  sandboxFor: (source: TaskSource) => Promise<SandboxSpec>;
  equip: (source: TaskSource) => Promise<SandboxSpec>;
  /** Throws unless the task's tests tell its fix from none. */
  prove: (source: TaskSource, explain: ImportedTask['explainFault']) => Promise<ExpectedTest[]>;
}

export interface TaskImportOptions extends Pick<ImportContext, 'config' | 'image' | 'repo' | 'check' | 'signal'> {
  format: ImportFormat;
  path: string;
  /** Names or globs. With none, every task. */
  only: readonly string[];
  classification: TaskSettings['classification'];
  tempDir: string;
  sandboxes: ImportSandboxes;
  onDone(result: ImportResult): void;
}

export interface ImportResult {
  id: string;
  source: string;
  status: 'imported' | 'exists' | 'skipped';
  dir: string | null;
  /** Why it was not imported. */
  reason: string | null;
  /** What differs from the original. */
  notes: string[];
}

/** Writes a task where only `work` will look, and keeps that place out of its errors. */
async function staged<T>(scratch: string, draft: ImportedTask, work: (source: TaskSource) => Promise<T>): Promise<T> {
  const root = await mkdtemp(path.join(scratch, 'stage-'));
  const folders = { tasks: path.join(root, 'tasks'), hiddenTests: path.join(root, 'hidden-tests') };
  await writeTask(folders, draft);
  const source = await loadTask(folders, draft.id);
  return work(source).catch((error: unknown) => {
    throw new Error(
      messageOf(error)
        .replaceAll(`${source.dir}/`, '')
        .replaceAll(` in ${source.dir}`, '')
        .replaceAll(`${source.hiddenDir}/`, ''),
    );
  });
}

const withoutTests = (id: string, { settings, ...files }: TaskPlace): ImportedTask => ({
  id,
  prompt: id,
  ...files,
  hiddenFiles: [],
  solution: null,
  settings: { ...settings, tests: { hidden: 'false' } },
});

const imageOnly = (id: string, files: readonly TaskFile[]): ImportedTask =>
  withoutTests(id, {
    repo: [],
    settings: { dockerfile: DOCKERFILE },
    otherFiles: under(path.posix.dirname(DOCKERFILE), files),
  });

async function importOne(
  { id, source, read }: ImportCandidate,
  options: TaskImportOptions,
  isRepeat: boolean,
): Promise<ImportResult> {
  const { config, image, repo, check, signal, sandboxes, format, classification } = options;
  const notes = new Set<string>();
  const scratch = await mkdtemp(path.join(options.tempDir, 'import-'));
  try {
    if (isRepeat) throw new Error('Another task of this import has the same name.');
    await placeForTask(config, id);
    const draft = await read({
      config,
      image,
      repo,
      check,
      runsImages: sandboxes.runsImages,
      signal,
      scratch,
      note: (text) => notes.add(text),
      buildImage: (files) => staged(scratch, imageOnly(id, files), sandboxes.sandboxFor),
      sandboxOf: (place) => staged(scratch, withoutTests(id, place), sandboxes.equip),
    });
    if (classification) draft.settings.classification = classification;
    // A Harbor task may rely on anything that a container can do, and only running it shows whether it does.
    if (check || (format === 'harbor' && draft.solution !== null)) {
      const expected = await staged(scratch, draft, (task) => sandboxes.prove(task, draft.explainFault));
      for (const text of (await draft.notesOnTests?.(expected)) ?? []) notes.add(text);
    }
    draft.heading = [`Imported from ${IMPORTERS[format].title}.`, ...notes].join('\n');
    const { dir } = await writeTask(config, draft);
    return { id, source, status: 'imported', dir, reason: null, notes: [...notes] };
  } catch (error) {
    const status = error instanceof TaskExistsError ? 'exists' : 'skipped';
    const reason = status === 'exists' ? 'A task of this name is there already.' : clip(messageOf(error), 3000);
    return { id, source, status, dir: null, reason, notes: [...notes] };
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}

function isWanted(id: string, only: readonly string[]): boolean {
  return only.length === 0 || only.some((glob) => glob === id || (glob !== '' && picomatch.isMatch(id, glob)));
}

/** A task that cannot be imported does not stop the others. `found` holds every name, wanted or not. */
export async function importTasks(options: TaskImportOptions): Promise<{ found: string[]; results: ImportResult[] }> {
  const { only, signal } = options;
  const found = new Set<string>();
  const results: ImportResult[] = [];
  for await (const candidate of IMPORTERS[options.format].find(options.path)) {
    const isRepeat = found.has(candidate.id);
    found.add(candidate.id);
    if (!isWanted(candidate.id, only)) continue;
    const result = await importOne(candidate, options, isRepeat);
    if (signal.aborted && result.status !== 'imported') break;
    results.push(result);
    options.onDone(result);
    if (signal.aborted) break;
  }
  return { found: [...found], results };
}
