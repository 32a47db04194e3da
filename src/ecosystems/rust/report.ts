// Both outputs of `cargo test`, whose JSON is not stable. Tests may write anywhere in it, so a test passes by being
// started, not being listed as a failure, and leaving totals that add up; never by an "ok".
import { MOST_TESTS, type Message, type ReadOptions, type TestResult, failure } from '../reports/report.js';

const CARGO_BUILD = 'the build';

/** Cargo's own line before each test program. Output with no newline may be stuck to the front. */
const TARGET =
  / {5}Running (unittests )?(\S{1,300}) \((?:\S{0,500}\/)?([\w-]{1,100})-[\da-f]{16}\)$| {3}Doc-tests \S+$/gm;
const RUNNING = /running (\d+) tests?$/m;
const START = /test (\S{1,1000})(?: - should panic)? +\.\.\. (ignored(?=,|$))?/gm;
/** A harness that reads its cases from a file may name them with spaces. This misreads more output, so it is tried second. */
const START_OF_CASE = /test (\S.{0,1000}?) +\.\.\. (ignored(?=,|$))?/gm;
const FAILURES = '\nfailures:\n';
const TOTALS = /^test result: (ok|FAILED)\. (\d+) passed; (\d+) failed; (\d+) ignored;/gm;

/** A program that did not get to its totals, or whose totals do not add up, passes nothing. */
function resultsOf(target: string, output: string, isComplete: boolean): TestResult[] {
  const running = RUNNING.exec(output);
  // A program with `harness = false` may list no tests, and then it counts as one. Cargo says so if it fails.
  if (running === null)
    return [{ name: target, passed: isComplete && !/error: test failed/.test(output), skipped: false }];
  const [totals, moreTotals] = output.matchAll(TOTALS);
  const body = output.slice(running.index, totals?.index);
  const [progress = ''] = body.split(FAILURES, 1);
  const list = body.includes(FAILURES) ? body.slice(body.lastIndexOf(FAILURES)) : '';
  const read = (start: RegExp, listed: RegExp): { results: TestResult[]; addsUp: boolean } => {
    const failed = new Set([...list.matchAll(listed)].map(([, name]) => name));
    const results = [...progress.matchAll(start)].map(([, name, ignored]) => ({
      name: `${target} > ${name}`,
      passed: ignored === undefined && !failed.has(name),
      skipped: ignored !== undefined,
    }));
    const passes = results.filter((test) => test.passed).length;
    const skips = results.filter((test) => test.skipped).length;
    const seen = [failed.size === 0 ? 'ok' : 'FAILED', passes, results.length - passes - skips, skips].join();
    const isWhole = results.length === Number(running[1]) && moreTotals === undefined;
    return { results, addsUp: isWhole && totals?.slice(1).join() === seen };
  };
  const plain = read(START, /^ {4}(\S+)$/gm);
  const { results, addsUp } = plain.addsUp ? plain : read(START_OF_CASE, /^ {4}(\S.*)$/gm);
  return addsUp ? results : [...plain.results.map(({ name }) => failure(name)), failure(target)];
}

/** Each test program, with all that it printed. Doc-tests have no name. */
function targetsIn(text: string): { name: string | undefined; output: string }[] {
  return [...text.matchAll(TARGET)].map(({ 1: isUnit, 2: source, 3: crate, index }, at, all) => ({
    name: isUnit ? `${crate} ${source}` : source,
    output: text.slice(index, all[at + 1]?.index),
  }));
}

/** Doc-tests are left out: they lie in the code under test, and are named by their line. */
export function parseCargo(
  report: string | null,
  exitCode: number | null,
  { everyAttempt = false }: ReadOptions = {},
): TestResult[] | null {
  // eslint-disable-next-line no-control-regex -- colours are control sequences
  const text = (report ?? '').replace(/\r(?=\n)|\x1b\[[\d;]*m/g, '');
  const targets = targetsIn(text);
  if (targets.length === 0) return /^error: could not compile /m.test(text) ? [failure(CARGO_BUILD)] : null;
  const isComplete = everyAttempt || exitCode === 0 || /^error: \d+ targets? failed:/m.test(text);
  const results = targets.flatMap(({ name, output }, at) =>
    name === undefined ? [] : resultsOf(name, output, isComplete || at < targets.length - 1),
  );
  return results.length > MOST_TESTS ? null : results;
}

export function cargoMessages(report: string): Message[] {
  return targetsIn(report).flatMap(({ name, output }) => {
    const [, ...pieces] = output.slice(0, output.lastIndexOf(FAILURES)).split(/^---- (\S.*) stdout ----$/m);
    return pieces.flatMap((test, at): Message[] =>
      name && at % 2 === 0 ? [[`${name} > ${test}`, pieces[at + 1] ?? '']] : [],
    );
  });
}
