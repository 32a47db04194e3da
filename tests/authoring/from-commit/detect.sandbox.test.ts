import { execFileSync } from 'node:child_process';
import path from 'node:path';
import { describe, expect, it } from 'vitest';
import { detectTests } from '../../../src/authoring/from-commit/detect.js';
import { Project } from '../../../src/ecosystems/detection.js';
import { detector } from '../../../src/ecosystems/jvm/detection.js';
import { MAVEN_TEST } from '../../../src/ecosystems/jvm/runners.js';
import { parseJunit } from '../../../src/ecosystems/reports/junit.js';
import { matcherFor } from '../../../src/task/paths.js';
import { taskSchema } from '../../../src/task/schema.js';
import { readText, tempDir, writeFiles } from '../../support/files.js';

/** `hidden` names the files that the commit changes in its tests. An object stands for its JSON. */
async function detect(files, hidden, fix = []) {
  const entries = Object.keys(files).map((file) => ({ path: file, mode: '100644', blob: file }));
  const read = (file) => Buffer.from(typeof files[file] === 'string' ? files[file] : JSON.stringify(files[file]));
  const { settings, ...rest } = await detectTests(new Project({ read }, entries, []), hidden, fix);
  if (settings) taskSchema.parse(settings);
  return { ...rest, ...settings };
}

