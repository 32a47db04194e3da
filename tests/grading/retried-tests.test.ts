import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseJunit } from '../../src/ecosystems/reports/junit.js';

const ENDS = { pass: '', fail: '<failure/>', error: '<error/>', skip: '<skipped/>' };
const testcase = (name, end = 'pass') => `<testcase classname="m" name="${name}">${ENDS[end]}</testcase>`;
const suite = (cases, attributes = 'name="pytest"') => `<testsuite ${attributes}>${cases.join('')}</testsuite>`;
const read = (xml, options?) =>
  parseJunit(xml, null, options).map(
    ({ name, passed, skipped }) => `${name.at(-1)} ${passed ? 'pass' : skipped ? 'skip' : 'fail'}`,
  );

test('under pytest, a test reads the same however many attempts came before its last', () => {
  const tests = fc.array(fc.record({ retries: fc.nat(3), end: fc.constantFrom(...Object.keys(ENDS)) }), {
    maxLength: 9,
  });
  const property = fc.property(tests, (all) => {
    const last = all.map(({ end }, at) => testcase(at, end));
    const earlier = all.flatMap(({ retries }, at) => Array(retries).fill(testcase(at)));
    expect(read(suite([...earlier, ...last]))).toEqual(read(suite(last)));
  });
  fc.assert(property, { seed: 1, numRuns: 50 });
});

test('a suite of another name shows its retries by not counting them', () => {
  const cases = [testcase('a'), testcase('a', 'fail')];
  expect(read(suite(cases, 'name="mine" tests="1"'))).toEqual(['a fail']);
  expect(read(suite(cases, 'name="mine" tests="2"'))).toEqual(['a pass', 'a fail']);
});

test('a later pass does not undo a failure that was written', () => {
  expect(read(suite([testcase('a', 'fail'), testcase('a')]))).toEqual(['a fail', 'a pass']);
});

test('a stored report can be read with every attempt, as an upper bound on its passes', () => {
  expect(read(suite([testcase('a'), testcase('a')]), { everyAttempt: true })).toEqual(['a pass', 'a pass']);
});

test("Surefire's earlier attempts lie inside the case, and do not count", () => {
  const cases = [
    '<testcase name="a"><flakyFailure><stackTrace>x</stackTrace></flakyFailure></testcase>',
    '<testcase name="b"><failure/><rerunFailure/></testcase>',
  ];
  expect(read(suite(cases, 'name="T" tests="2"'))).toEqual(['a pass', 'b fail']);
});
