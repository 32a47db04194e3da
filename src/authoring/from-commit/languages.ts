import { RUNNERS, type RunnerName } from '../../ecosystems/runners.js';
import { CARGO_HOSTS, GO_HOSTS } from '../registries.js';
import { javascript } from './javascript.js';
import { type Language, type Project, type Suite, groupByFolder, inFolder, relativeTo } from './project.js';
import { pythonSetup } from './python-setup.js';

function suiteOf(runner: RunnerName, dir: string, files: readonly string[], hasTests: boolean): Suite {
  const table = RUNNERS[runner];
  return {
    dir,
    runner,
    format: table.format,
    hidden: table.command(relativeTo(dir, files)),
    public: hasTests ? table.command() : null,
  };
}

const PYTHON_TEST = /(^|\/)(test_[^/]*|[^/]*_test|tests?)\.py$/;
const PYTHON_ROOTS = ['pyproject.toml', 'setup.py', 'setup.cfg', 'pytest.ini', 'tox.ini'];

async function usesPytest(project: Project, dir: string, files: readonly string[]): Promise<boolean> {
  if (project.hadFile(dir, /(^|\/)(conftest\.py|pytest\.ini)$/)) return true;
  const requirements = project.files.filter((file) => /requirements[^/]*(\/[^/]+)?\.txt$/.test(file));
  for (const file of [...PYTHON_ROOTS.map((name) => `${dir}/${name}`), ...requirements.slice(0, 20)])
    if (/\bpytest\b/.test(await project.read(file))) return true;
  for (const file of files) {
    const text = await project.read(file);
    if (/\bpytest\b/.test(text) || !/TestCase\b/.test(text)) return true;
  }
  return false;
}

/** unittest looks by itself only in folders that are packages. */
function withDiscovery(project: Project, suite: Suite): Suite {
  const folder = ['tests', 'test'].find((name) =>
    project.hadFile(`${suite.dir}/${name}`.replace(/^\.\//, ''), PYTHON_TEST),
  );
  if (folder === undefined || project.has(suite.dir, folder, '__init__.py')) return suite;
  const discover = (command: string): string =>
    command.replace(/unittest -v (?=2>)/, `unittest discover -v -s ${folder} `);
  return { ...suite, hidden: discover(suite.hidden), public: suite.public && discover(suite.public) };
}

const python: Language = {
  source: /\.py$/,
  isTestFile: (file) => PYTHON_TEST.test(file),
  async detect(project, files, anchor) {
    const groups = await groupByFolder(files, anchor, (file) => project.foldersWith(PYTHON_ROOTS, file)[0] ?? '.');
    const [dir = '.', own = []] = groups[0] ?? [];
    const isPytest = await usesPytest(project, dir, own);
    const suite = suiteOf(isPytest ? 'pytest' : 'unittest', dir, own, project.hadFile(dir, PYTHON_TEST));
    const { warnings, ...environment } = await pythonSetup(project, dir, isPytest);
    const others = groups
      .slice(1)
      .map(([other]) => `the commit's tests in ${other} are not run: they belong to another project`);
    return { suites: [withDiscovery(project, suite)], ...environment, warnings: [...warnings, ...others] };
  },
};

const needsImage = (tool: string): string[] => [
  `the default image has no ${tool}: on Docker or Podman, set "image" to one that has`,
];

const go: Language = {
  source: /\.go$/,
  isTestFile: (file) => file.endsWith('_test.go'),
  async detect(project, files, anchor) {
    const groups = await groupByFolder(files, anchor, (file) => project.foldersWith(['go.mod'], file)[0] ?? '.');
    const [dir = '.'] = groups[0] ?? [];
    const setup = {
      commands: [inFolder(dir, 'go mod download')],
      allow: GO_HOSTS,
      inputs: ['**/go.{mod,sum,work,work.sum}'],
    };
    const needsModules =
      /^require\b/m.test(await project.read(dir, 'go.mod')) && !project.has(dir, 'vendor/modules.txt');
    return {
      suites: groups.map(([folder, own]) => suiteOf('go', folder, own, project.hadFile(folder, /_test\.go$/))),
      ...(needsModules && { setup }),
      warnings: needsImage('go'),
    };
  },
};

const rust: Language = {
  source: /\.rs$/,
  isTestFile: (file) => file.endsWith('.rs'),
  async detect(project, files, anchor) {
    const dir = project.foldersWith(['Cargo.toml'], files[0] ?? anchor).at(-1);
    if (dir === undefined) return null;
    const setup = { commands: [inFolder(dir, 'cargo fetch')], allow: CARGO_HOSTS };
    const needsCrates = /^\[(.*dependencies\]\s+[^\s[]|.*dependencies\.|workspace\])/m.test(
      await project.read(dir, 'Cargo.toml'),
    );
    return {
      suites: [suiteOf('cargo', dir, files, true)],
      ...(needsCrates && { setup }),
      warnings: needsImage('cargo'),
    };
  },
};

export const LANGUAGES: readonly Language[] = [javascript, python, go, rust];