describe('JavaScript', () => {
  it("runs Mocha with the options and the folders of the project's script, though it has Vitest for benchmarks", async () => {
    const scripts = { bench: 'vitest bench', test: "nyc mocha --reporter spec -r ./setup.js test/ 'more/**/*.js'" };
    const manifest = { scripts, devDependencies: { mocha: '11', vitest: '3' } };
    const { tests } = await detect({ 'package.json': manifest, 'test/a.js': "it('a', f)" }, ['test/a.js']);
    expect(tests.hidden).toMatch(/mocha --reporter xunit .*REPORT" test\/a\.js -r \.\/setup\.js$/);
    expect(tests.public).toMatch(/REPORT" -r \.\/setup\.js test\/ 'more\/\*\*\/\*\.js'$/);
  });

  it('runs a package of a pnpm workspace from its folder, after building those that it loads', async () => {
    const built = (name, dependencies) => ({
      name,
      dependencies,
      exports: './dist/index.js',
      scripts: { build: 'tsc' },
    });
    const { setup, build, tests } = await detect(
      {
        'package.json': {
          packageManager: 'pnpm@9.1.0+sha512.abc',
          scripts: { test: 'pnpm -r test', prepare: 'husky' },
        },
        'pnpm-lock.yaml': "lockfileVersion: '9.0'",
        'pnpm-workspace.yaml': '',
        'packages/app/package.json': {
          dependencies: { ui: '*', plain: '*' },
          scripts: { test: 'TZ=UTC vitest -c unit.ts' },
        },
        'packages/app/src/a.test.ts': '',
        'packages/app/src/__snapshots__/a.test.ts.snap': '',
        'packages/ui/package.json': built('ui', { core: '*' }),
        'packages/core/package.json': built('core'),
        'packages/unused/package.json': built('unused'),
        'packages/plain/package.json': { ...built('plain'), exports: './index.js' },
        'packages/plain/index.js': '',
      },
      ['packages/app/src/__snapshots__/a.test.ts.snap'],
    );
    expect(setup.commands).toEqual(['npm install -g pnpm@9.1.0', 'pnpm install --frozen-lockfile --ignore-scripts']);
    expect(setup.inputs).toEqual(['**/package.json', 'pnpm-lock.yaml', 'pnpm-workspace.yaml']);
    expect(build).toBe('(cd ./packages/core && pnpm run build) && (cd ./packages/ui && pnpm run build)');
    expect(tests.hidden).toMatch(
      /^cd \.\/packages\/app && TZ=UTC PATH=\S+ vitest run .* src\/a\.test\.ts -c unit\.ts$/,
    );
  });

  it.each([
    ['package-lock.json', '', ['npm ci']],
    ['yarn.lock', '# yarn lockfile v1', ['npm install -g yarn@1', 'yarn install --frozen-lockfile']],
    ['yarn.lock', '#\n__metadata:', ['npm install -g @yarnpkg/cli-dist@4', 'yarn install']],
    ['pnpm-lock.yaml', "lockfileVersion: '6.0'", ['npm install -g pnpm@8', 'pnpm install --frozen-lockfile']],
  ])('installs from %s', async (lock, text, commands) => {
    const files = { 'package.json': { devDependencies: { jest: '29' } }, [lock]: text, '__tests__/a.js': "it('a')" };
    expect(await detect(files, ['__tests__/a.js'])).toMatchObject({ setup: { commands }, tests: { format: 'jest' } });
  });

  it('joins the reports of several packages into one that tells their tests apart', async () => {
    const test = (passes) =>
      `require('node:test').test('100% \\\\n works', () => require('node:assert').ok(${passes}));\n`;
    const manifest = JSON.stringify({ scripts: { test: 'node --test' } });
    const files = {
      'a/package.json': manifest,
      'a/x.test.js': test(true),
      'b c/package.json': manifest,
      'b c/x.test.js': test(false),
    };
    const { tests, setup } = await detect(files, ['a/x.test.js', 'b c/x.test.js']);
    const dir = writeFiles(tempDir(), files);
    const env = { PATH: process.env.PATH, TRIALBOX_REPORT: path.join(dir, 'report') };
    expect(() => execFileSync('sh', ['-c', tests.hidden], { cwd: dir, env })).toThrow();
    expect(parseJunit(readText(dir, 'report')).map(({ name, passed }) => [name, passed])).toEqual([
      ['a > 100% \\n works', true],
      ['b_c > 100% \\n works', false],
    ]);
    expect(setup).toBeUndefined();
  });

  it('says so when only an exit code is to be had', async () => {
    const found = await detect({ 'package.json': { scripts: { test: 'tape test' } }, 'test/a.js': "test('a')" }, [
      'test/a.js',
    ]);
    expect(found).toMatchObject({
      tests: { format: 'exit-code', hidden: 'npm test' },
      warnings: [expect.stringContaining('one test')],
    });
  });
});

describe('Python', () => {
  it('installs what the tests need, at the locked releases', async () => {
    const locked = (name, version, needs = '') =>
      `[[package]]\nname = "${name}"\nversion = "${version}"\nsource = { registry = "r" }\ndependencies = [${needs}]\n`;
    const { setup, tests } = await detect(
      {
        'pyproject.toml': `[project]\ndependencies = ["Web_Kit>=1"]\n[dependency-groups]\ndev = ["ruff"]\nbase = ["pytest<9"]\ntests = [{ include-group = "base" }]`,
        'uv.lock':
          locked('web-kit', '1.2', '{ name = "six" }, { name = "two" }') +
          locked('six', '1.0') +
          locked('ruff', '1') +
          `${locked('two', '1')}resolution-markers = ["python_version < '3.10'", "os_name == 'nt'"]\n` +
          locked('two', '2'),
        'tests/test_a.py': '',
        'tests/helpers.py': '',
      },
      ['tests/helpers.py', 'tests/test_a.py'],
    );
    expect(setup.commands.slice(1)).toEqual([
      `printf '%s\\n' six==1.0 'two==1; (python_version < "3.10") or (os_name == "nt")' web-kit==1.2 >/tmp/locked.txt`,
      "pip install -c /tmp/locked.txt -e . 'pytest<9' pytest",
    ]);
    expect(tests.hidden).toMatch(/pytest .* tests\/test_a\.py$/);
  });

  it.each([
    ['setup.py', 'setup(extras_require={"docs": ["sphinx"], "tests": ["pytz"]})'],
    ['setup.py', 'EXTRAS_REQUIRE = {\n    "tests": ["pytz"],\n}\nsetup(extras_require=EXTRAS_REQUIRE)'],
    ['setup.cfg', '[metadata]\nname = a\n[options.extras_require]\ntests =\n    pytz\n'],
  ])("installs the tests' extra of the %s %j", async (name, text) => {
    const { setup } = await detect({ [name]: text, 'tests/test_a.py': '' }, ['tests/test_a.py']);
    expect(setup.commands.at(-1)).toBe("pip install -e '.[tests]' pytest");
  });

  it.each(['extras = tests,fast', 'extras =\r\n  tests\r\n  fast'])('takes %j from tox.ini', async (line) => {
    const files = {
      'setup.py': 'setup(extras_require={"docs": [], "fast": [], "tests": []})',
      'tox.ini': `[testenv:docs]\nextras = docs\n[testenv]\n${line}\ncommands = pytest docs\n`,
      'tests/test_a.py': '',
    };
    const { setup } = await detect(files, ['tests/test_a.py']);
    expect(setup.commands.at(-1)).toBe("pip install -e '.[tests,fast]' pytest");
  });

  it('needs no setup for unittest alone, and runs everything when only data changes', async () => {
    const files = { 'src/calc.py': '', 'tests/test_a.py': 'class A(unittest.TestCase)', 'tests/cases.json': '' };
    const { setup, env, tests } = await detect(files, ['tests/cases.json'], ['src/calc.py']);
    expect([setup, env]).toEqual([undefined, { PYTHONPATH: '/workspace/src' }]);
    expect(tests.hidden).toBe('python3 -m unittest discover -v -s tests 2>"$TRIALBOX_REPORT"');
  });
});

describe('Java', () => {
  const TEST = 'class ATest { @Test void a() {} }';

  it('runs the modules of the changed tests from the outermost project that lists them', async () => {
    const files = {
      'pom.xml': '<modules><module>libs</module></modules><maven.compiler.release>19</maven.compiler.release>',
      'libs/pom.xml': '<module>./a/</module>',
      'libs/a/pom.xml': '',
      'libs/a/src/test/java/ATest.java': TEST,
      'libs/a/src/test/java/Base.java': `public abstract ${TEST}`,
      'demo/pom.xml': '<source>1.6</source>',
      'demo/src/test/java/ATest.java': TEST,
    };
    const inside = await detect(files, ['libs/a/src/test/java/ATest.java', 'libs/a/src/test/java/Base.java']);
    expect(inside.tests.hidden).toMatch(/^mvn .* -am -pl libs\/a '-Dtest=ATest,ATest\$\*';/);
    expect(inside.toolchains).toEqual({ java: '21', maven: 'any' });
    const apart = await detect(files, ['demo/src/test/java/ATest.java']);
    expect(apart.tests.hidden).toMatch(/^cd \.\/demo && mvn (?!.*-pl)/);
    expect(apart.toolchains.java).toBe('8');
  });

  it("has a Maven setup that reads no source, for tasks that are cut from the repo's code", () => {
    const files = ['pom.xml', 'a/pom.xml', 'a/src/main/java/A.java', 'a/src/main/A.g4', 'a/src/test/java/BTest.java'];
    const { commands, inputs } = detector.withoutOwnCode({ files }, { commands: [`${MAVEN_TEST} -q`] });
    expect(files.filter(matcherFor(inputs))).toEqual(['pom.xml', 'a/pom.xml', 'a/src/main/A.g4']);
    expect(commands).toEqual([expect.stringMatching(/^cd \.\/a && .*ATest\.java$/), expect.stringMatching(/^mvn /)]);
  });

  it.each([
    ['8.5', 'java { toolchain { languageVersion = JavaLanguageVersion.of(11) } }', '11'],
    ['8.5', 'sourceCompatibility = JavaVersion.VERSION_1_8', '17'],
    ['6.9.4', "sourceCompatibility = '1.8'", '8'],
  ])('gives Gradle %s with %j the JDK %s', async (gradle, build, java) => {
    const wrapper = `distributionUrl=https\\://example.test/gradle-${gradle}-bin.zip\r\n`;
    const files = { 'build.gradle.kts': build, 'gradle/wrapper/gradle-wrapper.properties': wrapper };
    expect((await detect(files, [], ['src/main/java/A.java'])).toolchains).toEqual({ java, gradle });
  });
});

it.each([
  [{ 'go.mod': 'go 1.16' }, 'a.go', { go: 'any' }],
  [{ 'go.mod': 'go 1.22.1\ntoolchain go1.24.2' }, 'a.go', { go: '1.24' }],
  [{ 'Cargo.toml': 'rust-version = "1.51"' }, 'a.rs', { rust: 'any' }],
  [{ 'a/Cargo.toml': '', 'rust-toolchain.toml': '[toolchain]\nchannel = "1.80.1"' }, 'a/a.rs', { rust: '1.80.1' }],
])('asks for the toolchain of %j', async (files, fix, toolchains) => {
  expect((await detect(files, [], [fix])).toolchains).toEqual(toolchains);
});

it.each([
  ['src/lib.rs', ['src/lib.rs', 'tests/a.rs'], '--lib --bins --test a'],
  ['src/lib.rs', ['tests/a.rs'], '--test a'],
  ['src/main.rs', ['src/main.rs', 'tests/a.rs'], '--tests'],
])('builds for a crate with %s and tests in %j only %s', async (root, hidden, targets) => {
  const { tests } = await detect({ 'Cargo.toml': '', [root]: '', 'tests/a.rs': '' }, hidden);
  expect(tests.hidden).toContain(`--no-fail-fast ${targets} >`);
});

it('knows Go, Cargo and make, and guesses at nothing else', async () => {
  const go = await detect({ 'go.mod': 'require x v1', 'a/a_test.go': '' }, ['a/a_test.go']);
  expect(go).toMatchObject({
    setup: { commands: ['go mod download'] },
    tests: { format: 'go', hidden: expect.stringContaining(' ./a ') },
  });
  expect((await detect({ 'Cargo.toml': '[dependencies]\n', 'src/lib.rs': '' }, [], ['src/lib.rs'])).tests.format).toBe(
    'cargo',
  );
  expect((await detect({ Makefile: 'test: all', 'tests/a.c': '' }, ['tests/a.c'])).tests.hidden).toBe('make test');
  expect((await detect({ 'tests/a.c': '' }, ['tests/a.c'])).tests).toBeUndefined();
});
