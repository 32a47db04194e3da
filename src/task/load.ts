import { existsSync, realpathSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import path from 'node:path';
import picomatch from 'picomatch';
import { InputError, codeOf, messageOf } from '../common/errors.js';
import { suggest } from '../common/text.js';
import { readUserText, readUserYaml, validate } from '../common/user-files.js';
import { LinkCheck, isWithin } from './links.js';
import { type TaskSpec, snapshotId, taskSchema } from './schema.js';
import { snapshotPath } from './snapshot.js';

/** How a bundle of format 1 keeps a task's starting repo. */
export const STORED_REPO = 'repo.tar';
/** In later formats, this file names the snapshot that the task starts from, whatever its task.yaml says. */
export const STORED_SNAPSHOT = 'snapshot.id';

/** Whether the folder is a bundle's copy of a task. */
export const isStoredTask = (dir: string): boolean =>
  [STORED_REPO, STORED_SNAPSHOT].some((name) => existsSync(path.join(dir, name)));

export interface TaskFolders {
  tasks: string;
  hiddenTests: string;
}

/** A task as it lies on disk, checked as far as reading can. */
export interface TaskSource {
  id: string;
  dir: string;
  hiddenDir: string;
  prompt: string;
  yaml: string;
  /** The value of `yaml`, with no defaults. */
  written: unknown;
  spec: TaskSpec;
  /** The archive that it starts from, if it has no repo of its own. */
  snapshotFile?: string;
  /** For a regrade: the files that the agents were given, which stay in the repo even if git ignores them. */
  givenFiles?: ReadonlySet<string>;
}

export const isFolder = (place: string): boolean => existsSync(`${place}/.`);

/** A path in a task's folder. The task may come from a stranger, so no link may lead out of there. */
export function fileOfTask({ dir }: Pick<TaskSource, 'dir'>, file: string): string {
  const place = path.join(dir, file);
  if (!existsSync(place) || isWithin(realpathSync(place), realpathSync(dir))) return place;
  throw new InputError(`${place} is a link that leads out of the task's folder.`, 'Put a copy there instead.');
}

async function snapshotIdOf(dir: string, spec: TaskSpec): Promise<string | undefined> {
  if (!isStoredTask(dir)) return spec.snapshot?.id;
  const file = path.join(dir, STORED_SNAPSHOT);
  return validate(snapshotId.optional(), (await readUserText(file))?.trim(), () => file);
}

export async function loadTask({ tasks, hiddenTests }: TaskFolders, id: string): Promise<TaskSource> {
  const dir = path.join(tasks, id);
  const links = new LinkCheck(dir);
  for (const name of ['prompt.md', 'task.yaml', STORED_REPO, STORED_SNAPSHOT]) links.entry(name);
  links.entry('repo', 'Put a copy there, or set "repo: { git, commit }" in task.yaml.');
  const promptFile = path.join(dir, 'prompt.md');
  const yamlFile = path.join(dir, 'task.yaml');
  const [prompt, yaml] = await Promise.all([readUserText(promptFile), readUserText(yamlFile)]);
  if (!prompt?.trim()) {
    throw new InputError(
      `${promptFile} is ${prompt === null ? 'missing' : 'empty'}.`,
      'Write there what the agent is to do.',
    );
  }
  if (yaml === null)
    throw new InputError(`${yamlFile} is missing.`, 'Create it, with at least a command under tests.hidden.');
  const { parsed: spec, written } = readUserYaml(yaml, yamlFile, taskSchema);
  if (spec.image !== undefined && spec.dockerfile !== undefined)
    throw new InputError(`${yamlFile} names both an image and a dockerfile.`, 'Remove one of them.');
  if (spec.repo && spec.snapshot)
    throw new InputError(`${yamlFile} names both a repo and a snapshot.`, 'Remove one of them.');
  const snapshot = await snapshotIdOf(dir, spec);
  const isElsewhere = (spec.repo ?? snapshot) !== undefined;
  if (!isElsewhere && !isFolder(path.join(dir, 'repo')) && !existsSync(path.join(dir, STORED_REPO))) {
    throw new InputError(
      `${path.join(dir, 'repo')} is missing.`,
      'Put the starting files there, or set "repo: { git, commit }" in task.yaml.',
    );
  }
  const hiddenDir = path.join(hiddenTests, id);
  if (!isFolder(hiddenDir)) {
    throw new InputError(
      `${hiddenDir} is missing.`,
      'Create it, with the hidden tests under files/ and the fix in solution.patch.',
    );
  }
  const source = { id, dir, hiddenDir, prompt: prompt.trim(), yaml, written, spec };
  return snapshot === undefined
    ? source
    : { ...source, snapshotFile: fileOfTask({ dir: hiddenTests }, snapshotPath(snapshot)) };
}

/** The ids of every task, or of those that the names or globs in `wanted` pick. */
export async function findTaskIds(folders: TaskFolders, wanted: readonly string[] = []): Promise<string[]> {
  const ids: string[] = [];
  const names = await readdir(folders.tasks).catch((error: unknown) => {
    if (codeOf(error) === 'ENOENT') return [];
    throw new InputError(`${folders.tasks} cannot be read: ${messageOf(error)}`, 'Set "tasks" to a readable folder.');
  });
  for (const name of names.sort()) {
    const dir = path.join(folders.tasks, name);
    if (!/^(\.|__MACOSX$)/.test(name) && dir !== folders.hiddenTests && isFolder(dir)) ids.push(name);
  }
  if (ids.length === 0) {
    throw new InputError(
      `There are no tasks in ${folders.tasks}.`,
      'Make some with "trialbox task from-repo REPO", or set "tasks" in the config.',
    );
  }
  const picked = wanted.flatMap((pattern) => {
    const exact = ids.filter((id) => id.normalize() === pattern.normalize());
    const matches = exact.length > 0 ? exact : ids.filter((id) => pattern !== '' && picomatch.isMatch(id, pattern));
    if (matches.length === 0)
      throw new InputError(`There is no task "${pattern}" in ${folders.tasks}.`, suggest(pattern, ids));
    return matches;
  });
  return ids.filter((id) => wanted.length === 0 || picked.includes(id));
}

export async function loadTasks(folders: TaskFolders, wanted: readonly string[] = []): Promise<TaskSource[]> {
  const tasks: TaskSource[] = [];
  for (const id of await findTaskIds(folders, wanted)) tasks.push(await loadTask(folders, id));
  return tasks;
}
