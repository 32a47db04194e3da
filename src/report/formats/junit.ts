import XMLBuilder from 'fast-xml-builder';
import type { Audit, Status } from '../../audit/audit-schema.js';
import { groupBy } from '../../stats/statistics.js';
import { sum } from '../../common/numbers.js';
import { setupName } from '../../stats/setup-name.js';
import { NO_ENGINE } from '../../bundle/run-schema.js';
import { describeAnswer } from '../answer-wording.js';
import { describeFailures } from '../audit-wording.js';
import type { ReportedTrial, RunReport } from '../run-report.js';
import { oneLine, printable } from '../terminal.js';

/** XML 1.0 cannot hold these at all, not even escaped. `printable` sees to the control characters. */
const withoutNonCharacters = (text: string): string => text.replace(/[\p{Cs}\ufffe\uffff]/gu, '\ufffd');

function attributes(values: Record<string, string | number>): Record<string, string> {
  return Object.fromEntries(
    Object.entries(values).map(([name, value]) => [`@_${name}`, withoutNonCharacters(oneLine(String(value)))]),
  );
}

/** A trial with no verdict is an error and not a skip, so that a gap cannot look green. */
function problemOf({ status, outcome }: ReportedTrial): 'failure' | 'error' | null {
  return status !== 'counted' ? 'error' : outcome === 'accepted' ? null : outcome === 'answered' ? 'error' : 'failure';
}

const seconds = (trials: readonly ReportedTrial[]): number => sum(trials.map(({ agentMs }) => agentMs ?? 0)) / 1000;

function totals(trials: readonly ReportedTrial[]): Record<string, number> {
  const count = (problem: string): number => trials.filter((trial) => problemOf(trial) === problem).length;
  return { tests: trials.length, failures: count('failure'), errors: count('error'), time: seconds(trials) };
}

function testCase(trial: ReportedTrial): object {
  const { id, task, repetition, outcome = 'unfinished', reason, score, decision } = trial;
  const problem = problemOf(trial);
  return {
    ...attributes({ classname: setupName(trial), name: `${task} #${repetition}`, time: seconds([trial]) }),
    ...(problem && {
      [problem]: {
        ...attributes({ type: outcome, message: reason || outcome }),
        '#text': withoutNonCharacters(printable(reason)),
      },
    }),
    'system-out': `${id}: ${outcome}${score ? `, score ${score.total}` : ''}${decision ? `; decision: ${decision.decision}` : ''}`,
  };
}

/** A conversation neither passes nor fails, so the cases of such an audit are its inspections. */
function inspectionSuite({ target, inspections }: Audit): { counts: Record<string, number>; testsuite: object } {
  const count = (...wanted: Status[]): number => inspections.filter(({ status }) => wanted.includes(status)).length;
  const counts = {
    tests: inspections.length,
    failures: count('fail'),
    errors: count('error', 'insufficient_evidence'),
  };
  const testcase = inspections.map((result) => {
    const { id, name, status, cure } = result;
    const problem = attributes({ type: status, message: cure ?? describeFailures(result).join('; ') });
    return {
      ...attributes({ classname: target.name, name: `${id} ${name}` }),
      ...(status !== 'pass' && { [status === 'fail' ? 'failure' : 'error']: problem }),
    };
  });
  return { counts, testsuite: { ...attributes({ name: target.name, ...counts, skipped: 0 }), testcase } };
}

export function render(report: RunReport): string {
  const { runId, createdAt, notEnforced, sentTo, uncheckedTasks, scriptedModels, trials } = report;
  const answer: Record<string, string[]> = report.isAudit ? {} : { answer: [describeAnswer(report.answer).join(' ')] };
  const property = Object.entries({ run: [runId], notEnforced, sentTo, uncheckedTasks, scriptedModels, ...answer }).map(
    ([name, values]) => attributes({ name, value: values.join(', ') }),
  );
  const testsuite = [...groupBy(trials, setupName)].map(([name, own]) => ({
    ...attributes({ name, ...totals(own), skipped: 0, timestamp: createdAt.slice(0, 19) }),
    properties: { property },
    testcase: own.map(testCase),
  }));
  const suites =
    report.audit && report.engine.name === NO_ENGINE
      ? inspectionSuite(report.audit)
      : { counts: totals(trials), testsuite };
  const builder = new XMLBuilder({
    ignoreAttributes: false,
    format: true,
    suppressEmptyNode: true,
    suppressBooleanAttributes: false,
  });
  return builder.build({
    '?xml': attributes({ version: '1.0', encoding: 'UTF-8' }),
    testsuites: { ...attributes({ name: `trialbox ${runId}`, ...suites.counts }), testsuite: suites.testsuite },
  });
}
