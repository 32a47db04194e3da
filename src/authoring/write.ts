import { lstat, mkdir, mkdtemp, rename, rm, symlink, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { Document, isMap, isScalar } from 'yaml';
import type { z } from 'zod';
import { ExplainedError, InputError, messageOf } from '../common/errors.js';
import { clip } from '../common/text.js';
import { parseUserYaml } from '../common/user-files.js';
import { schemaComment } from '../config/editor-schemas.js';
import { LINK_MODE } from '../repo/git-store.js';
import type { TaskFile } from '../repo/task-file.js';
import { globsForIgnored } from '../task/kept-out.js';
import type { TaskFolders } from '../task/load.js';
import { taskSchema } from '../task/schema.js';
import { START_PATCH } from '../task/snapshot.js';

export type TaskFiles = Iterable<TaskFile> | AsyncIterable<TaskFile>;
export type TaskSettings = z.input<typeof taskSchema>;

export interface TaskDraft {
  id: string;
  prompt: string;
  settings: TaskSettings;
  /** A comment at the top of task.yaml, such as where the task came from. */
  heading?: string;
  /** Comments in task.yaml, by top-level key. */
  comments?: Record<string, string>;
  /** Left out if `settings.repo` names a commit, or `settings.snapshot` a snapshot. */
  repo?: TaskFiles;
  /** Turns the snapshot into the starting repo. */
  startPatch?: Buffer | string;
  /** Other files of the task's folder, such as a Dockerfile. */
  otherFiles?: TaskFiles;
  hiddenFiles: TaskFiles;
  solution: Buffer | string | null;
}

export interface WrittenTask {
  id: string;
  dir: string;
  hiddenDir: string;
}

export class TaskExistsError extends InputError {}

const exists = async (place: string): Promise<boolean> => (await lstat(place).catch(() => null)) !== null;

export const foldersOfTask = ({ tasks, hiddenTests }: TaskFolders, id: string): WrittenTask => ({
  id,
  dir: path.join(tasks, id),
  hiddenDir: path.join(hiddenTests, id),
});

/** Where a new task would go. Throws if its name will not do, or is taken. */
export async function placeForTask(folders: TaskFolders, id: string): Promise<WrittenTask> {
  if (!/^[\p{L}\p{N}_][\p{L}\p{M}\p{N}_.+@ -]*(?<! )$/u.test(id) || Buffer.byteLength(id) > 150) {
    throw new InputError(
      `${JSON.stringify(clip(id, 200))} cannot name a task.`,
      'Use up to 150 letters, digits, dots and dashes, such as "fix-login".',
    );
  }
  const place = foldersOfTask(folders, id);
  for (const dir of [place.dir, place.hiddenDir])
    if (await exists(dir)) throw new TaskExistsError(`${dir} exists already.`, 'Choose another name, or remove it.');
  return place;
}

function yamlOf({ settings, heading, comments = {} }: TaskDraft): string {
  const document = new Document(settings, { aliasDuplicateObjects: false });
  const asComment = (text: string): string => ` ${text}`.replace(/\r\n?|[\n\u0085\u2028\u2029]/g, '\n ');
  if (heading !== undefined) document.commentBefore = asComment(heading);
  const pairs = isMap(document.contents) ? document.contents.items : [];
  for (const [key, comment] of Object.entries(comments)) {
    const pair = pairs.find((item) => isScalar(item.key) && item.key.value === key);
    if (isScalar(pair?.value)) pair.value.comment = asComment(comment);
    else if (isScalar(pair?.key)) pair.key.commentBefore = asComment(comment);
  }
  return document.toString({ lineWidth: 0 });
}

/** Links are made last and never passed through, so nothing lands outside `root`. */
async function writeFiles(root: string, groups: [folder: string, files: TaskFiles | undefined][]): Promise<void> {
  const links: [target: Buffer | string, place: string][] = [];
  for (const [folder, files] of groups) {
    if (files === undefined) continue;
    await mkdir(path.join(root, folder), { recursive: true });
    for await (const file of files) {
      if (file.path.includes('\0') || file.path.split('/').some((part) => /^(|\.|\.\.|\.git)$/i.test(part)))
        throw new Error(`the path ${JSON.stringify(clip(file.path, 200))} cannot be part of a task`);
      const place = path.join(root, folder, file.path);
      await mkdir(path.dirname(place), { recursive: true });
      if (file.mode === LINK_MODE) links.push([file.content, place]);
      else await writeFile(place, file.content, { flag: 'wx', mode: file.mode === '100755' ? 0o755 : 0o644 });
    }
  }
  for (const [target, place] of links) await symlink(target, place);
}

/** Writes a task's two folders. It appears whole or not at all, and replaces nothing. */
export async function writeTask(folders: TaskFolders, draft: TaskDraft): Promise<WrittenTask> {
  const place = await placeForTask(folders, draft.id);
  const yamlFile = path.join(place.dir, 'task.yaml');
  const yamlWith = (more: Partial<TaskSettings>): string =>
    [schemaComment('task', yamlFile), yamlOf({ ...draft, settings: { ...draft.settings, ...more } })]
      .filter(Boolean)
      .join('\n');
  const yaml = yamlWith({});
  parseUserYaml(yaml, yamlFile, taskSchema);
  const scratch: string[] = [];
  // Tasks are not looked for in a folder whose name starts with a dot.
  const draftIn = async (parent: string): Promise<string> => {
    await mkdir(parent, { recursive: true });
    const dir = await mkdtemp(path.join(parent, '.draft-'));
    scratch.push(dir);
    return path.join(dir, 'task');
  };
  try {
    const dir = await draftIn(folders.tasks);
    const hiddenDir = await draftIn(folders.hiddenTests);
    const texts = [
      { path: 'prompt.md', content: `${draft.prompt.trim()}\n` },
      { path: 'task.yaml', content: yaml },
    ];
    await writeFiles(dir, [
      ['', texts],
      ['', draft.otherFiles],
      ['repo', draft.repo],
    ]);
    await writeFiles(hiddenDir, [['files', draft.hiddenFiles]]);
    // What a commit or a data set holds belongs to the task, whatever git ignores here.
    const built = [draft.settings, ...Object.values(draft.settings.services ?? {})];
    const includeIgnored = await globsForIgnored(dir, hiddenDir, ...built.map(({ dockerfile }) => dockerfile));
    if (includeIgnored.length > 0) await writeFile(path.join(dir, 'task.yaml'), yamlWith({ includeIgnored }));
    if (draft.startPatch !== undefined) await writeFile(path.join(hiddenDir, START_PATCH), draft.startPatch);
    if (draft.solution !== null) await writeFile(path.join(hiddenDir, 'solution.patch'), draft.solution);

    await rename(hiddenDir, place.hiddenDir);
    await rename(dir, place.dir).catch(async (error: unknown) => {
      await rename(place.hiddenDir, hiddenDir);
      throw error;
    });
    return place;
  } catch (error) {
    if (error instanceof ExplainedError) throw error;
    throw new InputError(`The task ${place.dir} cannot be written: ${messageOf(error)}`, 'Nothing of it was kept.');
  } finally {
    for (const dir of scratch) await rm(dir, { recursive: true, force: true });
  }
}
