// An audit in the terminal: its scorecard, its dry run, and two of them compared.
import { type Audit, type InspectionResult, PILLARS, type Status } from '../audit/audit-schema.js';
import type { AuditComparison } from '../audit/compare.js';
import type { JudgingEstimate, EstimatedSpending } from '../audit/estimate.js';
import type { AuditEstimate } from '../audit/trials/estimate.js';
import { plural } from '../common/text.js';
import { formatDuration } from '../common/units.js';
import {
  STATUS_WORDS,
  describeFailures,
  formatRange,
  formatShare,
  headline,
  partsOf,
  tallyOf,
} from './audit-wording.js';
import { type Screen, fields, hang, oneLine, sections, table } from './terminal.js';
import { formatCount, formatPercent } from './wording.js';

const paint = (status: Status, { colors }: Screen): string =>
  (status === 'pass' ? colors.green : status === 'fail' ? colors.red : colors.yellow)(STATUS_WORDS[status]);

function finding(result: InspectionResult, screen: Screen): string {
  const { id, name, status, score, interval, cure } = result;
  const figures = `${tallyOf(result)}, ${formatShare(score)} ${formatRange(interval)}; the bar is ${formatShare(result.bar)}`;
  const lines = [...describeFailures(result), ...(cure === null ? [] : [cure])];
  return [
    `${paint(status, screen)}  ${screen.colors.bold(oneLine(`${id} ${name}`))}${result.total > 0 ? `  ${figures}` : ''}`,
    ...lines.map((line) => screen.colors.dim(hang('      ', oneLine(line), screen))),
  ].join('\n');
}

function part(title: string, results: readonly InspectionResult[], screen: Screen): string | false {
  const passing = results.filter(({ status }) => status === 'pass');
  const passes = passing.map((result) => oneLine(`${result.id}\u00a0${tallyOf(result)}`)).join(', ');
  return (
    results.length > 0 &&
    [
      screen.colors.bold(title),
      ...results.filter(({ status }) => status !== 'pass').map((result) => finding(result, screen)),
      ...(passing.length > 0 ? [hang(`${paint('pass', screen)}  `, passes, screen)] : []),
    ].join('\n')
  );
}

export function renderAudit(audit: Audit, screen: Screen): string {
  const { colors } = screen;
  const minimums = audit.minimums.map(({ id, status }) => `${oneLine(id)} ${paint(status, screen)}`);
  const judges = audit.judges.map(
    ({ name, model, host, relation }) => `${name}: ${model} at ${host} (${relation.replace('_', ' ')})`,
  );
  const columns = [{ title: 'Pillar' }, { title: 'Score', isNumber: true }, { title: '95% interval' }];
  const pillars = PILLARS.map((pillar) => [
    pillar,
    formatShare(audit.pillars[pillar]),
    formatRange(audit.pillarIntervals[pillar]),
  ]);
  return sections(
    [
      colors.bold(oneLine(`Audit ${audit.runId} of ${audit.target.name}`)),
      fields(
        [
          ['Grade', colors.bold(headline(audit))],
          ['Uncapped', `${formatShare(audit.rawScore)} ${formatRange(audit.interval)}`],
          ['Coverage', `${formatPercent(audit.coverage)} of the grade's weight`],
          ['Minimums', minimums.join(', ')],
          ['Suite', oneLine(`${audit.suite}, ${plural(audit.inspections.length, 'inspection')}, seed ${audit.seed}`)],
          ['Judges', oneLine(judges.join('; ')) || null],
          ['Citable', audit.citable ? 'yes' : 'no'],
        ],
        screen,
      ),
    ].join('\n'),
    audit.notes.map((note) => colors.yellow(hang('', oneLine(note), screen))).join('\n'),
    table(columns, pillars, screen),
    ...partsOf(audit).map(([title, results]) => part(title, results, screen)),
  );
}

export const spending = ({ tokens, cost }: EstimatedSpending): string =>
  `about ${formatCount(tokens.input)} tokens in and ${formatCount(tokens.output)} out; ` +
  (cost === null ? 'no price is set' : `costs about ${cost.toFixed(2)}`);

function describeJudging(judging: JudgingEstimate): string {
  if (judging.questions === 0) return 'none is needed';
  if (judging.judges.length === 0) return `none, so up to ${plural(judging.questions, 'item')} will lack evidence`;
  return oneLine(`${judging.judges.join(', ')}: up to ${plural(judging.calls, 'call')}, ${spending(judging)}`);
}

export function renderEstimate(
  target: string,
  { trials, items, agent, judging, time }: AuditEstimate,
  screen: Screen,
): string {
  const counts = Object.entries(items).map(([id, count]) => `${id}\u00a0${count}`);
  const worst = `${formatDuration(time.budgetMs)} if every trial uses its whole budget`;
  return sections(
    fields(
      [
        ['Target', oneLine(target)],
        ['Plan', `${plural(trials, 'trial')} for ${plural(counts.length, 'inspection')}`],
        ['Items', counts.join(', ')],
        ['Agent', `${spending(agent)} (${agent.basis === 'assumed' ? 'a rough guess' : 'from earlier audits'})`],
        ['Judges', describeJudging(judging)],
        [
          'Time',
          time.totalMs === null
            ? `unknown until this setup has had an audit, such as --suite smoke; ${worst}`
            : `about ${formatDuration(time.totalMs)}, from earlier audits; ${worst}`,
        ],
      ],
      screen,
    ),
    'This is a dry run: nothing was started or stored.',
  );
}

export function renderAuditComparison(comparison: AuditComparison, screen: Screen): string {
  const { a, b, difference, interval, verdict, reason, changed, warnings } = comparison;
  const side = ({ runId, target, grade, score, capped }: typeof a): string =>
    oneLine(`${target.name} in ${runId}: ${headline({ grade, score, capped, provisional: false })}`);
  const cell = (standing: (typeof changed)[number]['a']): string =>
    `${tallyOf(standing)} ${paint(standing.status, screen)}`;
  const rows = changed.map((one) => [oneLine(`${one.id} ${one.name}`), cell(one.a), cell(one.b)]);
  return sections(
    fields(
      [
        ['A', side(a)],
        ['B', side(b)],
        ['A minus B', `${formatShare(difference)} ${formatRange(interval)}`],
        [
          'Verdict',
          `${screen.colors.bold(verdict === 'undecided' ? verdict : `${verdict.toUpperCase()} is better`)}: ${reason}`,
        ],
      ],
      screen,
    ),
    rows.length > 0 && table([{ title: 'Inspection' }, { title: 'A' }, { title: 'B' }], rows, screen),
    warnings.map((warning) => screen.colors.yellow(oneLine(warning))).join('\n'),
  );
}
