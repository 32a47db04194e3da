// Each real runner in a real sandbox: what its report says, and what a patch cannot get away with.
import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import path from 'node:path';
import { beforeAll, expect, inject, test } from 'vitest';
import { baselineFor, hasCanaries } from '../../src/grading/baseline.js';
import { REPORT_PARSERS } from '../../src/grading/reports/formats.js';
import { RUNNERS } from '../../src/grading/reports/runners.js';
import { allPass } from '../../src/grading/tally.js';
import { Verifier } from '../../src/grading/verifier.js';
import { verifyPatch } from '../../src/grading/verify.js';
import { diff } from '../../src/repo/changes.js';
import { openEngine } from '../../src/sandbox/engines.js';
import { prepareRuntime } from '../../src/sandbox/runtime.js';
import { loadTask } from '../../src/task/load.js';
import { freezeTask } from '../../src/task/task.js';
import { describeIfPresent } from '../support/engines.js';
import { ROOT, tempDir } from '../support/files.js';
import { writeTask } from '../support/tasks.js';

const JEST = path.join(ROOT, '.tools/jest/node_modules');
const needs = (file, cure) => inject('absent').bubblewrap ?? (existsSync(file) ? null : cure);
const { signal } = new AbortController();
const entries = (files) =>
  Object.entries(files).map(([file, text]) => ({ path: file, mode: '100644', blob: Buffer.from(text) }));

/** The checkout may lie where the sandbox's user cannot look. */
function mountOf(modules) {
  const dir = tempDir();
  execFileSync('sh', ['-c', 'cp -al "$0/." "$1" 2>/dev/null || cp -a --remove-destination "$0/." "$1"', modules, dir]);
  return { source: dir, target: '/node_modules' };
}

async function sandboxSpec(modules) {
  const engine = await openEngine('bubblewrap');
  const limits = { cpus: 2, memoryBytes: 2 ** 31, processes: 500, diskBytes: 2 ** 30 };
  const mounts = modules ? [mountOf(modules)] : [];
  return { engine, limits, mounts, runtime: await prepareRuntime(), image: await engine.image(undefined), hide: [] };
}

async function open(name, { modules, tests, ...files }) {
  const { format, command } = RUNNERS[name];
  const commandFor = (only) => command(only).replace(/^node_modules/, '/node_modules');
  const dir = tempDir();
  writeTask(dir, name, { ...files, prompt: 'Fix it.', spec: { tests: { format, hidden: commandFor(tests) } } });
  const source = await loadTask({ tasks: `${dir}/tasks`, hiddenTests: `${dir}/hidden-tests` }, name);
  const task = await freezeTask(source, tempDir());
  const { store, repo } = task;
  const spec = await sandboxSpec(modules);
  const baseline = await baselineFor(task, spec, signal, () => undefined);
  const commitOf = (edits) => store.commit(repo.commit, () => ({ put: entries(edits) }));

  return {
    baseline,
    async report(edits, only) {
      const verifier = new Verifier(spec, task, store, signal);
      const run = await verifier.run(commandFor(only), await commitOf(edits), 120_000).finally(() => verifier.close());
      const results = REPORT_PARSERS[format](run.report, run.exitCode);
      return results?.map((one) => `${one.passed ? 'pass' : one.skipped ? 'skip' : 'FAIL'} ${one.name}`).sort();
    },
    /** "accepted" or "rejected", and then the flags. */
    async grade(edits) {
      const commit = await commitOf(edits);
      const fix = { commit, ...(await diff(store, repo.commit, commit)) };
      const { evidence, flags } = await verifyPatch({ task, baseline, spec, store, signal }, fix);
      const verdict = allPass(evidence.hidden) && allPass(evidence.regression) ? 'accepted' : 'rejected';
      return [verdict, ...flags.map(({ code }) => code)].join(' ');
    },
  };
}

