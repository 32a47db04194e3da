// The output of `python3 -m unittest -v`. Tests may print anywhere in it, so a test passes by being started, not
// being listed as a failure, and leaving totals that add up; never by an "ok".
import { MOST_TESTS, type Message, type ReadOptions, type TestResult, failure } from '../reports/report.js';

const LONGEST_HEADING = 1000;
const MOST_BRACKETS = 5;

const TOTALS = /^-{70}\nRan (\d+) tests? in [\d.]+s\n\n(OK|FAILED|NO TESTS RAN)(?: \((.*)\))?$/gm;
const PROBLEM = /^={70}\n(FAIL|ERROR|UNEXPECTED SUCCESS): (.*)(?:\nDoctest: (.*))?/gm;
/** What follows "test_x (module.Class": the dots, at once or after a line of docstring. Or a doctest's own line. */
const HEADING_END = /\) \.\.\. |\)\n(?=.*? \.\.\. )|^Doctest: (.*?) \.\.\. /gm;
const DOTTED_NAME = /^[\p{L}\p{N}\p{M}_<>-]+(?:\.[\p{L}\p{N}\p{M}_<>-]+)+/u;
const FIXTURE = /(?:setUp|tearDown)(?:Class|Module)$/;
const FIXTURE_PROBLEM = /^((?:setUp|tearDown)(?:Class|Module)) \((.*)\)$/;

