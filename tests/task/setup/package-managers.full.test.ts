// Real package managers, against a registry of the test's own.
import { spawnSync } from 'node:child_process';
import path from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { describeIfPresent, describeOn } from '../../support/engines.js';
import { readText, tempDir } from '../../support/files.js';
import { makeProject, sh } from '../../support/project.js';
import { packageManager, startRegistry } from '../../support/registry.js';

const RELEASES = { pnpm: 'pnpm@10.18.0', yarn1: 'yarn@1.22.22', yarn4: '@yarnpkg/cli-dist@4.9.2' };
const LIB = 'paquets/bibliothèque é/index.js';
const FIX = `git ls-files -z | xargs -0 sed -i 's/a - b/a + b/'`;

const workspace = (commands, hidden, version, files = {}) => ({
  prompt: 'Fix add().',
  spec: {
    setup: { commands, inputs: ['**/package.json', ...Object.keys(files)] },
    tests: { format: 'exit-code', hidden },
  },
  repo: {
    ...files,
    'package.json': JSON.stringify({ private: true, workspaces: ['paquets/*'] }),
    'paquets/bibliothèque é/package.json': JSON.stringify({ name: 'lib', version: '1.0.0' }),
    [LIB]: 'exports.add = (a, b) => a - b;\n',
    'paquets/app/package.json': JSON.stringify({
      name: 'app',
      version: '1.0.0',
      dependencies: { lib: version, equal: '1' },
    }),
  },
  hidden: { 'paquets/app/sum.txt': "require('equal')(require('lib').add(2, 3), 5);\n" },
  solution: { [LIB]: 'exports.add = (a, b) => a + b;\n' },
});

const BACKEND = `import os, zipfile
def build_editable(folder, config_settings=None, metadata_directory=None):
    with zipfile.ZipFile(os.path.join(folder, 'calc-1-py3-none-any.whl'), 'w') as wheel:
        wheel.writestr('calc.pth', os.path.abspath('src'))
        wheel.writestr('calc-1.dist-info/METADATA', 'Metadata-Version: 2.1\\nName: calc\\nVersion: 1\\nRequires-Dist: equal\\n')
        wheel.writestr('calc-1.dist-info/WHEEL', 'Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any\\n')
        wheel.writestr('calc-1.dist-info/RECORD', '')
    return 'calc-1-py3-none-any.whl'
`;
const PIP_TASK = {
  prompt: 'Fix add().',
  spec: {
    setup: { commands: ['python3 -m venv env', 'pip install -e .'] },
    env: { PATH: '/workspace/env/bin:$PATH' },
    tests: { format: 'exit-code', hidden: 'python -c "import calc, equal; equal.check(calc.add(2, 3), 5)"' },
  },
  repo: {
    'pyproject.toml': '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n',
    'backend.py': BACKEND,
    'src/calc.py': 'def add(a, b):\n    return a - b\n',
  },
  hidden: {},
  solution: { 'src/calc.py': 'def add(a, b):\n    return a + b\n' },
};

describeOn('bubblewrap', 'package managers', (engine) => {
  const env = { TRIALBOX_CACHE: tempDir() };
  let registry;
  beforeAll(async () => {
    const downloads = {};
    for (const [name, release] of Object.entries(RELEASES)) downloads[`/${name}.tgz`] = await packageManager(release);
    registry = await startRegistry({
      downloads,
      npm: [
        {
          name: 'equal',
          version: '1.0.0',
          dependencies: { same: '1' },
          files: { 'index.js': "module.exports = require('same');\n" },
        },
        { name: 'same', version: '1.0.0', files: { 'index.js': "module.exports = require('assert').equal;\n" } },
      ],
      python: [{ name: 'equal', files: { 'equal.py': 'def check(a, b):\n    assert a == b\n' } }],
    });
  });
  afterAll(() => registry.close());

  async function expectOnlyTheFixIn(tasks, fixed) {
    const variables = { npm_config_registry: registry.url, PIP_INDEX_URL: `${registry.url}/simple` };
    const config = {
      setup: { allow: [registry.address], env: variables },
      agents: { fixer: sh(`${FIX}; git status --short | wc -l; git add --all --force`) },
      concurrency: 2,
    };
    const run = await makeProject({ engine, config, tasks, dir: path.join(tempDir(), 'mon café') }).run([], { env });
    for (const id of Object.keys(tasks)) {
      const { outcome, dir } = run.trial('fixer', id);
      expect([id, outcome, readText(dir, 'stdout.log')]).toEqual([id, 'accepted', '1\n']);
      expect(readText(dir, 'git-status.txt')).toBe(` M ${fixed}\n`);
    }
  }

  test('the links of npm, pnpm and Yarn workspaces reach the patched sources, and no dependency is in the patch', async () => {
    const get = (name) => `npm install -g ${registry.url}/${name}.tgz`;
    const yarnrc = `npmRegistryServer: "${registry.url}"\nunsafeHttpWhitelist: [127.0.0.1]\nenableImmutableInstalls: false\n`;
    const tasks = {
      npm: workspace(['npm install'], 'node paquets/app/sum.txt', '1'),
      pnpm: workspace([get('pnpm'), 'pnpm install'], 'pnpm --filter app exec node sum.txt', 'workspace:*', {
        'pnpm-workspace.yaml': 'packages: [paquets/*]\n',
      }),
      yarn1: workspace([get('yarn1'), `yarn install --registry ${registry.url}`], 'node paquets/app/sum.txt', '1'),
      yarn4: workspace([get('yarn4'), 'yarn install'], 'yarn node paquets/app/sum.txt', 'workspace:*', {
        '.yarnrc.yml': yarnrc,
      }),
    };
    await expectOnlyTheFixIn(tasks, JSON.stringify(LIB));
  }, 600_000);

  const hasVenv =
    spawnSync('python3', ['-c', 'import ensurepip'], { env: { PATH: '/usr/local/bin:/usr/bin' } }).status === 0;
  describeIfPresent('pip', hasVenv ? null : 'python3-venv is not installed', () => {
    test(
      'an editable install in a virtual environment loads the patched sources',
      () => expectOnlyTheFixIn({ pip: PIP_TASK }, 'src/calc.py'),
      600_000,
    );
  });
});
