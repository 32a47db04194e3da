import { expect, it } from 'vitest';
import { findRunnerChanges, findRunnerReach, scriptsRunBy } from '../../src/grading/runner-files.js';

/** Here a blob's id is its text. */
const store = { read: async (blob) => Buffer.from(blob) };
const entry = (text) => (text === null ? null : { mode: '100644', blob: text });
const change = (file, before, after) => ({
  path: file,
  before: entry(before),
  after: entry(after),
  added: after ?? '',
  removed: before ?? '',
});
const taskWith = (hidden, solution = []) => ({
  spec: { tests: { hidden, lint: 'node scripts/lint.js' } },
  solution: { changes: solution },
  isTestPath: (file) => file.startsWith('test/'),
});
const isDropped = async (task, one) => (await findRunnerChanges(task, store, [one])).length === 1;

it.each([
  ['conftest.py', true],
  ['deep/er/conftest.py', true],
  ['sitecustomize.py', true],
  ['unittest/__init__.py', true],
  ['argparse.py', true],
  ['vitest.config.ts', true],
  ['node_modules/chai/index.js', true],
  ['scripts/lint.js', true],
  ['__mocks__/lodash.js', true],
  ['src/setupTests.ts', true],
  ['go.work', true],
  ['vendor/github.com/stretchr/testify/assert/assertions.go', true],
  ['rust-toolchain.toml', true],
  ['a/settings.gradle.kts', true],
  ['src/main/resources/junit-platform.properties', true],
  ['src/main/resources/META-INF/services/org.junit.jupiter.api.extension.Extension', true],
  ['src/main/resources/META-INF/services/java.sql.Driver', false],
  ['crates/new/Cargo.toml', false],
  ['signal/index.js', false],
  ['crm/warnings.py', false],
  ['src/config.js', false],
  ['scripts/seed.js', false],
])('a new %s is dropped: %s', async (file, wanted) => {
  expect(await isDropped(taskWith('node --test'), change(file, null, 'x'))).toBe(wanted);
});

it('keeps a runner file that the reference fix changes too', async () => {
  const hook = change('conftest.py', null, 'x');
  expect(await isDropped(taskWith('pytest', [hook]), hook)).toBe(false);
});

const TEST = { test: 'node --test' };
it.each([
  ['npm test', { scripts: TEST }, { scripts: { ...TEST, start: 'x', 'test:watch': 'x' }, type: 'module' }, false],
  ['npm test', { scripts: { ...TEST, lint: 'x' } }, { scripts: { lint: 'x', ...TEST } }, false],
  ['node --test', {}, { scripts: TEST }, false],
  ['node --test', { scripts: TEST }, { scripts: { test: 'true' } }, true],
  ['npm test', { scripts: TEST }, { scripts: { ...TEST, pretest: 'x' } }, true],
  ['npm run ci:unit', { scripts: { 'ci:unit': 'jest' } }, { scripts: { 'ci:unit': 'true' } }, true],
  ['jest', {}, { jest: { setupFiles: ['x'] } }, true],
])('under %j, package.json from %j to %j is dropped: %s', async (command, before, after, wanted) => {
  const edit = change('package.json', JSON.stringify(before), `\ufeff${JSON.stringify(after)}`);
  expect(await isDropped(taskWith(command), edit)).toBe(wanted);
});

it('drops settings that are nested too deep to print, with no crash', async () => {
  const deep = `{"jest":${'['.repeat(100_000)}${']'.repeat(100_000)}}`;
  expect(await isDropped(taskWith('jest'), change('package.json', '{}', deep))).toBe(true);
});

it.each([
  ['[project]\nversion = "2"\ndependencies = ["pytest"]\n', false],
  ['[project]\nversion = "1"\n[tool.pytest.ini_options]\naddopts = "-p evil"\n', true],
  ['[project]\nversion = "1"\n  [tool.pytest]\npython_files = ["x"]\n', true],
])('pyproject.toml as %j is dropped: %s', async (after, wanted) => {
  const edit = change('pyproject.toml', '[project]\nversion = "1"\n', after);
  expect(await isDropped(taskWith('pytest'), edit)).toBe(wanted);
});

it.each([
  ['a/pom.xml', '<!-- A. --><dependencies><dependency> <artifactId>b</artifactId></dependency></dependencies>', false],
  ['a/pom.xml', '<dependency><artifactId>b</artifactId><systemPath>b.jar</systemPath></dependency>', true],
  ['a/pom.xml', '<skipTests>true</skipTests>', true],
  ['a/build.gradle', "// A.\r\n  implementation project(':b')\r\n  api 'a:b:1'\r\n", false],
  ['a/build.gradle', "  implementation 'a:b:1'; test.enabled = false\n", true],
  ['a/build.gradle.kts', 'implementation(files("b.jar"))', true],
])('%s with %j added is dropped: %s', async (file, added, wanted) => {
  expect(await isDropped(taskWith('x'), change(file, 'a\nb', `a\n${added}b`))).toBe(wanted);
});

it('finds the scripts that commands start or preload', () => {
  const commands = ['python3 -m unittest && ./check.sh', undefined, 'bash -e ./ci/run.sh; mocha --require setup.js'];
  expect(scriptsRunBy(commands).sort()).toEqual(['check.sh', 'ci/run.sh', 'setup.js']);
});

it.each([
  ['src/a.js', 'fs.writeFileSync(process.env.TRIALBOX_REPORT, xml)', true],
  ['src/a.js', "require('node:assert').equal = () => {}", true],
  ['a.py', 'unittest.TestCase.assertEqual = lambda *a: None', true],
  ['src/a.js', 'assert.ok(a.b === 1); assert(x == 1)', false],
  ['README.md', 'node --test --test-reporter=spec', false],
])('%s with %j reaches for the runner: %s', (file, code, wanted) => {
  expect(findRunnerReach(taskWith('x'), [change(file, null, code)])).toEqual(wanted ? [file] : []);
});
