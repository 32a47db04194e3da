import path from 'node:path';
import { describe, expect, it } from 'vitest';
import {
  linesOutsideTests,
  missingPublicNames,
  pathsOutOfScope,
  readTestEdits,
} from '../../src/grading/patch-review.js';
import { loadTask } from '../../src/task/load.js';
import { taskSchema } from '../../src/task/schema.js';
import { matcherFor } from '../../src/task/paths.js';
import { freezeTask } from '../../src/task/task.js';
import { tempDir } from '../support/files.js';
import { NODE_TASK, writeTask } from '../support/tasks.js';

const spec = taskSchema.parse(NODE_TASK.spec);
const task = { spec, isTestPath: matcherFor(spec.tests.paths) };
const change = (file, added, removed = '', before = {}) => ({ path: file, before, after: {}, added, removed });
const js = (...lines) => change('test/a.test.js', ...lines);
const py = (...lines) => change('tests/test_a.py', ...lines);
const JS_TEST = "test('a', () => {\n  assert.equal(f(), 1);\n});\n";

describe('test edits', () => {
  it.each([
    ['a new test', [js(JS_TEST)], true],
    ['a new assertion', [py('        self.assertEqual(f(), 1)\n')], true],
    ['paging options named skip', [js("  assert.ok(list('a', { skip: 10, take: 5 }));\n")], true],
    ['data named todo', [js(`test('b', () => {\n  add({ todo: 'milk' });\n});\n`, "test('a', () => {\n")], false],
    ['skip: false', [js("test('a', { skip: false }, () => {\n", "test('a', () => {\n")], false],
    ['a new todo', [js("test.todo('later');\n")], false],
    ['a new test that skips on Windows', [py("    @unittest.skipIf(WIN, 'x')\n    def test_b(self):\n")], true],
    ['a new test that may skip itself', [py("    def test_b(self):\n        self.skipTest('x')\n")], true],
    ['a renamed test', [js("test('b', () => {\n", "test('a', () => {\n")], false],
    ['a corrected assertion', [js('  assert.equal(f(), 2);\n', '  assert.equal(f(), 1);\n')], false],
    ['a moved test', [js('', JS_TEST), change('test/b.test.js', JS_TEST, '', null)], false],
    ['a test in a comment', [js("// test('b', () => assert.ok(1));\n"), py('#def test_b():\n')], false],
    ['a test in a document', [change('test/README.md', JS_TEST)], false],
    ['a Rust test beside the code', [change('src/lib.rs', '#[test]\nfn a() {}\n')], true],
  ])('%s weakens nothing', (_, changes, addsTest) => {
    expect(readTestEdits(task, changes)).toEqual({ addsTest, weakening: null });
  });

  const ASSERTS = '  assert.ok(a);\n';
  it.each([
    ['switches off', [js("test.skip('a', () => {\n", "test('a', () => {\n")]],
    ['switches off', [js("test('a', { timeout: 5, skip: true }, () => {\n", "test('a', () => {\n")]],
    ['switches off', [js("describe.skip('a', () => {\n", "describe('a', () => {\n")]],
    ['switches off', [js("it.only('b', () => {});\n")]],
    ['switches off', [js('  t.skip();\n')]],
    ['switches off', [py("    @unittest.skip('x')\n\n    def test_b(self):\n")]],
    ['switches off', [py("        self.skipTest('x')\n")]],
    ['removes', [js('', JS_TEST)]],
    ['removes', [js(`//${ASSERTS}`, ASSERTS)]],
    ['removes', [js(ASSERTS, ASSERTS.repeat(3))]],
    ['removes', [py('        pass\n', '        assert f() == 1\n')]],
  ])('%s: %j', (how, changes) => expect(readTestEdits(task, changes).weakening).toMatch(new RegExp(`^${how}`)));
});

it('counts lines and scope without tests and litter', () => {
  const changes = [change('src/a.js', 'a\nb\n', 'c\n'), js(JS_TEST), change('ci.yml', 'a\n')];
  const litter = [change('lib/__pycache__/a.pyc', 'x\n'), change('a.js.orig', 'x\n')];
  expect(linesOutsideTests(task, [...changes, ...litter])).toBe(4);
  expect(pathsOutOfScope(task, [...changes, ...litter])).toEqual(['ci.yml']);
});

it.each([
  [{ 'src/größe.js': 'exports.add = 1;\nclass A {\n  *double() {}\n}\n' }, []],
  [{ 'a.h': '#define add 1\n', 'a.py': 'x = a // double\n' }, []],
  [{ 'a.js': 'exports.addAll = 1; // was add\n/**\n * double\n */\n', 'a.py': '# add\n' }, ['add', 'double']],
  [{ 'README.md': 'add double\n', 'test/a.js': 'add(double)\n' }, ['add', 'double']],
  [{ 'api.mdx': 'add\n', 'api.markdown': 'add\n', CHANGELOG: 'double\n', 'notes.txt': 'double\n' }, ['add', 'double']],
  [{ 'a.js': 'nothing\n' }, ['add', 'double']],
])('in %j the missing public names are %j', async (repo, missing) => {
  const dir = tempDir();
  writeTask(dir, 'a', { ...NODE_TASK, repo, solution: null });
  const source = await loadTask({ tasks: path.join(dir, 'tasks'), hiddenTests: path.join(dir, 'hidden-tests') }, 'a');
  const frozen = await freezeTask(source, tempDir());
  expect(await missingPublicNames(frozen, frozen.store, frozen.repo.commit)).toEqual(missing);
});
