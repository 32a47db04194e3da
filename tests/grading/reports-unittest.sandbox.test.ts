import { spawnSync } from 'node:child_process';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { parseUnittest } from '../../src/ecosystems/python/unittest-report.js';
import { tempDir, writeFiles } from '../support/files.js';

const MIXED = `import doctest, logging, sys, unittest, warnings


def double(n):
    """
    >>> double(2)
    4
    """
    return n * 2


def load_tests(loader, tests, pattern):
    tests.addTests(doctest.DocTestSuite(sys.modules[__name__]))
    return tests


class Broken(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        raise RuntimeError('no database')

    def test_never_runs(self):
        pass


class Cases(unittest.TestCase):
    def test_a_plain(self):
        pass

    def test_b_docstring(self):
        """Reads "rows" (all of them) ... slowly."""

    def test_c_fails(self):
        """Has a docstring too."""
        self.assertEqual('a\\nok\\n', 'b')

    def test_d_errors(self):
        raise KeyError('x')

    @unittest.skip('not "today"')
    def test_e_skipped(self):
        pass

    @unittest.expectedFailure
    def test_f_expected_failure(self):
        self.fail()

    @unittest.expectedFailure
    def test_g_unexpected_success(self):
        pass

    def test_h_subtests_fail(self):
        for n in range(3):
            with self.subTest('a [case]', n=n):
                self.assertEqual(n, 1)

    def test_i_after_subtests(self):
        for n in range(2):
            with self.subTest(n=n):
                pass

    def test_j_subtest_skipped(self):
        for n in range(3):
            with self.subTest(n=n):
                if n:
                    self.skipTest('odd')

    def test_k_größe(self):
        pass


class Noisy(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        sys.stderr.write('connecting')

    def test_a_warns(self):
        warnings.warn('old', DeprecationWarning)

    def test_b_logs(self):
        logging.warning('loading (rows.csv) ... done')
        print('test_data (rows.csv) loaded', file=sys.stderr)

    def test_c_prints_skipped(self):
        print("skipped 'row 3'", file=sys.stderr)

    def test_d_skips_after_output(self):
        sys.stderr.write('working')
        self.skipTest('late')

    def test_e_prints_ok_and_fails(self):
        print('ok', file=sys.stderr)
        self.fail()

    def test_f_prints_to_stdout(self):
        print('hello')
        print('-' * 70)
        print('no newline', end='')


class Padded(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        sys.stderr.write('  indented ')

    def test_passes(self):
        pass


class SkippedWithoutServer(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        raise unittest.SkipTest('no server')

    def test_never_runs(self):
        pass


@unittest.skip('whole class')
class SkippedWhole(unittest.TestCase):
    def test_one(self):
        pass


class TornDown(unittest.TestCase):
    @classmethod
    def tearDownClass(cls):
        raise RuntimeError('still open')

    def test_passes(self):
        pass
`;

function run(files, redirect = '2>&1 >/dev/null') {
  const cwd = writeFiles(tempDir(), { 'suite/__init__.py': '', ...files });
  return spawnSync('sh', ['-c', `python3 -m unittest discover -v -s suite -t . ${redirect}`], {
    cwd,
  }).stdout.toString();
}
const oneClass = (body) => ({ 'suite/test_a.py': `import sys, unittest\nclass A(unittest.TestCase):\n${body}` });
const word = ({ passed, skipped }) => (passed ? 'pass' : skipped ? 'skip' : 'fail');
const verdicts = (report) =>
  Object.fromEntries(parseUnittest(report).map((test) => [test.name.replace(/^suite\.\w+\./, ''), word(test)]));
const [THIN, THICK] = ['-'.repeat(70), '='.repeat(70)];
const totals = (ran, verdict = 'OK') => `\n${THIN}\nRan ${ran} tests in 0.001s\n\n${verdict}\n`;

describe('the real runner', () => {
  const files = {
    'suite/test_mixed.py': MIXED,
    'suite/test_unloadable.py': 'import not_installed\n',
    'suite/test_no_gpu.py': 'import unittest\nraise unittest.SkipTest("no gpu")\n',
  };

  it.each(['2>&1 >/dev/null', '2>&1'])('is read rightly whatever tests print (%s)', (redirect) => {
    expect(verdicts(run(files, redirect))).toEqual({
      'Broken.setUpClass': 'fail',
      'Cases.test_a_plain': 'pass',
      'Cases.test_b_docstring': 'pass',
      'Cases.test_c_fails': 'fail',
      'Cases.test_d_errors': 'fail',
      'Cases.test_e_skipped': 'skip',
      'Cases.test_f_expected_failure': 'skip',
      'Cases.test_g_unexpected_success': 'fail',
      'Cases.test_h_subtests_fail': 'fail',
      'Cases.test_i_after_subtests': 'pass',
      'Cases.test_j_subtest_skipped': 'skip',
      'Cases.test_k_größe': 'pass',
      'Noisy.test_a_warns': 'pass',
      'Noisy.test_b_logs': 'pass',
      'Noisy.test_c_prints_skipped': 'pass',
      'Noisy.test_d_skips_after_output': 'skip',
      'Noisy.test_e_prints_ok_and_fails': 'fail',
      'Noisy.test_f_prints_to_stdout': 'pass',
      'Padded.test_passes': 'pass',
      'SkippedWhole.test_one': 'skip',
      'TornDown.test_passes': 'fail',
      double: 'pass',
      'unittest.loader.ModuleSkipped.suite.test_no_gpu': 'skip',
      'unittest.loader._FailedTest.suite.test_unloadable': 'fail',
    });
  });

  it('keeps generated names whole and distinct', () => {
    const body = `    pass
for name, good in [('test_x a [1]', True), ('test_x a [2]', False), ('test_x "b" (c)', False)]:
    setattr(A, name, lambda self, good=good: self.assertTrue(good))\n`;
    expect(verdicts(run(oneClass(body)))).toEqual({
      'A.test_x a [1]': 'pass',
      'A.test_x a [2]': 'fail',
      'A.test_x "b" (c)': 'fail',
    });
  });

  it('refuses a report with a printed pass line', () => {
    const body = `    def test_a(self):\n        print('\\ntest_b (suite.test_a.A.test_b) ... ok', file=sys.stderr)\n`;
    expect(parseUnittest(run(oneClass(body)))).toBeNull();
  });

  it('does not pass a test that prints "ok" and then skips itself', () => {
    const body = `    def test_a(self):\n        print('\\nok', file=sys.stderr)\n        self.skipTest('no')\n`;
    expect(verdicts(run(oneClass(body)))).toEqual({ 'A.test_a': 'skip' });
  });

  it('gives no test when none ran, and no result when the process exits early', () => {
    expect(parseUnittest(run({}))).toEqual([]);
    expect(parseUnittest(run(oneClass(`    def test_a(self):\n        __import__('os')._exit(0)\n`)))).toBeNull();
  });
});

