// The output of `python3 -m unittest -v`. Tests may print anywhere in it, so a test passes by being started, not
// being listed as a failure, and leaving totals that add up; never by an "ok".
import type { TestResult } from './report.js';

const STARTED = /(?:^|(?<=\s))(\w{1,300}) \(([\w.<>]{1,500})\)(?= \.\.\. |$)/g;
const PROBLEM = /^={70}\n(FAIL|ERROR|UNEXPECTED SUCCESS): (\w+) \(([\w.<>]+)\)/gm;
const TOTALS = /^-{70}\nRan (\d+) tests? in [\d.]+s\n\n(OK|FAILED|NO TESTS RAN)(?: \((.*)\))?$/gm;
const FIXTURE = /^(setUp|tearDown)(Class|Module)$/;

/** Before Python 3.11, the brackets held only the class. */
const idOf = (method: string, owner: string): string => (owner.endsWith(`.${method}`) ? owner : `${owner}.${method}`);

/** Tells a test from a log line such as "loading (rows) ... ". */
const isTestName = (method: string, owner: string): boolean =>
  owner.includes('.') &&
  (owner.endsWith(`.${method}`) ||
    /^(test|runTest)/.test(method) ||
    owner.endsWith('._FailedTest') ||
    FIXTURE.test(method));

function startedTests(progress: string): TestResult[] {
  const lines = progress.split('\n');
  const starts = lines.flatMap((line, at) => {
    // Indented lines are subtests. A line that ends after the name is followed by the test's docstring.
    const found = /^\s/.test(line) ? [] : [...line.matchAll(STARTED)];
    return found
      .filter(([whole]) => !line.endsWith(whole) || lines[at + 1]?.includes(' ... '))
      .map(([, method = '', owner = '']) => ({ method, owner, at }))
      .filter(({ method, owner }) => isTestName(method, owner) || lines[at + 1]?.startsWith('Doctest: '));
  });
  return starts.flatMap(({ method, owner, at }, index) => {
    const output = lines.slice(at, starts[index + 1]?.at).join('\n');
    const skipped = /(^| \.\.\. )(skipped ['"].*|expected failure|unexpected success)$/m.test(output);
    return FIXTURE.test(method) ? [] : [{ name: idOf(method, owner), passed: !skipped, skipped }];
  });
}

export function parseUnittest(report: string | null): TestResult[] | null {
  // eslint-disable-next-line no-control-regex -- Python 3.14 colours its output
  const text = (report ?? '').replaceAll('\r\n', '\n').replace(/\x1b\[[\d;]*m/g, '');
  const [totals, ...moreTotals] = text.matchAll(TOTALS);
  if (totals === undefined || moreTotals.length > 0) return null;
  const [, ran, verdict, counts = ''] = totals;
  const count = (label: string): number => Number(new RegExp(`(?:^|, )${label}=(\\d+)`).exec(counts)?.[1] ?? 0);

  const problems = [...text.matchAll(PROBLEM)];
  const tests = startedTests(text.slice(0, problems[0]?.index ?? totals.index));
  const failed = new Set(problems.map(([, , method = '', owner = '']) => idOf(method, owner)));
  const addsUp =
    // Python 3.12.1 leaves skipped tests out of its total.
    [tests.length, tests.filter(({ skipped }) => !skipped).length].includes(Number(ran)) &&
    problems.filter(([, kind]) => kind !== 'UNEXPECTED SUCCESS').length === count('failures') + count('errors') &&
    (verdict === 'FAILED') === count('failures') + count('errors') + count('unexpected successes') > 0 &&
    (text.match(/(^| \.\.\. )skipped ['"]/gm)?.length ?? 0) >= count('skipped');
  return addsUp
    ? tests.map((test) => (failed.has(test.name) ? { ...test, passed: false, skipped: false } : test))
    : null;
}
