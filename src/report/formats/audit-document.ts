// An audit's scorecard, in any markup.
import { type Audit, type InspectionResult, PILLARS } from '../../audit/audit-schema.js';
import {
  STATUS_WORDS,
  describeFailures,
  formatRange,
  formatShare,
  headline,
  partsOf,
  tallyOf,
} from '../audit-wording.js';
import { sections } from '../terminal.js';
import { formatPercent } from '../wording.js';
import type { Markup } from './document.js';

function resultTable(results: readonly InspectionResult[], { code, strong, table }: Markup): string {
  const titles = ['Inspection', 'Status', 'Passed', 'Score', 'Bar', 'Findings'];
  const rows = results.map((result) => [
    code(`${result.id} ${result.name}`),
    result.status === 'fail' ? strong(STATUS_WORDS.fail) : STATUS_WORDS[result.status],
    tallyOf(result),
    `${formatShare(result.score)} ${formatRange(result.interval)}`,
    formatShare(result.bar),
    [...describeFailures(result), result.cure ?? ''].filter(Boolean).map(code).join(' '),
  ]);
  return table(
    titles.map((title) => ({ title })),
    rows,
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
  return `${sections(heading(1, `trialbox audit of ${code(audit.target.name)}`), facts, pillars, ...parts)}\n`;
}