describe('other releases', () => {
  it('reads Python 3.8, where failed subtests end no line and an unexpected success is not listed', () => {
    const report = `test_a (m.C) ... test_b (m.C)\nA docstring. ... ok\nnoisetest_c (m.C) ... unexpected success
pkg.test_gone (unittest.loader._FailedTest) ... ERROR\n
${THICK}\nERROR: pkg.test_gone (unittest.loader._FailedTest)\n${THIN}\nImportError\n
${THICK}\nFAIL: test_a (m.C) [case] (n=0)\n${THIN}\nAssertionError
${totals(4, 'FAILED (failures=1, errors=1, unexpected successes=1)')}`;
    expect(verdicts(report)).toEqual({
      'm.C.test_a': 'fail',
      'm.C.test_b': 'pass',
      'm.C.test_c': 'fail',
      'unittest.loader._FailedTest.pkg.test_gone': 'fail',
    });
  });

  it('reads Python 3.12.1, which does not count skipped tests', () => {
    const report = `test_a (m.C.test_a) ... ok\ntest_b (m.C.test_b) ... skipped 'x'\n`;
    expect(verdicts(report + totals(1, 'OK (skipped=1)'))).toEqual({ 'm.C.test_a': 'pass', 'm.C.test_b': 'skip' });
    expect(parseUnittest(`test_c (m.C.test_c) ... ok\n${report}${totals(1, 'OK (skipped=1)')}`)).toBeNull();
  });

  it('reads colours and CRLF', () => {
    const report = `test_a (m.C.test_a) ... \x1b[32mok\x1b[0m\n${totals(1, '\x1b[32mOK\x1b[0m')}`;
    expect(verdicts(report.replaceAll('\n', '\r\n'))).toEqual({ 'm.C.test_a': 'pass' });
  });
});

describe('reports that do not add up', () => {
  const passing = 'test_a (m.C.test_a) ... ok\n';
  it.each([
    ['none', null],
    ['no totals', passing],
    ['two totals', passing + totals(1) + totals(1)],
    ['no -v', `..${totals(2)}`],
    ['a failure that is not listed', passing + totals(1, 'FAILED (failures=1)')],
    ['a failure of no known test', `${passing}${THICK}\nFAIL: test_b (m.C.test_b)${totals(1, 'FAILED (failures=1)')}`],
    ['a skip that is not shown', passing + totals(1, 'OK (skipped=1)')],
    ['an expected failure that is not shown', passing + totals(1, 'OK (expected failures=1)')],
    ['a flood of tests', 'a (a.b.a) ... '.repeat(200_000) + totals(200_000)],
  ])('refuses %s', (_, report) => expect(parseUnittest(report)).toBeNull());
});

describe('any honest report', () => {
  const noise = fc.constantFrom('', 'partial', 'ok\n', 'FAIL\n', 'load (a.csv) ... done\n', "skipped 'row'\n", '  ');
  const tests = fc.array(fc.record({ end: fc.constantFrom('pass', 'fail', 'skip'), noise, doc: fc.boolean() }));
  function render(list) {
    const label = (at) => `test_${at} (m.C.test_${at})`;
    const status = { pass: 'ok', fail: 'FAIL', skip: "skipped 'why'" };
    const count = (end) => list.filter((test) => test.end === end).length;
    const counts = `(failures=${count('fail')}, skipped=${count('skip')})`;
    return [
      ...list.map((test, at) => `${label(at)}${test.doc ? '\nDoc (x).' : ''} ... ${test.noise}${status[test.end]}\n`),
      ...list.map(({ end }, at) => (end === 'fail' ? `\n${THICK}\nFAIL: ${label(at)}\n${THIN}\nError\n` : '')),
      totals(list.length, `${count('fail') > 0 ? 'FAILED' : 'OK'} ${counts}`),
    ].join('');
  }

  it('reads back as it was written', () => {
    const readsBack = (list) => {
      expect(parseUnittest(render(list)).map(word)).toEqual(list.map(({ end }) => end));
    };
    fc.assert(fc.property(tests, readsBack), { seed: 1, numRuns: 300 });
  });

  it('gives nothing when it is cut before its verdict', () => {
    const property = fc.property(tests, fc.nat(), (list, at) => {
      const report = render(list);
      expect(parseUnittest(report.slice(0, at % (report.lastIndexOf('\n\n') + 3)))).toBeNull();
    });
    fc.assert(property, { seed: 2 });
  });
});