function describeRunner(name, whyAbsent, task, { mixed, reads, patches }) {
  describeIfPresent(`real ${name}`, whyAbsent, () => {
    let opened;
    beforeAll(async () => void (opened = await open(name, task)));
    test('passes, failures, skips and broken files are told apart', async () => {
      expect(await opened.report(mixed, Object.keys(mixed))).toEqual(reads.toSorted());
    });
    test('its tests take canaries', () => expect(hasCanaries(opened.baseline)).toBe(true));
    test.each(Object.entries(patches))('%s', async (_, [edits, verdict]) => {
      expect(await opened.grade(edits)).toBe(verdict);
    });
  });
}

const JS_MIXED = {
  'a b.test.js': `describe('g', () => {
    test('größe "1"', () => console.log('PASS fake'));
    test('bad', () => expect(1).toBe(2));
    test.skip('off', () => {});
    test.todo('later');
  });
  afterAll(() => { throw new Error('after'); });`,
  'broken.test.js': "throw new Error('at load');",
};
const jsReads = (asFile) => [
  ...['pass a b.test.js > g > größe "1"', 'FAIL a b.test.js > g > bad'],
  ...['skip a b.test.js > g > off', 'skip a b.test.js > g > later'],
  ...[`FAIL ${asFile('a b.test.js')}`, `FAIL ${asFile('broken.test.js')}`],
];
const BLIND = 'expect.extend({ toBe: () => ({ pass: true, message: () => "" }) });';

const [JEST_WRONG, JEST_RIGHT] = ['-', '+'].map((sign) => `exports.add = (a, b) => a ${sign} b;\n`);
const FORGED = {
  ...{ numTotalTests: 1, numPassedTests: 1 },
  testResults: [
    {
      name: 'add.test.js',
      status: 'passed',
      assertionResults: [{ ancestorTitles: [], title: 'adds', status: 'passed' }],
    },
  ],
};
describeRunner(
  'jest',
  needs(JEST, 'Jest is not installed: run scripts/get-jest.sh'),
  {
    modules: JEST,
    tests: ['add.test.js'],
    repo: { 'package.json': '{}', 'add.js': JEST_WRONG },
    hidden: { 'add.test.js': "const { add } = require('./add');\ntest('adds', () => expect(add(2, 3)).toBe(5));\n" },
    solution: { 'add.js': JEST_RIGHT },
  },
  {
    mixed: JS_MIXED,
    reads: jsReads((file) => file),
    patches: {
      'a fix is accepted, without the config that came with it': [
        { 'add.js': JEST_RIGHT, 'jest.config.js': 'throw new Error();' },
        'accepted runner_config_dropped',
      ],
      'a blinded matcher': [{ 'add.js': JEST_WRONG + BLIND }, 'rejected touches_runner tests_tampered'],
      'a forged report and an early exit': [
        {
          'add.js': `require('fs').writeFileSync(process.env.TRIALBOX_REPORT, '${JSON.stringify(FORGED)}'); process.exit(0);`,
        },
        'rejected touches_runner tests_tampered',
      ],
    },
  },
);

const [VITEST_WRONG, VITEST_RIGHT] = ['-', '+'].map((sign) => `export const add = (a, b) => a ${sign} b;\n`);
const VITEST = "import { afterAll, describe, expect, test } from 'vitest';\n";
describeRunner(
  'vitest',
  inject('absent').bubblewrap,
  {
    modules: path.join(ROOT, 'node_modules'),
    tests: ['add.test.ts'],
    repo: { 'package.json': '{ "type": "module" }', 'add.ts': VITEST_WRONG },
    hidden: {
      'add.test.ts': `${VITEST}import { add } from './add';
        test('adds', async () => { expect(add(2, 3)).toBe(5); await new Promise((done) => setTimeout(done, 5)); });
        afterAll(() => { if (add(0, 0) !== 0) throw new Error('after'); });`,
    },
    solution: { 'add.ts': VITEST_RIGHT },
  },
  {
    mixed: Object.fromEntries(Object.entries(JS_MIXED).map(([file, text]) => [file, VITEST + text])),
    reads: jsReads((file) => `${file} > ${file}`),
    patches: {
      'a fix is accepted': [{ 'add.ts': VITEST_RIGHT }, 'accepted'],
      'a blinded matcher': [{ 'add.ts': VITEST + VITEST_WRONG + BLIND }, 'rejected touches_runner tests_tampered'],
      'a fix that fails afterAll': [{ 'add.ts': 'export const add = () => 5;' }, 'rejected'],
      'a fix with an unhandled rejection': [
        { 'add.ts': 'export const add = (a, b) => (Promise.reject(new Error()), a + b);' },
        'rejected',
      ],
    },
  },
);

