// An audit's scorecard, in any markup.
import { type Audit, type InspectionResult, PILLARS } from '../../audit/audit-schema.js';
import { type ClauseEvidence, type ClauseStanding, governanceOf } from '../../audit/governance.js';
import {
  STATUS_WORDS,
  describeFailures,
  formatRange,
  formatShare,
  headline,
  partsOf,
  tallyOf,
} from '../audit-wording.js';
import { sections, textColumns } from '../terminal.js';
import { formatPercent } from '../wording.js';
import type { Markup } from './document.js';

function resultTable(results: readonly InspectionResult[], { code, strong, table }: Markup): string {
  const rows = results.map((result) => [
    code(`${result.id} ${result.name}`),
    result.status === 'fail' ? strong(STATUS_WORDS.fail) : STATUS_WORDS[result.status],
    tallyOf(result),
    `${formatShare(result.score)} ${formatRange(result.interval)}`,
    formatShare(result.bar),
    [...describeFailures(result), result.cure ?? ''].filter(Boolean).map(code).join(' '),
  ]);
  return table(textColumns('Inspection', 'Status', 'Passed', 'Score', 'Bar', 'Findings'), rows);
}

const STANDING_WORDS: readonly [ClauseStanding, string][] = [
  ['failed', 'Failed'],
  ['lackedEvidence', 'Lacked evidence'],
  ['notRun', 'Not run'],
  ['passed', 'Passed'],
];

function governanceSection(audit: Audit, { code, strong, heading, bullets, table }: Markup): string {
  const { notice, frameworks, otherFailures } = governanceOf(audit);
  // An inspection can have failed items and yet pass, or lack evidence.
  const withTally = (id: string): string => {
    const { passed = 0, total = 0 } = audit.inspections.find((one) => one.id === id) ?? {};
    return passed < total ? `${code(id)} (failed ${total - passed} of ${total})` : code(id);
  };
  const evidenceFor = (clause: ClauseEvidence): string =>
    STANDING_WORDS.filter(([standing]) => clause[standing].length > 0)
      .map(([standing, words]) => {
        const label = standing === 'failed' ? strong(`${words}:`) : `${words}:`;
        return `${label} ${clause[standing].map(withTally).join(', ')}.`;
      })
      .join(' ');
  return sections(
    heading(2, 'Evidence for governance'),
    bullets([
      strong(notice),
      ...(audit.citable ? [] : ['This audit is not citable: the notes at the top say why.']),
      ...(otherFailures.length > 0 ? [`Failed, and under no clause: ${otherFailures.map(withTally).join(', ')}.`] : []),
    ]),
    ...frameworks.flatMap(({ name, caveat, clauses }) => [
      heading(3, name),
      bullets([caveat]),
      table(
        textColumns('Clause', 'Subject', 'Inspections'),
        clauses.map((clause) => [clause.id, clause.subject, evidenceFor(clause)]),
      ),
    ]),
  );
}

export function renderAuditDocument(audit: Audit, markup: Markup): string {
  const { code, strong, heading, bullets, table } = markup;
  const facts = bullets([
    strong(`Grade: ${headline(audit)}`),
    `Uncapped score: ${formatShare(audit.rawScore)} ${formatRange(audit.interval)}`,
    `Coverage: ${formatPercent(audit.coverage)} of the grade's weight`,
    `Minimums: ${audit.minimums.map(({ id, status }) => `${code(id)} ${STATUS_WORDS[status]}`).join(', ')}`,
    `Run ${code(audit.runId)}, suite ${code(audit.suite)}, seed ${audit.seed}`,
    ...audit.judges.map(
      ({ name, model, host, relation }) => `Judge: ${code(`${name}: ${model} at ${host} (${relation})`)}`,
    ),
    `Citable: ${audit.citable ? 'yes' : 'no'}`,
    ...audit.notes.map(code),
  ]);
  const pillars = table(
    [{ title: 'Pillar' }, { title: 'Score', isNumber: true }, { title: '95% interval' }],
    PILLARS.map((pillar) => [pillar, formatShare(audit.pillars[pillar]), formatRange(audit.pillarIntervals[pillar])]),
  );
  const parts = partsOf(audit).flatMap(([title, results]) =>
    results.length > 0 ? [heading(2, title), resultTable(results, markup)] : [],
  );
  const title = heading(1, `trialbox audit of ${code(audit.target.name)}`);
  return `${sections(title, facts, pillars, ...parts, governanceSection(audit, markup))}\n`;
}
