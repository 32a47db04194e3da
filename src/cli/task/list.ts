import path from 'node:path';
import { DROPPED, type ListedTask, type Mark, catalogOf, dropTask } from '../../authoring/catalog.js';
import { listRunIds, readBundle } from '../../bundle/reader.js';
import { EXIT, InputError, messageOf } from '../../common/errors.js';
import { plural } from '../../common/text.js';
import { loadConfig, runsFolder } from '../../config/load.js';
import { renderCatalog } from '../../report/catalog-view.js';
import { oneLine } from '../../report/terminal.js';
import { type TaskFolders, findTaskIds, loadTask } from '../../task/load.js';
import { present, tell } from '../shared/output.js';
import type { RunsFlags } from '../shared/runs-folder.js';

interface Flags extends RunsFlags {
  only?: Mark;
  prompts?: boolean;
}

/** What cannot be read is left out, with a warning. */
async function readEach<T>(names: readonly string[], read: (name: string) => Promise<T> | T): Promise<T[]> {
  const all: T[] = [];
  for (const name of names) {
    try {
      all.push(await read(name));
    } catch (error) {
      tell(`warning: ${messageOf(error)}`);
    }
  }
  return all;
}

async function listed(folders: TaskFolders, names: readonly string[], flags: Flags): Promise<ListedTask[]> {
  const runsDir = await runsFolder(flags);
  const tasks = await readEach(await findTaskIds(folders, names), (id) => loadTask(folders, id));
  const runs = await readEach(listRunIds(runsDir), (id) => readBundle(path.join(runsDir, id)));
  return catalogOf(tasks, runs).filter(({ marks }) => flags.only === undefined || marks.includes(flags.only));
}

export async function listTasks(names: string[], flags: Flags): Promise<number> {
  const tasks = await listed((await loadConfig(flags.config)).config, names, flags);
  present(flags, { tasks }, (screen) => renderCatalog(tasks, flags.prompts ?? false, screen));
  return EXIT.done;
}

export async function dropTasks(names: string[], flags: Flags): Promise<number> {
  if (names.length === 0 && flags.only === undefined)
    throw new InputError('No task was named.', 'Give names or globs, or --only.');
  const { config } = await loadConfig(flags.config);
  const dropped = (await listed(config, names, flags)).map(({ id }) => id);
  for (const id of dropped) await dropTask(config, id);
  const places = [config.tasks, config.hiddenTests].map((folder) => path.join(folder, DROPPED));
  present(flags, { dropped }, () => oneLine(`Moved ${plural(dropped.length, 'task')} to ${places.join(' and ')}.`));
  return EXIT.done;
}