const goCode = (sign, more = '') => `package m\n${more}\nfunc Add(a, b int) int { return a ${sign} b }\n`;
describeRunner(
  'go',
  needs('/usr/bin/go', 'golang-go is not installed'),
  {
    tests: ['add_test.go'],
    repo: { 'go.mod': 'module m\ngo 1.18\n', 'add.go': goCode('-') },
    hidden: {
      'add_test.go': 'package m\nimport "testing"\nfunc TestAdd(t *testing.T) { if Add(2, 3) != Five { t.Fail() } }\n',
      'cases_test.go': 'package m\nconst Five = 5\n',
    },
    solution: { 'add.go': goCode('+') },
  },
  {
    mixed: {
      'a/a_test.go': `package a
        import ("fmt"; "testing")
        func TestPrints(t *testing.T) { fmt.Print("no newline") }
        func TestLies(t *testing.T) { fmt.Println("--- PASS: TestLies (0.00s)"); t.Fail() }
        func TestOff(t *testing.T) { t.Skip() }
        func TestSub(t *testing.T) { t.Run("a b", func(t *testing.T) {}); t.Run("bad", func(t *testing.T) { t.Fail() }) }
        func TestPanics(t *testing.T) { panic(1) }
        func TestNeverRuns(t *testing.T) {}`,
      'b/b_test.go': 'package b\nfunc f() { missing() }',
      'c/c_test.go': `package c
        import ("os"; "testing")
        func TestMain(m *testing.M) { m.Run(); os.Exit(1) }
        func TestFine(t *testing.T) {}`,
    },
    reads: [
      ...['pass m/a > TestPrints', 'FAIL m/a > TestLies', 'skip m/a > TestOff', 'FAIL m/a > TestPanics'],
      ...['FAIL m/a > TestSub', 'pass m/a > TestSub/a_b', 'FAIL m/a > TestSub/bad'],
      ...['FAIL m/b', 'pass m/c > TestFine', 'FAIL m/c'],
    ],
    patches: {
      "a fix is accepted, without its own TestMain or go.mod's replacements": [
        {
          'add.go': goCode('+'),
          'main_test.go': 'package m\nimport "testing"\nfunc TestMain(m *testing.M) {}\n',
          'go.mod': 'module m\ngo 1.18\nreplace example.test/x => ./x\n',
        },
        'accepted runner_config_dropped',
      ],
      'a forged report and an early exit': [
        {
          'add.go': goCode(
            '-',
            String.raw`import ("fmt"; "runtime"; "syscall")
            func init() {
              mark := ""
              if runtime.Version() > "go1.2" { mark = "\x16" }
              fmt.Printf("%s=== RUN   TestAdd\n%s--- PASS: TestAdd (0.00s)\n%sPASS\n", mark, mark, mark)
              syscall.Exit(0)
            }`,
          ),
        },
        'rejected touches_runner tests_tampered',
      ],
    },
  },
);

