import { isDeepStrictEqual } from 'node:util';
import type { Change } from '../../repo/changes.js';
import { LINK_MODE } from '../../repo/git-store.js';
import type { RunnerFiles } from '../ecosystem.js';

/** `python -m` looks in the repo first, so a new module of one of these names takes the runner's place. */
const RUNNER_MODULES = [
  ...['unittest', 'pytest', '_pytest', 'pluggy', 'iniconfig', 'argparse', 'difflib', 'pprint', 'traceback', 'fnmatch'],
  ...['signal', 'warnings', 'contextlib', 'functools', 'linecache', 'tokenize', 'textwrap', 'inspect', 'dataclasses'],
];

/** A folder named `signal` is no module unless it holds Python. */
function shadowsRunner({ path: file, before, after }: Change): boolean {
  const isRunnerModule = RUNNER_MODULES.includes(file.replace(/(\.pyc?)?(\/[^]*)?$/, ''));
  return before === null && isRunnerModule && (/\.(pyc?|so)$/.test(file) || after?.mode === LINK_MODE);
}

function pytestSections(text: string): string[] {
  return text
    .replaceAll('\r\n', '\n')
    .split(/^(?=[ \t]*\[)/m)
    .filter((section) => /^[ \t]*\[.*pytest|\baddopts\b|\bini_options\b|^[ \t]*(tool\.)?pytest\./m.test(section))
    .map((section) => section.trim());
}

export const runnerFiles: RunnerFiles = {
  hooks: [
    '**/{conftest.py,sitecustomize.py,usercustomize.py,sitecustomize,usercustomize,pytest.ini,.pytest.ini,pytest.toml,.pytest.toml}',
    '**/*.{dist-info,egg-info}/entry_points.txt',
    '*.pth',
  ],
  isHook: shadowsRunner,
  settings: {
    names: ['pyproject.toml', 'setup.cfg', 'tox.ini'],
    differ: (before, after) => !isDeepStrictEqual(pytestSections(before), pytestSections(after)),
  },
  reach: [
    /\b_pytest\b/,
    /\b(TestCase|TestResult|TextTestResult|pytest)(\.\w+|\[[^\]\n]{1,40}\]){1,3} *=(?!=)/,
    /setattr\( *(unittest|TestCase|pytest)\b/,
  ],
};
