import { existsSync, readdirSync, statSync, symlinkSync } from 'node:fs';
import path from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { parse } from 'yaml';
import { describeOn } from '../../support/engines.js';
import { readText, tempDir, writeFiles } from '../../support/files.js';
import { makeProject } from '../../support/project.js';

const exercise = (solution, test, example, files) => ({
  '.docs/instructions.md': '# Add\n\nAdd two numbers.\n',
  '.meta/config.json': JSON.stringify({ files: { solution, test, example } }),
  ...files,
});
const PYTHON = exercise(['add.py'], ['größe_test.py'], ['.meta/example.py'], {
  '.docs/introduction.md': '\ufeffGröße first.\r\n',
  '.docs/hints.md': 'SECRET',
  '.approaches/plus/snippet.txt': 'SECRET',
  '.articles/speed/content.md': 'SECRET',
  '.meta/example.py': 'def add(a, b):\r\n    return a + b  # SECRET\r\n',
  'add.py': 'def add(a, b):\r\n    pass\r\n',
  'größe_test.py': `import unittest, add  # SECRET
class AddTest(unittest.TestCase):
    @unittest.skip("later")
    def test_adds(self): self.assertEqual(add.add(2, 3), 5)
`,
});
const javascript = (name) =>
  exercise(['add.js'], ['add.spec.js'], ['.meta/proof.ci.js'], {
    'package.json': JSON.stringify({ name, devDependencies: { jest: '^29.7.0', eslint: '^8' } }),
    'add.js': '',
    '.meta/proof.ci.js': '// SECRET\n',
    'add.spec.js': "xtest('a'); xit('b'); test.skip(\n'c'); xdescribe('d'); exit(0); a.xit(1); // SECRET\n",
  });
const EXERCISES = {
  'python/exercises/practice/add': PYTHON,
  'python/exercises/practice/broken': { ...PYTHON, '.meta/config.json': '{' },
  'python/exercises/practice/linked': { ...PYTHON, '.docs/instructions.md': null },
  'python/exercises/practice/solved': { ...PYTHON, 'add.py': 'add = int.__add__\n' },
  'javascript/exercises/practice/add': javascript('one'),
  'javascript/exercises/practice/sum': javascript('two'),
  'go/exercises/practice/add': exercise(['add.go'], ['add_test.go'], ['.meta/example.go'], {
    ...{ 'add.go': '', 'add_test.go': 'func TestAdd() {} // SECRET', 'cases_test.go': '// SECRET' },
    '.meta/example.go': '// SECRET\n',
  }),
  'rust/exercises/practice/add': exercise(['src/lib.rs', 'Cargo.toml'], ['tests/add.rs'], ['.meta/example.rs'], {
    ...{ 'src/lib.rs': '', 'Cargo.toml': '[package]\nname = "add"\n', '.meta/example.rs': '// SECRET\n' },
    '.meta/Cargo-example.toml': '[dependencies]\nitoa = "1"\n',
    'tests/add.rs': '#[test]\n#[ignore]\nfn a() {}\n#[test]\n#[ignore = "x"]\nfn b() {} // SECRET\n',
  }),
  'java/exercises/practice/add': exercise(
    ['src/main/Add.java'],
    ['src/test/T.java'],
    ['.meta/Add.java', '.meta/Sum.java'],
    {
      ...{ 'src/main/Add.java': '', '.meta/Add.java': '// SECRET\n', '.meta/Sum.java': '// SECRET\n' },
      'src/test/T.java': '  @Disabled\n  @Test\n  @Disabled("Remove to run")\n  @Test // SECRET\n',
    },
  ),
};

const source = path.join(tempDir(), 'mes exercices');
const project = makeProject({ tasks: {} });
const inTasks = (...parts) => path.join(project.dir, 'tasks', ...parts);
const hidden = (id, file) => readText(project.dir, 'hidden-tests', id, file);
let result;