/** The ends that are listed nowhere else, under their names in the totals. */
const MARKS = {
  skipped: /skipped ['"].*/g,
  'expected failures': /expected failure$/gm,
  'unexpected successes': /unexpected success$/gm,
};

interface Heading {
  /** The test's id. */
  name: string;
  /** How the list of failures names it. */
  label: string;
  /** Before Python 3.11, the brackets held only the class. */
  form: 'new' | 'old' | 'doctest' | 'fixture';
}

interface Start extends Heading {
  /** All that was written from here to the next start. */
  output: string;
}

/** Reads the two halves of "test_x (module.Class.test_x)". Output with no newline may be stuck to the front. */
function readHeading(front: string, owner: string): Heading | null {
  const fixture = FIXTURE.exec(front.slice(-20))?.[0];
  if (fixture) return { name: `${owner}.${fixture}`, label: `${fixture} (${owner})`, form: 'fixture' };
  const dotted = DOTTED_NAME.exec(owner)?.[0];
  if (dotted === undefined) return null;

  // The method follows at least a module and a class, and may hold dots itself.
  for (let dot = dotted.indexOf('.', dotted.indexOf('.') + 1); dot !== -1; dot = dotted.indexOf('.', dot + 1)) {
    const method = owner.slice(dot + 1);
    if (front.endsWith(method)) return { name: owner, label: `${method} (${owner})`, form: 'new' };
  }
  if (dotted !== owner) return null;
  const lastWord = front.slice(front.lastIndexOf(' ') + 1);
  const isModule = owner.startsWith('unittest.loader.');
  const inLastWord = isModule ? 0 : lastWord.search(/test|runTest/);
  const withSpaces = front.startsWith('test') ? front : null;
  const method = inLastWord === -1 ? withSpaces : lastWord.slice(inLastWord);
  return method ? { name: `${owner}.${method}`, label: `${method} (${owner})`, form: 'old' } : null;
}

/** `text` ends just before the closing bracket. A generated test's name may hold brackets of its own. */
function headingEndingIn(text: string): Heading | null {
  const line = text.slice(text.lastIndexOf('\n') + 1);
  let open = line.length;
  for (let tries = 0; tries < MOST_BRACKETS; tries++) {
    open = line.lastIndexOf(' (', open - 1);
    if (open <= 0) break;
    const heading = readHeading(line.slice(0, open), line.slice(open + 2));
    if (heading) return heading;
  }
  return null;
}

function findStarts(progress: string): Start[] | null {
  const found: (Heading & { at: number })[] = [];
  let read = 0;
  for (const match of progress.matchAll(HEADING_END)) {
    const [end, doctest] = match;
    const heading: Heading | null =
      doctest === undefined
        ? headingEndingIn(progress.slice(Math.max(read, match.index - LONGEST_HEADING), match.index))
        : { name: doctest, label: doctest, form: 'doctest' };
    read = match.index + end.length;
    if (heading && !progress.startsWith('Doctest: ', read)) found.push({ ...heading, at: read });
    if (found.length > MOST_TESTS) return null;
  }
  // Beside the new form, the old one is a log line such as "test data (rows.csv) ... ", unless it names a known class.
  const classOf = ({ name }: Heading): string => name.slice(0, name.lastIndexOf('.'));
  const classes = new Set(found.filter(({ form }) => form === 'new').map(classOf));
  const starts = found.filter((start) => start.form !== 'old' || classes.size === 0 || classes.has(classOf(start)));
  return starts.map(({ at, ...heading }, index) => ({ ...heading, output: progress.slice(at, starts[index + 1]?.at) }));
}

function countIn(text: string, pattern: RegExp): number {
  const matches = text.matchAll(pattern);
  let count = 0;
  while (!matches.next().done) count++;
  return count;
}

/** The starts that ended in `mark`, which the totals count `total` times. Null if there are too few marks. */
function markedStarts(progress: string, starts: readonly Start[], mark: RegExp, total: number): Set<Start> | null {
  if (total === 0) return new Set();
  const surplus = countIn(progress, mark) - total;
  if (surplus < 0) return null;
  // A mark with an "ok" after it was printed by the test, provided that the totals can do without it.
  const beforeOk = ({ output }: Start): string => output.slice(0, output.lastIndexOf('\nok\n') + 1);
  const printed = starts.reduce((sum, start) => sum + countIn(beforeOk(start), mark), 0);
  const ending = (start: Start): string => start.output.slice(printed <= surplus ? beforeOk(start).length : 0);
  return new Set(starts.filter((start) => ending(start).search(mark) !== -1));
}

/** The label that a failure's title starts with. A subtest's parameters follow it. */
function labelIn(title: string, labels: ReadonlySet<string>): string | undefined {
  const pieces = title.slice(0, LONGEST_HEADING).split(')', MOST_BRACKETS);
  return pieces.map((_, at) => `${pieces.slice(0, at + 1).join(')')})`).find((label) => labels.has(label));
}

interface Failures {
  /** Failures and errors, as the totals count them. */
  count: number;
  labels: Set<string>;
  /** The set-ups that failed, and whose tests never started. */
  setUps: string[];
}

/** Null if a failure belongs to no test that was started. */
function readFailures(list: string, tests: readonly Start[], { isPlanted }: ReadOptions): Failures | null {
  const known = new Set(tests.map(({ label }) => label));
  const failures: Failures = { count: 0, labels: new Set(), setUps: [] };
  const tornDown = new Set<string>();
  for (const [, kind, title = '', doctest] of list.matchAll(PROBLEM)) {
    if (kind !== 'UNEXPECTED SUCCESS') failures.count++;
    const [, fixture, owner = ''] = FIXTURE_PROBLEM.exec(title) ?? [];
    if (fixture?.startsWith('setUp')) failures.setUps.push(`${owner}.${fixture}`);
    else if (fixture) tornDown.add(owner);
    else {
      const label = doctest ?? labelIn(title, known);
      if (label === undefined || !known.has(label)) return null;
      failures.labels.add(label);
    }
  }
  // As in pytest, a teardown that fails takes the last test of its class or module with it.
  for (const { name, label } of tornDown.size > 0 ? tests.filter((test) => !isPlanted?.(test.name)).reverse() : []) {
    for (let dot = name.indexOf('.'); dot !== -1; dot = name.indexOf('.', dot + 1)) {
      if (tornDown.delete(name.slice(0, dot))) failures.labels.add(label);
    }
  }
  return failures;
}

/** Without colours, which Python 3.14 adds, and CRs. It goes piece by piece, since each match takes memory. */
function plainText(report: string): string {
  // eslint-disable-next-line no-control-regex -- colours are control sequences
  return report.replace(/[^]{1,50000}[^\n]*\n?/g, (piece) => piece.split(/\r(?=\n)|\x1b\[[\d;]*m/).join(''));
}

export function parseUnittest(
  report: string | null,
  _exitCode?: number | null,
  options: ReadOptions = {},
): TestResult[] | null {
  const text = plainText(report ?? '');
  const [totals, moreTotals] = text.matchAll(TOTALS);
  if (totals === undefined || moreTotals !== undefined) return null;
  const [, ran, verdict, counts = ''] = totals;
  const count = (label: string): number => Number(new RegExp(`(?:^|, )${label}=(\\d+)`).exec(counts)?.[1] ?? 0);

  const body = text.slice(0, totals.index);
  const listAt = body.search(PROBLEM);
  const progress = listAt === -1 ? body : body.slice(0, listAt);
  const starts = findStarts(progress);
  if (starts === null) return null;
  const tests = starts.filter(({ form }) => form !== 'fixture');
  const failures = readFailures(body, tests, options);
  const [skipped, expectedToFail, passedUnexpectedly] = Object.entries(MARKS).map(([label, mark]) =>
    markedStarts(progress, starts, mark, count(label)),
  );
  if (!failures || !skipped || !expectedToFail || !passedUnexpectedly) return null;

  // Python 3.12.1 leaves some skipped tests out of its total.
  const slack = tests.filter((test) => test.form === 'new' && skipped.has(test)).length;
  const uncounted = tests.length - Number(ran);
  const failureCount = count('failures') + count('errors');
  const mustFail = failureCount + count('unexpected successes') > 0;
  if (uncounted < 0 || uncounted > slack) return null;
  if (failures.count !== failureCount || mustFail !== (verdict === 'FAILED')) return null;

  const results = tests.map((test) => {
    const failed = failures.labels.has(test.label) || passedUnexpectedly.has(test);
    const isSkipped = !failed && (skipped.has(test) || expectedToFail.has(test));
    return { name: test.name, passed: !failed && !isSkipped, skipped: isSkipped };
  });
  return [...results, ...failures.setUps.map(failure)];
}

export function unittestMessages(report: string): Message[] {
  const [totals] = report.matchAll(TOTALS);
  const problems = [...report.slice(0, totals?.index).matchAll(PROBLEM)];
  const starts = findStarts(report.slice(0, problems[0]?.index ?? 0)) ?? [];
  const names = new Map(starts.map(({ label, name }) => [label, name]));
  const labels = new Set(names.keys());
  return problems.flatMap(({ 0: heading, 2: title = '', 3: doctest, index }, at): Message[] => {
    const label = doctest ?? labelIn(title, labels) ?? '';
    const trace = report
      .slice(index + heading.length, problems[at + 1]?.index ?? totals?.index)
      .replace(/^-{70}\n/m, '');
    // What follows the label tells a subtest from the others.
    return names.has(label)
      ? [[names.get(label) ?? '', (doctest ? '' : title.slice(label.length).trim()) + trace]]
      : [];
  });
}