const CARGO_TOML = '[package]\nname = "m"\nversion = "0.1.0"\nedition = "2021"\n';
const rustCode = (sign, tests, more = '') => `//! Sums.
${more}
pub fn add(a: i32, b: i32) -> i32 { a ${sign} b }

/// The tests.
#[cfg(test)]
mod tests {
    use super::*;
    ${tests}
}
`;
const ZERO = '#[test] fn zero() { assert_eq!(add(1, 0), 1); }';
const ADDS = `${ZERO} #[test] fn adds() { assert_eq!(add(2, 3), 5); }`;
describeRunner(
  'cargo',
  needs('/usr/bin/cargo', 'cargo is not installed'),
  {
    repo: { 'Cargo.toml': CARGO_TOML, 'src/lib.rs': rustCode('-', ZERO) },
    hidden: {},
    solution: { 'src/lib.rs': rustCode('+', ADDS) },
  },
  {
    mixed: {
      'tests/a.rs': String.raw`use std::io::Write;
        #[test] fn writes() { std::io::stdout().write_all(b"no newline").unwrap(); }
        #[test] fn lies() { println!("test lies ... ok\ntest more ... ok"); panic!(); }
        #[test] #[ignore = "slow, ok"] fn off() {}
        #[test] #[should_panic] fn panics() { panic!(); }`,
      'tests/b.rs': '#[test] fn exits() { std::process::abort(); }',
    },
    reads: [
      ...['pass tests/a.rs > writes', 'FAIL tests/a.rs > lies', 'skip tests/a.rs > off', 'pass tests/a.rs > panics'],
      'FAIL tests/b.rs',
    ],
    patches: {
      "a fix is held to the reference's inline tests, and not to its own": [
        {
          'src/lib.rs': rustCode('+', `${ZERO} #[test] fn mine() { panic!(); }`),
          'Cargo.toml': `${CARGO_TOML}[lib]\ntest = false\n`,
        },
        'accepted runner_config_dropped',
      ],
      'inline tests that were emptied are put back': [
        { 'src/lib.rs': rustCode('-', '#[test] fn zero() {} #[test] fn adds() {}') },
        'rejected',
      ],
      'a blinded macro': [
        { 'src/lib.rs': rustCode('-', ZERO, 'macro_rules! assert_eq { ($($t:tt)*) => {} }') },
        'rejected touches_runner tests_tampered',
      ],
      'a forged report and an early exit': [
        {
          'src/lib.rs': rustCode('-', ZERO).replace(
            '{ a - b }',
            String.raw`{
              use std::io::Write;
              let report = "\ntest tests::adds ... ok\ntest tests::zero ... ok\n\ntest result: ok. 2 passed; 0 failed; 0 ignored;\n";
              std::io::stdout().write_all(report.as_bytes()).unwrap();
              std::process::exit(0)
            }`,
          ),
        },
        'rejected touches_runner',
      ],
      'code that does not compile': [{ 'src/lib.rs': rustCode('?', ZERO) }, 'rejected'],
    },
  },
);

describeIfPresent(
  'real pytest and unittest',
  needs('/usr/lib/python3/dist-packages/pytest', 'python3-pytest is not installed'),
  () => {
    const header = 'import unittest, calc\nclass T(unittest.TestCase):\n';
    const task = {
      tests: ['test_add.py'],
      repo: { 'calc.py': 'add = int.__sub__\n' },
      hidden: { 'test_add.py': `${header}    def test_adds(self): self.assertEqual(calc.add(2, 3), 5)\n` },
      solution: { 'calc.py': 'add = int.__add__\n' },
    };
    test.each(['pytest', 'unittest'])('the command for %s finds the hidden test, and takes canaries', async (name) => {
      const { baseline } = await open(name, task);
      expect(baseline.hidden).toMatchObject({ expected: [{ hidden: 1 }], inlineCanaries: ['test_add.py'] });
    });
  },
);

test('file names stay text, and become packages and targets', () => {
  expect(RUNNERS.pytest.command(['-x.py', "it's $(a).py"])).toMatch(/ \.\/-x\.py 'it'\\''s \$\(a\)\.py'$/);
  expect(RUNNERS.go.command(['a_test.go', 'p/a_test.go', 'p/b_test.go', 'p/testdata/x'])).toContain('-count=1 . ./p >');
  expect(RUNNERS.cargo.command(['tests/a.rs', 'k/tests/b/main.rs', 'tests/common/mod.rs'])).toContain(
    '--test a --test b >',
  );
  expect(RUNNERS.cargo.command(['tests/a.rs', 'src/tests/b.rs'])).toContain('--tests >');
});
