// Files that change how tests are run, rather than what they test.
import path from 'node:path';
import { MiB } from '../common/units.js';
import type { RunnerFiles } from '../ecosystems/ecosystem.js';
import { ECOSYSTEMS, anyTool } from '../ecosystems/ecosystems.js';
import type { Change } from '../repo/changes.js';
import { type GitStore, LINK_MODE, type StoredEntry } from '../repo/git-store.js';
import { matcherFor } from '../task/paths.js';
import type { Task } from '../task/task.js';
import type { Undo } from './suite.js';

const LARGEST_SETTINGS_EDIT = MiB;

const RULES = ECOSYSTEMS.flatMap(({ runnerFiles }) => runnerFiles ?? []);
const isHook = matcherFor(RULES.flatMap(({ hooks }) => hooks));
const settingsIn = (file: string): RunnerFiles['settings'] =>
  RULES.find(({ settings }) => settings?.names.includes(path.posix.basename(file)))?.settings;

const textOf = async (store: GitStore, entry: StoredEntry | null): Promise<string | null> =>
  entry && (await store.read(entry.blob)).toString();

/** Whether a file with other uses too has changed in a part that a test runner obeys. */
async function changesRunnerSettings(store: GitStore, change: Change, commands: string): Promise<boolean> {
  const settings = settingsIn(change.path);
  if (settings === undefined) return false;
  if (change.after?.mode === LINK_MODE) return true;
  const [before, after] = [(await textOf(store, change.before)) ?? '', (await textOf(store, change.after)) ?? ''];
  // No honest edit is this large, and parsing it could take many times its size.
  return after.length > before.length + LARGEST_SETTINGS_EDIT || settings.differ(before, after, commands);
}

/** The scripts that the task's commands start or preload, such as scripts/lint.js. */
export function scriptsRunBy(commands: readonly (string | undefined)[]): string[] {
  // After -m, -c, -e or -p comes a module or code, not a script. To a shell, only -c means that.
  const interpreted = new RegExp(
    String.raw`(?:^|[\s;&|(])${anyTool('interpreter')} +(?:-(?!-check\b|[mcepn]\b)\S+ +)*["']?([\w./][\w./-]*)`,
    'g',
  );
  const sourced = /(?:^|[\s;&|(])(?:(?:ba)?sh|source|\.) +(?:-(?![cn]\b)\S+ +)*["']?([\w./][\w./-]*)/g;
  const direct = /(?:^|[;&|(])\s*(\.\/[\w./-]+)/g;
  const preloaded = /\s(?:--require|--import|--loader|--config|-r)[= ]["']?([\w./-]+)/g;
  const text = commands.join('\n');
  const named = [interpreted, sourced, direct, preloaded].flatMap((pattern) =>
    [...text.matchAll(pattern)].map(([, file = '']) => path.posix.normalize(file)),
  );
  return [...named, ...(/\bmake\b/.test(text) ? ['Makefile', 'makefile', 'GNUmakefile'] : [])];
}

/** The changes to runner hooks and config. Those that the reference fix makes too are part of the task. */
export async function findRunnerChanges(task: Task, store: GitStore, changes: readonly Change[]): Promise<Change[]> {
  const { tests } = task.spec;
  const commands = [tests.public, tests.hidden, tests.lint, task.spec.build];
  const inSolution = new Set(task.solution?.changes.map((change) => change.path));
  // A command may also start the very program that is to be fixed, so the name has to speak of checking.
  const scripts = scriptsRunBy(commands).filter(
    (file) => !task.isTestPath(file) && /test|check|lint|verif|spec|setup|register|config|makefile/i.test(file),
  );
  const found: Change[] = [];
  for (const change of changes.filter(({ path: file }) => !inSolution.has(file))) {
    const isRunnerFile =
      isHook(change.path) ||
      scripts.includes(change.path) ||
      RULES.some((rules) => rules.isHook?.(change, task.isTestPath(change.path)));
    if (isRunnerFile || (await changesRunnerSettings(store, change, commands.join('\n')))) found.push(change);
  }
  return found;
}

/** Where it can be, only what the runners obey is put back: a fix may well need the rest of the file. */
export async function undoRunnerChange(store: GitStore, change: Change): Promise<Undo> {
  const { path: file, before, after } = change;
  const restore = settingsIn(file)?.restore;
  const isEdited = !isHook(file) && after !== null && after.mode !== LINK_MODE;
  if (!isEdited || restore === undefined || change.added.length > LARGEST_SETTINGS_EDIT) return change;
  const restored = restore(await textOf(store, before), (await textOf(store, after)) ?? '');
  return restored === null ? change : { path: file, before: { ...after, blob: Buffer.from(restored) } };
}

const REACHES_FOR_RUNNER = [/TRIALBOX_REPORT|<testsuites?\b/, ...RULES.flatMap(({ reach = [] }) => reach)];

/** Code that names the report or rewires the runner. It shares a process with the tests, so it can only be flagged. */
export function findRunnerReach(task: Task, changes: readonly Change[]): string[] {
  const usual = (task.solution?.changes ?? []).map(({ added }) => added).join('');
  const unusual = REACHES_FOR_RUNNER.filter((pattern) => !pattern.test(usual));
  return changes
    .filter(({ path: file }) => !task.isTestPath(file) && !/\.(md|rst|txt|xml|log|json|ya?ml)$/.test(file))
    .filter(({ added, removed }) => unusual.some((pattern) => pattern.test(added) && !pattern.test(removed)))
    .map((change) => change.path);
}
