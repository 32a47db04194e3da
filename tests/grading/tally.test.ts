import fc from 'fast-check';
import { expect, it } from 'vitest';
import { addCounts, allPass, countTests, expectTests, expectWholeSuite } from '../../src/grading/tally.js';

/** `+a` passes, `-a` fails and `?a` is skipped. */
const results = (text) =>
  (text.match(/\S+/g) ?? []).map((test) => ({
    name: test.slice(1),
    passed: test[0] === '+',
    skipped: test[0] === '?',
  }));
const show = ({ hidden, regression }) => `${hidden.passed}/${hidden.total} ${regression.passed}/${regression.total}`;

it.each([
  ['the reference itself', '-a +b', '+a +b', '+a +b', '1/1 1/1'],
  ['a missing test', '-a +b', '+a +b', '+a', '1/1 0/1'],
  ['a skipped test', '-a +b', '+a +b', '?a +b', '0/1 1/1'],
  ['no tests at all', '-a +b', '+a +b', '', '0/1 0/1'],
  ['a test that the reference fails or skips', '-a -b +c', '+a -b ?c', '+a -b -c', '1/1 0/0'],
  ['a file that did not load before', '-file', '+a +b', '+a -b', '1/2 0/0'],
  ['a name that must pass twice', '-a -a', '+a +a', '+a', '1/2 0/0'],
  ['a passing twin of a failed test', '-a', '+a', '-a +a', '0/1 0/0'],
  ['tests that nobody expects', '-a', '+a', '-a +x +y', '0/1 0/0'],
])('counts %s', (_, before, after, now, wanted) => {
  expect(show(countTests(expectTests(results(before), results(after)), results(now)))).toBe(wanted);
});

it.each([
  ['all pass', '-a +b', '+a +b', '1/1 1/1'],
  ['the file loads now', '-file', '+a +b', '2/2 0/0'],
  ['one is skipped', '-a -b', '+a ?b', '1/2 0/0'],
  ['a failing one is gone', '-a -b', '+a', '1/2 0/0'],
  ['a passing one is gone', '-a +b', '+a +c', '2/2 0/1'],
  ['one of two with the same name is gone', '-a -a', '+a', '1/2 0/0'],
  ['none ran', '', '', '0/1 0/0'],
])('with no reference fix: %s', (_, before, now, wanted) => {
  expect(show(countTests(expectWholeSuite(results(before), results(now)), results(now)))).toBe(wanted);
});

it('makes every passing public test a regression test, and names those that fail', () => {
  const { hidden, regression } = countTests(expectTests(null, results('+a +b -c')), results('+a -b'));
  expect(addCounts(hidden, regression)).toEqual({ passed: 1, total: 2, failedNames: ['b'] });
});

it('always accepts the reference, and never the start or a run with one pass fewer', () => {
  const suite = fc.array(fc.constantFrom('+a', '-a', '?a', '+b', '-b', '+c')).map((list) => results(list.join(' ')));
  const property = fc.property(suite, suite, (before, after) => {
    const expected = expectTests(before, after);
    const accepts = (now) => Object.values(countTests(expected, now)).every(allPass);
    expect(accepts(after)).toBe(true);
    expect(countTests(expected, before).hidden.passed).toBe(0);
    const pass = after.find(({ passed }) => passed);
    expect(accepts(after.filter((test) => test !== pass))).toBe(pass === undefined);
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});
