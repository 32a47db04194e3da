import { decodeEntities } from '../../common/xml.js';
import type { Ecosystem, SuiteOutput } from '../ecosystem.js';

const LONGEST_ERROR = 5000;
const ERRORS_IN_LOG = [
  // Jest, without the advice that it puts before a syntax error.
  /● Test suite failed to run\n(?:\s{1,9}Jest encountered an [^]{0,3000}?Details:\n)?((?:(?!\n(?:PASS|FAIL|Test Suites:) )[^]){0,5000})/,
  // Vitest.
  /⎯ Failed Suites \d+ ⎯+\n((?:(?!\n⎯)[^]){0,5000})/,
  // Mocha.
  /Exception during run: ([^]{0,5000})/,
];
/** Vitest's report names a file that did not load as its own test. */
const FILE_IN_REPORT = /<testcase classname="([^"]{1,500})" name="\1"[^>]{0,100}>\s*<failure[^>]{0,5000}>([^<]*)/;

/** When a program ends in an error, Node prints the place, the error, and its own version. */
function fatalErrorIn(log: string): string | undefined {
  const end = log.search(/^Node\.js v\d/m);
  const before = log.slice(Math.max(0, end - LONGEST_ERROR), Math.max(0, end));
  return (/^\S.*:\d+\n.*\n *\^+\n[^]*/m.exec(before) ?? /^\w*Error\b[^]*/m.exec(before))?.[0];
}

export function loadErrorIn({ log, report }: SuiteOutput): string | undefined {
  const printed = ERRORS_IN_LOG.map((pattern) => pattern.exec(log)?.[1]).find(Boolean) ?? fatalErrorIn(log);
  const error = printed ?? decodeEntities(FILE_IN_REPORT.exec(report)?.[2]);
  // A script's failed assertion ends it in the same way.
  if (error === '' || /^AssertionError\b/m.test(error)) return undefined;
  return error.replace(/^ +at .*(?:node:|node_modules\/).*\n?/gm, '');
}

const TO_STDERR = '--test-reporter=spec --test-reporter-destination=stderr';
const ONLY_JUNIT =
  /(?<!--test-reporter\S{0,100}(?: \S{1,100})? +)--test-reporter[= ]junit +--test-reporter-destination[= ]"?\$\{?TRIALBOX_REPORT\b\S*(?!\S| +--test-reporter)/g;

/** node:test's JUnit reporter drops all that a test file prints, so a second reporter has to pass that on. */
export const quietRunner: Ecosystem['quietRunner'] = {
  amend: (command) => command.replace(ONLY_JUNIT, `${TO_STDERR} $&`),
  commandToExplain(command, output) {
    const hasDeadFile = /<failure type="testCodeFailure" message="test failed">/.test(output.report);
    if (!hasDeadFile || /test failed/.test(output.log)) return undefined;
    // Node wants a destination for each reporter, once there are two.
    const lacksDestination = /--test-reporter\b/.test(command) && !command.includes('--test-reporter-destination');
    const options = TO_STDERR + (lacksDestination ? ' --test-reporter-destination=stdout' : '');
    return `export NODE_OPTIONS="$NODE_OPTIONS ${options}"\n${command}`;
  },
};
