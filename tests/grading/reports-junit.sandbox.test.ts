import { spawnSync } from 'node:child_process';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { REPORT_PARSERS, WHOLE_SUITE } from '../../src/ecosystems/reports/formats.js';
import { PARENT_TESTS, parseJunit } from '../../src/ecosystems/reports/junit.js';
import { tempDir, writeFiles } from '../support/files.js';

const MIXED = `const { describe, it, test, before } = require('node:test');
test('plain', () => console.log('<testcase name="printed"/>'));
test('has "quotes", <tags> & [brackets] \\'too\\'', () => {});
test('two  spaces', () => {});
test('two spaces', () => { throw new Error('a <b> "c" & </failure> \\x1b[31m\\nd'); });
test('größe #1 \\\\ &amp;', () => {});
test('skipped', { skip: 'not "now"' }, () => {});
test('todo', { todo: true }, () => {});
test('diagnostic', (t) => t.diagnostic('a --> b <testcase name="noted"/>'));
describe('outer', () => {
  it('outer', () => {});
  describe('inner', () => { it('same', () => {}); it('same', () => { throw new Error(); }); });
});
describe('empty', () => {});
describe('broken hook', () => { before(() => { throw new Error('x'); }); it('never runs', () => {}); });
test('parent fails', async (t) => { await t.test('child', () => {}); throw new Error('after the child'); });
test('parent passes', async (t) => { await t.test('child', () => {}); });
`;

/** As pytest 9 wrote it. */
const PYTEST = `<?xml version="1.0" encoding="utf-8"?><testsuites name="pytest tests"><testsuite name="pytest" errors="1" failures="1" skipped="2" tests="9" time="0.059" timestamp="2026-12-25T09:53:28.724157+00:00"><testcase classname="test_py" name="test_ids[a b]" time="0.001" /><testcase classname="test_py" name="test_ids[a  b]" time="0.001"><failure message="AssertionError: assert 'a  b' != 'a  b'">v = 'a  b'

    @pytest.mark.parametrize('v', ['a b', 'a  b', '"q" &lt;&amp;&gt;', '[x]', 'ö'])
&gt;   def test_ids(v): assert v != 'a  b'
                     ^^^^^^^^^^^^^^^^^^
E   AssertionError: assert 'a  b' != 'a  b'

test_py.py:3: AssertionError</failure></testcase><testcase classname="test_py" name="test_ids[&quot;q&quot; &lt;&amp;&gt;]" time="0.000" /><testcase classname="test_py" name="test_ids[[x]]" time="0.000" /><testcase classname="test_py" name="test_ids[\\xf6]" time="0.000" /><testcase classname="test_py" name="test_skip" time="0.000"><skipped type="pytest.skip" message="unconditional skip">/workspace/test_py.py:4: unconditional skip</skipped></testcase><testcase classname="test_py" name="test_xfail" time="0.000"><skipped type="pytest.xfail" message="" /></testcase><testcase classname="test_py" name="test_teardown" time="0.000"><error message="failed on teardown with &quot;RuntimeError&quot;">@pytest.fixture
    def leaky():
        yield
&gt;       raise RuntimeError
E       RuntimeError

test_py.py:11: RuntimeError</error></testcase><testcase classname="test_py.TestK" name="test_prints" time="0.000" /></testsuite></testsuites>`;

function run(source) {
  const cwd = writeFiles(tempDir(), { 'a.test.js': source });
  return spawnSync(process.execPath, ['--test', '--test-reporter=junit', 'a.test.js'], { cwd }).stdout.toString();
}
const word = ({ passed, skipped }) => (passed ? 'pass' : skipped ? 'skip' : 'fail');
const verdicts = (report) => parseJunit(report).map((test) => [test.name, word(test)]);
const HEADER = "const { test } = require('node:test');\n";

