// Damaged reports of Jest, Go and Cargo. runners.test.ts reads whole ones from the real runners.
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { REPORT_PARSERS } from '../../src/ecosystems/reports/formats.js';

const count = (tests, passed) => tests.filter((one) => one.passed === passed).length;
const WRITERS = {
  jest: (tests) =>
    JSON.stringify({
      numTotalTests: tests.length,
      numPassedTests: count(tests, true),
      testResults: [
        {
          name: '/workspace/x',
          status: count(tests, false) ? 'failed' : 'passed',
          assertionResults: tests.map(({ name, passed }) => ({
            ancestorTitles: [],
            title: name,
            status: passed ? 'passed' : 'failed',
          })),
        },
      ],
    }),
  go: (tests) =>
    [
      ...tests.flatMap(({ name: Test, passed }) => [
        { Action: 'run', Test },
        { Action: passed ? 'pass' : 'fail', Test },
      ]),
      { Action: count(tests, false) ? 'fail' : 'pass' },
    ]
      .map((event) => JSON.stringify({ ...event, Package: 'x' }))
      .join('\n'),
  cargo: (tests) =>
    [
      `     Running x (target/debug/deps/x-0123456789abcdef)\n\nrunning ${tests.length} tests`,
      ...tests.map(({ name, passed }) => `test ${name} ... ${passed ? 'ok' : 'FAILED'}`),
      ...(count(tests, false)
        ? ['\nfailures:', ...tests.filter((one) => !one.passed).map(({ name }) => `    ${name}`)]
        : []),
      `\ntest result: ${count(tests, false) ? 'FAILED' : 'ok'}. ${count(tests, true)} passed; ${count(tests, false)} failed; 0 ignored;`,
    ].join('\n'),
};
const suites = fc.uniqueArray(fc.record({ name: fc.stringMatching(/^T[\w:é"]{0,8}$/), passed: fc.boolean() }), {
  minLength: 1,
  selector: ({ name }) => name,
});

describe.each(Object.entries(WRITERS))('%s', (format, write) => {
  const read = (text) => REPORT_PARSERS[format](text, 0);

  test('a whole report gives its results, with CRLF too', () => {
    const property = fc.property(suites, fc.constantFrom('\n', '\r\n'), (tests, newline) => {
      const wanted = tests.map(({ name, passed }) => ({ name: `x > ${name}`, passed, skipped: false }));
      expect(read(write(tests).replaceAll('\n', newline))).toEqual(wanted);
    });
    fc.assert(property, { seed: 1 });
  });

  test('a report that is cut short passes nothing', () => {
    const property = fc.property(suites, fc.nat(), (tests, at) => {
      const text = write(tests);
      expect(count(REPORT_PARSERS[format](text.slice(0, at % text.length), null) ?? [], true)).toBe(0);
    });
    fc.assert(property, { seed: 1 });
  });

  test.each([null, '', 'ok', '[]', '{"a":1}'])('%j is no report', (text) => expect(read(text)).toBeNull());
});

test("Cargo's cases may have spaces in their names, as a harness gives them that reads them from a file", () => {
  const tests = [
    { name: 'data: URL "a, b"', passed: true },
    { name: 'test 2 of 3', passed: false },
    { name: 'plain', passed: true },
  ];
  const report = WRITERS.cargo(tests).replace('... ok', '... \nanother thread panicked\nok');
  expect(REPORT_PARSERS.cargo(report, 101)).toEqual(
    tests.map(({ name, passed }) => ({ name: `x > ${name}`, passed, skipped: false })),
  );
});

test.each([
  ['.5\n', false],
  ['1.', true],
  ['{"a": 1, "b": 0}', false],
  ['{"a": 1}', true],
  ['{"reward": 1, "speed": 0.2}', true],
  ['{}', undefined],
  ['.', undefined],
])('the reward %j passes: %s', (text, passed) => expect(REPORT_PARSERS.reward(text, 0)?.[0].passed).toBe(passed));
