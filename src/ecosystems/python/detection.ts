import { type Detector, type Project, type Suite, groupByFolder, suiteOf } from '../detection.js';
import { RUNNERS } from './runners.js';
import { pythonSetup } from './setup.js';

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

export const detector: Detector = {
  source: /\.py$/,
  isTestFile: (file) => PYTHON_TEST.test(file),
  async detect(project, files, anchor) {
    const groups = await groupByFolder(files, anchor, (file) => project.foldersWith(PYTHON_ROOTS, file)[0] ?? '.');
    const [dir = '.', own = []] = groups[0] ?? [];
    const isPytest = await usesPytest(project, dir, own);
    const runner = isPytest ? 'pytest' : 'unittest';
    const suite = suiteOf(runner, RUNNERS[runner], dir, own, project.hadFile(dir, PYTHON_TEST));
    const { warnings, ...environment } = await pythonSetup(project, dir, isPytest);
    const others = groups
      .slice(1)
      .map(([other]) => `the commit's tests in ${other} are not run: they belong to another project`);
    return { suites: [withDiscovery(project, suite)], ...environment, warnings: [...warnings, ...others] };
  },
};
