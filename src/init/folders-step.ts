// Where tasks and runs go. A new project gets copies of the shipped tasks, to run at once and to learn from.
import { existsSync } from 'node:fs';
import { cp, mkdir, readFile, readdir, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { RUN_FILES } from '../bundle/layout.js';
import { codeOf } from '../common/errors.js';
import { shipped } from '../common/package.js';
import { plural } from '../common/text.js';
import { schemaLine } from '../config/editor-schemas.js';
import { loadConfig } from '../config/load.js';
import type { TaskFolders } from '../task/load.js';
import type { WizardStep } from './step.js';
import { noted, scalar } from './yaml-lines.js';

type Folders = TaskFolders & { runs: string };

/** The folders go in here if the project has its own use for a usual name, as many have for `tasks` and `runs`. */
const FALLBACK_DIR = 'trialbox-data';
const IGNORE_RUNS = '# Runs hold your code and the hidden tests.\n*\n!/.gitignore\n';

async function namesIn(dir: string): Promise<string[]> {
  return (await readdir(dir).catch(() => [])).filter((name) => !name.startsWith('.')).sort();
}

async function taskIdsIn(dir: string): Promise<string[]> {
  return (await namesIn(dir)).filter((name) => existsSync(path.join(dir, name, 'task.yaml')));
}

async function isFree(dir: string): Promise<boolean> {
  const names = await readdir(dir).catch((error: unknown) => (codeOf(error) === 'ENOENT' ? [] : null));
  return names?.every((name) => name.startsWith('.')) ?? false;
}

async function isForRuns(dir: string): Promise<boolean> {
  return (await isFree(dir)) || (await namesIn(dir)).some((name) => existsSync(path.join(dir, name, RUN_FILES.run)));
}

/** Takes the folders of the config that is being replaced, or else the usual ones. */
async function chooseFolders(file: string): Promise<Folders> {
  const dir = path.dirname(file);
  const under = (parent: string): Folders => ({
    tasks: path.join(parent, 'tasks'),
    hiddenTests: path.join(parent, 'hidden-tests'),
    runs: path.join(parent, 'runs'),
  });
  const first = (await loadConfig(file).catch(() => null))?.config ?? under(dir);
  const aside = under(path.join(dir, FALLBACK_DIR));
  const mayUseTasks =
    (await taskIdsIn(first.tasks)).length > 0 || ((await isFree(first.tasks)) && (await isFree(first.hiddenTests)));
  const mayUseRuns = await isForRuns(first.runs);
  const { tasks, hiddenTests } = mayUseTasks ? first : aside;
  return { tasks, hiddenTests, runs: mayUseRuns ? first.runs : aside.runs };
}

async function copyExample(id: string, { tasks, hiddenTests }: Folders, configDir: string): Promise<void> {
  const options = { recursive: true, force: false, errorOnExist: true, verbatimSymlinks: true };
  await cp(shipped('hidden-tests', id), path.join(hiddenTests, id), options);
  await cp(shipped('tasks', id), path.join(tasks, id), options);
  const file = path.join(tasks, id, 'task.yaml');
  const settings = (await readFile(file, 'utf8')).replace(/^# yaml-language-server:.*\n/, '');
  await writeFile(file, `${schemaLine(configDir, file, 'task')}\n${settings}`);
}

/** The rule lies in the folder, so the project's own .gitignore stays as it is. */
async function ignoreRuns(runs: string, configDir: string): Promise<string[]> {
  const file = path.join(runs, '.gitignore');
  if (runs === configDir || existsSync(file) || !(await isForRuns(runs))) return [];
  await mkdir(path.dirname(runs), { recursive: true });
  await mkdir(runs, { recursive: true, mode: 0o700 });
  await writeFile(file, IGNORE_RUNS, { flag: 'wx' });
  return [file];
}

export const foldersStep: WizardStep = async ({ file, answers, dialog }) => {
  const dir = path.dirname(file);
  const chosen = await chooseFolders(file);
  const folders = { ...chosen, runs: path.resolve(answers.runs ?? chosen.runs) };
  const shown = (place: string): string =>
    path.relative(dir, place).split(path.sep)[0] === '..' ? place : path.relative(dir, place) || '.';

  const own = await taskIdsIn(folders.tasks);
  const offered = (await taskIdsIn(shipped('tasks'))).filter(
    (id) => ![folders.tasks, folders.hiddenTests].some((folder) => existsSync(path.join(folder, id))),
  );
  const question = `Copy ${plural(offered.length, 'example task')} to ${shown(folders.tasks)}/?`;
  const isWanted = answers.examples ?? (own.length === 0 && (await dialog.confirm(question, true)));
  const examples = isWanted ? offered : [];
  const ids = [...own, ...examples].sort();
  if (own.length > 0) dialog.say(`Tasks: ${own.length} in ${shown(folders.tasks)}/`);

  return {
    lines: [
      noted(`tasks: ${scalar(shown(folders.tasks))}`, 'a folder for each task'),
      noted(`hiddenTests: ${scalar(shown(folders.hiddenTests))}`, 'the answers: keep them out of public repos'),
      noted(`runs: ${scalar(shown(folders.runs))}`, 'the results, which hold your code'),
    ],
    facts: { folders, tasks: ids },
    problem:
      ids.length > 0
        ? undefined
        : `There are no tasks in ${folders.tasks}. Make some with "trialbox task from-repo REPO".`,
    async write() {
      for (const id of examples) await copyExample(id, folders, dir);
      return [
        ...(examples.length > 0 ? [folders.tasks, folders.hiddenTests] : []),
        ...(await ignoreRuns(folders.runs, dir)),
      ];
    },
  };
};