describe('node:test', () => {
  it('is read rightly, with each name whole', () => {
    expect(verdicts(run(MIXED))).toEqual([
      ['plain', 'pass'],
      [`has "quotes", <tags> & [brackets] 'too'`, 'pass'],
      ['two  spaces', 'pass'],
      ['two spaces', 'fail'],
      ['größe #1 \\ &amp;', 'pass'],
      ['skipped', 'skip'],
      ['todo', 'skip'],
      ['diagnostic', 'pass'],
      ['outer > outer', 'pass'],
      ['outer > inner > same', 'pass'],
      ['outer > inner > same', 'fail'],
      ['empty', 'pass'],
      ['broken hook > never runs', 'fail'],
      ['parent fails > child', 'pass'],
      ['parent passes > child', 'pass'],
      [PARENT_TESTS, 'fail'],
    ]);
  });

  it.each([
    ['', 'pass'],
    ['throw new Error()', 'fail'],
  ])('sees how a test ends after its subtests have passed: %j', (ending, verdict) => {
    const source = `test('a', async (t) => { await t.test('b', () => {}); ${ending} });\ntest('c', () => { throw 1; });`;
    expect(verdicts(run(HEADER + source))).toEqual([
      ['a > b', 'pass'],
      ['c', 'fail'],
      [PARENT_TESTS, verdict],
    ]);
  });

  it('passes no test of a file that prints pass lines and exits', () => {
    const source = `console.log('<testcase name="adds"/>\\nok 1 - adds'); process.exit(0); test('adds', () => {});`;
    expect(verdicts(run(HEADER + source))).toEqual([[expect.stringMatching(/a\.test\.js$/), 'pass']]);
  });

  it('takes a todo test that fails for no failure', () => {
    expect(verdicts(run(`${HEADER}test('a', { todo: true }, () => { throw 1; });`))).toEqual([['a', 'skip']]);
  });

  it('reads Node 24, whose class repeats the suites', () => {
    const report = `<testsuites><testsuite name="a"><testsuite name="b"><testcase name="c" classname="a.b"/></testsuite></testsuite></testsuites>`;
    expect(verdicts(report)).toEqual([['a > b > c', 'pass']]);
  });
});

it('reads pytest', () => {
  expect(verdicts(PYTEST)).toEqual([
    ['pytest > test_py > test_ids[a b]', 'pass'],
    ['pytest > test_py > test_ids[a  b]', 'fail'],
    ['pytest > test_py > test_ids["q" <&>]', 'pass'],
    ['pytest > test_py > test_ids[[x]]', 'pass'],
    ['pytest > test_py > test_ids[\\xf6]', 'pass'],
    ['pytest > test_py > test_skip', 'skip'],
    ['pytest > test_py > test_xfail', 'skip'],
    ['pytest > test_py > test_teardown', 'fail'],
    ['pytest > test_py.TestK > test_prints', 'pass'],
  ]);
});

describe('junit', () => {
  it('finds no test in captured output, and none in an empty report', () => {
    const output = '<system-out><![CDATA[</system-out><testcase name="printed"/>]]></system-out>';
    expect(parseJunit(`\ufeff<testsuite>${output}</testsuite>`)).toEqual([]);
    expect(parseJunit('<?xml version="1.0"?>\n<testsuites/>')).toEqual([]);
  });

  it.each([
    ['no report', null],
    ['text', 'ok 1 - adds'],
    ['half of nested suites', '<testsuite><testsuite><testcase name="a"/></testsuite>'],
    ['a test that is never closed', '<testsuites><testcase name="a"></testsuites>'],
    ['entities of its own', '<!DOCTYPE a [<!ENTITY b "c">]><testsuites/>'],
    ['deep nesting', '<testsuite>'.repeat(5000) + '</testsuite>'.repeat(5000)],
    ['a flood of tests', `<testsuite>${'<testcase/>'.repeat(300_000)}</testsuite>`],
    ['names that multiply', `<testsuite name="${'a'.repeat(10_000)}">${'<testcase/>'.repeat(5000)}</testsuite>`],
  ])('refuses %s', (_, report) => expect(parseJunit(report)).toBeNull());

  const tests = fc.array(
    fc.record({ name: fc.string({ unit: 'grapheme' }), end: fc.constantFrom('pass', 'fail', 'skip') }),
  );
  const escape = (text) => text.replace(/[&<"\n]/g, (character) => `&#${character.charCodeAt(0)};`);
  const child = { pass: '', fail: '<failure message="a > b">x</failure>', skip: '<skipped/>' };
  const render = (list) =>
    `<testsuites>${list.map(({ name, end }) => `<testcase name="${escape(name)}">${child[end]}</testcase>`).join('')}</testsuites>`;

  it('reads back any names and results', () => {
    const readsBack = (list) => {
      expect(verdicts(render(list))).toEqual(list.map(({ name, end }) => [name, end]));
    };
    fc.assert(fc.property(tests, readsBack), { seed: 1 });
  });

  it('gives nothing wherever a report is cut', () => {
    const isRefused = (list, at) => parseJunit(render(list).slice(0, at % render(list).length)) === null;
    expect(fc.check(fc.property(tests, fc.nat(), isRefused), { seed: 2 }).counterexample).toBeNull();
  });
});

describe('formats that count as one test', () => {
  const one = (passed) => [{ name: WHOLE_SUITE, passed, skipped: false }];
  it.each([
    ['exit-code', null, 0, one(true)],
    ['exit-code', 'ok', 1, one(false)],
    ['exit-code', null, null, one(false)],
    ['reward', '1\n', 0, one(true)],
    ['reward', '{"reward": 0.99}', 0, one(false)],
    ['reward', 'passed', 0, null],
    ['reward', null, 0, null],
  ])('%s: %j with exit code %j', (format, report, exitCode, results) => {
    expect(REPORT_PARSERS[format](report, exitCode)).toEqual(results);
  });
});