beforeAll(async () => {
  for (const [dir, files] of Object.entries(EXERCISES)) writeFiles(path.join(source, dir), files);
  const outside = path.join(writeFiles(tempDir(), { notes: 'SECRET' }), 'notes');
  symlinkSync(outside, path.join(source, 'python/exercises/practice/linked/.docs/instructions.md'));
  result = await project.json(['task', 'import', source, '--format', 'aider']);
});

test('a bad exercise is skipped with its reason, and stops no other', () => {
  expect(result.exitCode).toBe(1);
  expect(result.tasks.filter(({ status }) => status !== 'imported')).toMatchObject([
    { id: 'broken', reason: expect.stringContaining('.meta/config.json is not valid JSON') },
    { id: 'python-linked', reason: expect.stringContaining('is a link that leads out') },
  ]);
  expect(readdirSync(inTasks())).toHaveLength(7);
});

test('no answer, hint or test lands where the agent can see it', () => {
  const files = readdirSync(inTasks(), { recursive: true }).filter((file) => statSync(inTasks(file)).isFile());
  expect(files.length).toBeGreaterThan(20);
  expect(files.filter((file) => readText(inTasks(file)).includes('SECRET'))).toEqual([]);
  expect(readText(inTasks('python-add/prompt.md'))).toMatch(/^Größe first\.\n\n# Add\n[^]*`add\.py`/);
});

test('tests that ship switched off are switched on', () => {
  expect(hidden('javascript-add', 'files/add.spec.js')).toContain(
    "test('a'); it('b'); test(\n'c'); describe('d'); exit(0); a.xit(1);",
  );
  expect(hidden('rust-add', 'files/tests/add.rs')).toContain('#[test]\nfn a() {}\n#[test]\nfn b() {}');
  expect(hidden('java-add', 'files/src/test/T.java')).toContain('  @Test\n  @Test');
});

test('exercises share their setup, and get what their examples need', () => {
  const manifestOf = (id) => readText(inTasks(id, 'repo/package.json'));
  expect(manifestOf('javascript-add')).toBe(manifestOf('javascript-sum'));
  expect(readText(inTasks('rust-add/repo/Cargo.toml'))).toContain('itoa = "1"');
  expect(parse(readText(inTasks('rust-add/task.yaml'))).setup.commands).toEqual(['cargo fetch']);
  expect(hidden('java-add', 'solution.patch').match(/^\+\+\+ .*/gm)).toEqual([
    '+++ b/src/main/Add.java',
    '+++ b/src/main/Sum.java',
  ]);
});

test('a second import replaces nothing', async () => {
  writeFiles(inTasks('go-add'), { 'prompt.md': 'Mine.' });
  const again = await project.json(['task', 'import', source, '--format', 'aider', '--only', 'go-*']);
  expect(again).toMatchObject({ exitCode: 0, tasks: [{ id: 'go-add', status: 'exists' }] });
  expect(readText(inTasks('go-add/prompt.md'))).toBe('Mine.');
});

test.each([
  [['--format', 'harbor'], /nothing to import in .*\n.*looks for a folder with task\.toml/],
  [['--format', 'aider', '--only', 'python-ad'], /Did you mean "python-add"/],
])('%j is bad usage', async (flags, message) => {
  expect(await project.json(['task', 'import', source, ...flags])).toMatchObject({
    exitCode: 2,
    error: expect.stringMatching(message),
  });
});

describeOn('bubblewrap', '--check', () => {
  test('keeps an exercise whose example passes, and not one that passes as it is', async () => {
    const { dir, json } = makeProject({ tasks: {} });
    const { tasks } = await json([
      'task',
      'import',
      source,
      '--format',
      'aider',
      '--check',
      '--only',
      'python-{add,solved}',
    ]);
    expect(tasks).toMatchObject([
      { id: 'python-add', status: 'imported' },
      { status: 'skipped', reason: expect.stringMatching(/^The task is invalid: no hidden test fails/) },
    ]);
    expect(existsSync(path.join(dir, 'tasks/python-solved'))).toBe(false);
  });
});
