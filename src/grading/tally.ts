// Counting tests by name. A name that occurs n times must pass n times.
import { z } from 'zod';
import type { TestResult } from '../ecosystems/reports/report.js';

export const expectedTestSchema = z.object({
  name: z.string(),
  /** Occurrences that fail on the starting repo and pass with the reference fix. */
  hidden: z.int(),
  /** The other occurrences that pass with it. */
  regression: z.int(),
  /** Occurrences that do not pass even then. */
  excused: z.int(),
});
export type ExpectedTest = z.output<typeof expectedTestSchema>;

export interface Count {
  passed: number;
  total: number;
  failedNames: string[];
}

export interface Counts {
  hidden: Count;
  regression: Count;
}

function tally(results: readonly TestResult[]): Map<string, { passed: number; other: number }> {
  const byName = new Map<string, { passed: number; other: number }>();
  for (const { name, passed } of results) {
    const seen = byName.get(name) ?? { passed: 0, other: 0 };
    seen[passed ? 'passed' : 'other']++;
    byName.set(name, seen);
  }
  return byName;
}

/** With `before` null, as for the public suite, every test that passes is a regression test. */
export function expectTests(before: readonly TestResult[] | null, after: readonly TestResult[]): ExpectedTest[] {
  const start = tally(before ?? after);
  return [...tally(after)].map(([name, { passed, other }]) => {
    const regression = Math.min(passed, start.get(name)?.passed ?? 0);
    return { name, hidden: passed - regression, regression, excused: other };
  });
}

/**
 * The results of one of several `runs` of the same code, with each test as passed that passed in any of them, or in an
 * `earlier` one. A test whose name another run lacks is `renamed`, and left out.
 */
export function bestOf(
  chosen: readonly TestResult[],
  runs: readonly (readonly TestResult[])[],
  earlier: readonly TestResult[],
): { results: TestResult[]; wavering: string[]; renamed: string[] } {
  const tallies = runs.map(tally);
  const own = tally(chosen);
  // A run that ends early lacks tests too, but has none in their place.
  const others = tallies.filter((other) => other.size >= own.size);
  const renamed = new Set([...own.keys()].filter((name) => others.some((other) => !other.has(name))));
  const withEarlier = [...tallies, tally(earlier)];
  const spare = new Map<string, number>();
  const wavering: string[] = [];
  for (const [name, { passed }] of own) {
    const passes = withEarlier.flatMap((other) => other.get(name)?.passed ?? []);
    spare.set(name, Math.max(...passes) - passed);
    if (new Set(passes).size > 1) wavering.push(name);
  }
  const results = chosen.flatMap((test) => {
    const left = spare.get(test.name) ?? 0;
    if (renamed.has(test.name)) return [];
    if (test.passed || left === 0) return test;
    spare.set(test.name, left - 1);
    return { ...test, passed: true, skipped: false };
  });
  return { results, wavering, renamed: [...renamed] };
}

/** With no reference fix, all that the suite reports must pass, and no fewer tests than at the start. */
export function expectWholeSuite(before: readonly TestResult[], now: readonly TestResult[]): ExpectedTest[] {
  const [start, present] = [tally(before), tally(now)];
  const gone = before.filter(({ name }) => !present.has(name));
  // A file that did not load at the start was one failed "test", whose name is rightly gone now.
  const lost = [
    ...gone.filter(({ passed }) => passed),
    ...gone.filter(({ passed }) => !passed).slice(0, Math.max(0, before.length - now.length)),
  ];
  const all = [...now, ...lost].map((test) => ({ ...test, passed: true }));
  const expected = expectTests(
    before,
    all.length > 0 ? all : [{ name: 'any hidden test', passed: true, skipped: false }],
  );
  return expected.map((test) => {
    // A name that is still there must occur as often as it did.
    const { passed = 0, other = 0 } = present.has(test.name) ? (start.get(test.name) ?? {}) : {};
    return { ...test, hidden: Math.max(test.hidden, other), regression: Math.max(test.regression, passed) };
  });
}

export function countTests(expected: readonly ExpectedTest[], results: readonly TestResult[]): Counts {
  const seen = tally(results);
  const counts: Counts = {
    hidden: { passed: 0, total: 0, failedNames: [] },
    regression: { passed: 0, total: 0, failedNames: [] },
  };
  for (const test of expected) {
    const { passed = 0, other = 0 } = seen.get(test.name) ?? {};
    // A second, passing test of the same name does not make up for the one that failed.
    const newFailures = Math.max(0, other - test.excused);
    let credit = Math.max(0, Math.min(passed, test.hidden + test.regression - newFailures));
    for (const kind of ['regression', 'hidden'] as const) {
      const earned = Math.min(credit, test[kind]);
      credit -= earned;
      counts[kind].passed += earned;
      counts[kind].total += test[kind];
      if (earned < test[kind]) counts[kind].failedNames.push(test.name);
    }
  }
  return counts;
}

/** The files, groups and packages of expected tests that failed as a whole, as when an `afterAll` throws. */
export function failuresAround(expected: readonly ExpectedTest[], results: readonly TestResult[]): string[] {
  const names = new Set(expected.map(({ name }) => name));
  const unknown = results.filter(({ name, passed, skipped }) => !passed && !skipped && !names.has(name));
  if (unknown.length === 0) return [];
  const groups = new Set(
    [...names].flatMap((name) => [...name.matchAll(/ > /g)].map(({ index }) => name.slice(0, index))),
  );
  // Vitest names a file's failure "a.test.js > a.test.js".
  return unknown.map(({ name }) => name.replace(/^(.{1,1000}) > \1$/, '$1')).filter((name) => groups.has(name));
}

/** As if the tests of these names had not been run, where they failed. */
export function withoutFailures(counts: Counts, names: ReadonlySet<string>): Counts {
  const without = (count: Count): Count => {
    const failedNames = count.failedNames.filter((name) => !names.has(name));
    const gone = count.failedNames.length - failedNames.length;
    return { ...count, failedNames, total: failedNames.length === 0 ? count.passed : count.total - gone };
  };
  return { hidden: without(counts.hidden), regression: without(counts.regression) };
}

export function addCounts(a: Count, b: Count): Count {
  return { passed: a.passed + b.passed, total: a.total + b.total, failedNames: [...a.failedNames, ...b.failedNames] };
}

export const allPass = ({ passed, total }: Pick<Count, 'passed' | 'total'>): boolean => passed === total;
