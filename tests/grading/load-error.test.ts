import { expect, test } from 'vitest';
import { quietRunner } from '../../src/ecosystems/javascript/load-errors.js';
import { loadErrorOf } from '../../src/grading/load-error.js';

const counts = { hidden: { failedNames: ['adds'] }, regression: { failedNames: [] } };
const errorIn = (log, run = {}) =>
  loadErrorOf({ counts, run: { failure: null, results: [], log: Buffer.from(log), report: null, ...run } });
const RUST = 'error[E0308]: mismatched types\n --> src/lib.rs:1:1';

test('it is given only if a test that counts was never run', () => {
  expect(errorIn(`Compiling\n\x1b[1m${RUST}\n\nmore`)).toBe(RUST);
  expect(
    errorIn(RUST, {
      results: [
        { name: 'adds', passed: false },
        { name: 'other', passed: true },
      ],
    }),
  ).toBeUndefined();
  expect(errorIn(RUST, { failure: 'timeout' })).toBeUndefined();
});

test('a build or a runner that is not known gives its last lines, and no part of a long one', () => {
  const log = `${'noise\n'.repeat(100)}${'x'.repeat(2000)}\na.c:1: no such type\n`;
  expect(errorIn(log, { failure: 'build_failed' })).toBe(`${'noise\n'.repeat(23)}[a long line]\na.c:1: no such type`);
  expect(errorIn(log)).toBeUndefined();
});

test('from Go 1.24, the error is in the report', () => {
  const report = ['# m [m.test]\n', './add.go:2:13: undefined: x\n']
    .map((Output) => JSON.stringify({ ImportPath: 'm [m.test]', Action: 'build-output', Output }))
    .join('\n');
  expect(errorIn('', { report })).toBe('# m [m.test]\n./add.go:2:13: undefined: x');
});

test('output that is made to be slow to search is got through', () => {
  const starts = [
    '\n',
    'a:1\n',
    'Error\n',
    'E ',
    ' ',
    '● Test suite failed to run\n',
    '<testcase classname="a" name="a"',
    '{"',
  ];
  for (const text of starts.map((start) => `E${start.repeat(500_000 / start.length)}x`))
    expect(errorIn(text, { failure: 'no_report', report: text }).length).toBeLessThan(30_000);
});

const JUNIT = '--test-reporter=junit --test-reporter-destination="$TRIALBOX_REPORT"';
test.each([
  [`node --test ${JUNIT} a.js`, 1],
  [`(cd a; node --test ${JUNIT}); (cd b; node --test ${JUNIT})`, 2],
  ['node --test --test-reporter junit --test-reporter-destination ${TRIALBOX_REPORT}', 1],
  ['node --test --test-reporter=junit >"$TRIALBOX_REPORT" 2>&1', 0],
  [`node --test --test-reporter=dot ${JUNIT} --test-reporter-destination=stdout`, 0],
  [`node --test ${JUNIT} --test-reporter=spec --test-reporter-destination=stdout`, 0],
])('%s gets %i more reporters', (command, count) => {
  const added = '--test-reporter=spec --test-reporter-destination=stderr ';
  const pieces = quietRunner.amend(command).split(added);
  expect([pieces.length - 1, pieces.join('')]).toEqual([count, command]);
});
