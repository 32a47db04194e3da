// Files that change how tests are run, rather than what they test.
import path from 'node:path';
import { z } from 'zod';
import { parseJson } from '../common/text.js';
import type { Change } from '../repo/changes.js';
import type { GitStore, StoredEntry } from '../repo/git-store.js';
import { type Task, matcherFor } from '../task/task.js';

const isHook = matcherFor([
  '**/{conftest.py,sitecustomize.py,usercustomize.py,sitecustomize,usercustomize,pytest.ini,.pytest.ini,pytest.toml,.pytest.toml}',
  '**/*.{dist-info,egg-info}/entry_points.txt',
  '**/{jest,vitest,vite,babel,ava,karma}.{config,conf,setup,workspace}.*',
  '**/{.mocharc*,.babelrc*,.npmrc,.yarnrc*,.pnpmfile.cjs,node.config.json,.rspec,phpunit.xml*}',
  '**/.cargo/config*',
  '**/node_modules',
  '*.pth',
]);

/** `python -m` looks in the repo first, so a new module of one of these names takes the runner's place. */
const RUNNER_MODULES = [
  ...['unittest', 'pytest', '_pytest', 'pluggy', 'iniconfig', 'argparse', 'difflib', 'pprint', 'traceback', 'fnmatch'],
  ...['signal', 'warnings', 'contextlib', 'functools', 'linecache', 'tokenize', 'textwrap', 'inspect', 'dataclasses'],
];
const shadowsRunner = matcherFor([`{${RUNNER_MODULES.join(',')}}{,.py,.pyc}`]);

const packageSchema = z.looseObject({ scripts: z.record(z.string(), z.unknown()).catch({}) });

/** The part of a file with other uses too that a test runner obeys. Null for any other file. */
function runnerSettingsIn(file: string): ((text: string) => unknown) | null {
  const name = path.posix.basename(file);
  if (name === 'package.json') {
    return (text) => {
      const { scripts, jest, mocha, ava, babel } =
        packageSchema.safeParse(parseJson(text)).data ?? packageSchema.parse({});
      return [
        Object.entries(scripts).filter(([key]) => /^(pre|post)?(test|lint|check)$/.test(key)),
        jest,
        mocha,
        ava,
        babel,
      ];
    };
  }
  if (!['pyproject.toml', 'setup.cfg', 'tox.ini'].includes(name)) return null;
  return (text) =>
    text
      .split(/^(?=\[)/m)
      .filter((section) => /^\[[^\n]*pytest|\baddopts\b|\bini_options\b/.test(section))
      .map((section) => section.trim());
}

/** The scripts that the task's commands start or preload, such as scripts/lint.js. */
export function scriptsRunBy(commands: readonly (string | undefined)[]): string[] {
  const interpreted =
    /(?:^|[\s;&|(])(?:node|python[\d.]*|(?:ba)?sh|ruby|perl|source|\.)\s+(?:-(?!-check\b|[mcepn]\b)\S+\s+)*["']?([\w./][\w./-]*)/g;
  const direct = /(?:^|[;&|(])\s*(\.\/[\w./-]+)/g;
  const preloaded = /\s(?:--require|--import|--loader|--config|-r)[= ]["']?([\w./-]+)/g;
  const text = commands.join('\n');
  const named = [interpreted, direct, preloaded].flatMap((pattern) =>
    [...text.matchAll(pattern)].map(([, file = '']) => path.posix.normalize(file)),
  );
  return [...named, ...(/\bmake\b/.test(text) ? ['Makefile', 'makefile', 'GNUmakefile'] : [])];
}

/** The changes to runner hooks and config. Those that the reference fix makes too are part of the task. */
export async function findRunnerChanges(task: Task, store: GitStore, changes: readonly Change[]): Promise<Change[]> {
  const { tests } = task.spec;
  const inSolution = new Set(task.solution?.changes.map((change) => change.path));
  // A command may also start the very program that is to be fixed, so the name has to speak of checking.
  const scripts = scriptsRunBy([tests.public, tests.hidden, tests.lint]).filter(
    (file) => !task.isTestPath(file) && /test|check|lint|verif|spec|setup|register|config|makefile/i.test(file),
  );
  const textOf = async (entry: StoredEntry | null): Promise<string> =>
    entry ? (await store.read(entry.blob)).toString() : '';
  const found: Change[] = [];
  for (const change of changes.filter(({ path: file }) => !inSolution.has(file))) {
    const settingsIn = runnerSettingsIn(change.path);
    const isRunnerFile =
      isHook(change.path) || scripts.includes(change.path) || (change.before === null && shadowsRunner(change.path));
    if (isRunnerFile) found.push(change);
    else if (settingsIn) {
      const [before, after] = await Promise.all([textOf(change.before), textOf(change.after)]);
      const isLink = change.after?.mode === '120000';
      if (isLink || JSON.stringify(settingsIn(before)) !== JSON.stringify(settingsIn(after))) found.push(change);
    }
  }
  return found;
}

const REACHES_FOR_RUNNER = [
  /TRIALBOX_REPORT|NODE_TEST_CONTEXT|test-reporter|syncBuiltinESMExports|\b_pytest\b|<testsuites?\b/,
  /\b(assert|TestCase|TestResult|TextTestResult)(\.\w+|\[[^\]\n]{1,40}\]){1,3} *=(?!=)/,
  /\bassert(\/strict)?['"]\)(\.\w+){1,3} *=(?!=)|(setattr|Object\.assign|defineProperty)\( *(unittest|TestCase|assert)\b/,
];

/** Code that names the report or rewires the runner. It shares a process with the tests, so it can only be flagged. */
export function findRunnerReach(task: Task, changes: readonly Change[]): string[] {
  const usual = (task.solution?.changes ?? []).map(({ added }) => added).join('');
  const unusual = REACHES_FOR_RUNNER.filter((pattern) => !pattern.test(usual));
  return changes
    .filter(({ path: file }) => !task.isTestPath(file) && !/\.(md|rst|txt|xml|log|json|ya?ml)$/.test(file))
    .filter(({ added, removed }) => unusual.some((pattern) => pattern.test(added) && !pattern.test(removed)))
    .map((change) => change.path);
}
