// The report that people read, in any markup.
import { sum } from '../../common/numbers.js';
import { setupName } from '../../stats/setup-name.js';
import { POSSIBLY_UNFAIR } from '../../stats/unfair-tasks.js';
import { clip } from '../../common/text.js';
import { formatDuration, formatSize } from '../../common/units.js';
import { describeAnswer } from '../answer-wording.js';
import { NO_GRADE_YET } from '../audit-wording.js';
import type { RunReport } from '../run-report.js';
import { PARTIAL_MEANING, setupColumns } from '../setup-columns.js';
import { EFFECTS_MEANING, FACTOR_COLUMNS, NO_ROOM, factorRows } from '../sweep.js';
import { UNSTABLE_TESTS } from '../task-faults.js';
import { type Column, sections, textColumns } from '../terminal.js';
import {
  describeAgent,
  describeDecision,
  describeGrade,
  describeModel,
  describeRegrade,
  formatScore,
  formatTime,
} from '../wording.js';
import { renderAuditDocument } from './audit-document.js';

/** Only `code` takes text from a task or an agent. The others take what is marked up already. */
export interface Markup {
  code: (text: string) => string;
  strong: (text: string) => string;
  heading: (level: number, text: string) => string;
  bullets: (lines: readonly string[]) => string;
  table: (columns: readonly Column[], rows: readonly (readonly string[])[]) => string;
  plots?: (report: RunReport) => string;
}

const list = ({ code }: Markup, values: readonly string[]): string => values.map(code).join(', ') || 'none';

function caveats(report: RunReport, markup: Markup): string {
  const { notEnforced, sentTo, uncheckedTasks, scriptedModels, warnings, trials, shard } = report;
  const { decision, regrades, possiblyUnfairTasks: unfair, modelsThatDidNotFit: tooLarge } = report;
  const { code, bullets, strong } = markup;
  const count = (wanted: string): number => trials.filter(({ status }) => status === wanted).length;
  const skipped = sum(report.setups.map((setup) => setup.skipped ?? 0));
  const share = shard ? ` in shard ${shard.index}/${shard.count}` : skipped > 0 ? `, ${skipped} not needed` : '';
  const planned = `${trials.length + skipped} planned${share}`;
  return bullets([
    `Trials: ${planned}, ${count('counted')} counted, ${count('excluded')} excluded, ${count('unfinished')} unfinished`,
    `Limits not enforced: ${list(markup, notEnforced)}`,
    `Hosts that received content: ${list(markup, sentTo)}`,
    `Unchecked tasks, with no reference fix: ${list(markup, uncheckedTasks)}`,
    ...(scriptedModels.length > 0
      ? [`${strong('SCRIPTED models, not real ones:')} ${list(markup, scriptedModels)}`]
      : []),
    ...(unfair.length > 0 ? [`Possibly unfair: ${list(markup, unfair)}. ${POSSIBLY_UNFAIR}`] : []),
    ...(tooLarge.length > 0 ? [`${strong('Did not fit:')} ${list(markup, tooLarge)}. ${NO_ROOM}`] : []),
    ...report.setAsideTasks.map(
      ({ task, reason }) => `${strong('Set aside:')} ${code(task)} ${reason && code(reason)}`,
    ),
    ...report.unstableTests.map(
      ({ task, tests }) =>
        `Unstable tests of ${code(task)}: ${tests.map(code).join(', ') || 'names withheld'}. ${UNSTABLE_TESTS}`,
    ),
    ...regrades.map((regrade) => `Regraded on ${code(describeRegrade(regrade))}`),
    ...(decision ? [`${strong('Decision on the run:')} ${code(describeDecision(decision))}`] : []),
    ...warnings.map((warning) => `Warning: ${code(warning)}`),
  ]);
}

function setupTable({ setups }: RunReport, markup: Markup): string {
  const { code, bullets, table } = markup;
  const columns = setupColumns(setups).flat();
  const flaky = setups.filter(({ flakyTasks }) => flakyTasks.length > 0);
  return sections(
    table(
      [{ title: 'Setup' }, ...columns.map(({ title }) => ({ title, isNumber: true }))],
      setups.map((setup) => [code(setupName(setup)), ...columns.map((column) => column.cell(setup))]),
    ),
    bullets([
      ...(setups.some(({ partial }) => partial) ? [PARTIAL_MEANING] : []),
      ...flaky.map((setup) => `Flaky for ${code(setupName(setup))}: ${list(markup, setup.flakyTasks)}`),
    ]),
  );
}

function sweep(report: RunReport, { code, heading, bullets, table, plots }: Markup): string[] {
  const { factors } = report;
  if (factors.length === 0) return [];
  const effects = table(FACTOR_COLUMNS, factorRows(factors, code));
  return [heading(2, 'Factors'), effects, bullets([EFFECTS_MEANING]), plots?.(report) ?? ''];
}

function conditions({ createdAt, host, gpus, engine, agents, models }: RunReport, markup: Markup): string {
  const { code, bullets } = markup;
  return bullets([
    `Started: ${createdAt}`,
    `Host: ${code(`${host.cpu}, ${host.cores} cores, ${formatSize(host.memoryBytes)}, ${host.os}`)}`,
    `GPU: ${list(
      markup,
      gpus.map(({ name }) => name),
    )}`,
    `Sandbox: ${code(`${engine.name} ${engine.version}`)}`,
    ...agents.map((agent) => `Agent: ${code(describeAgent(agent))}`),
    ...models.map((model) => `Model: ${code(describeModel(model, null))}`),
  ]);
}

function trialTable({ trials }: RunReport, { code, table }: Markup): string {
  const numbers = ['Repetition', 'Score', 'Hidden', 'Time'];
  const titles = ['Task', 'Setup', 'Repetition', 'Outcome', 'Score', 'Hidden', 'Time', 'Flags', 'Why'];
  const rows = trials.map(({ status, outcome = 'unfinished', score, tests, agentMs, flags = [], ...trial }) => [
    code(trial.task),
    code(setupName(trial)),
    String(trial.repetition),
    [
      status === 'excluded' ? `${outcome} (excluded)` : outcome,
      ...(trial.earlierGrades ?? []).slice(-1).map((earlier) => `(before the regrade: ${describeGrade(earlier)})`),
      ...(trial.decision ? [`(decision: ${trial.decision.decision})`] : []),
    ].join(' '),
    formatScore(score?.total),
    score && tests ? `${tests.hidden.passed}/${tests.hidden.total}` : '-',
    agentMs === undefined ? '-' : formatDuration(agentMs),
    flags.map((flag) => code(flag.code)).join(', '),
    outcome === 'accepted' ? '' : code(clip(trial.reason, 300)),
  ]);
  return table(
    titles.map((title) => ({ title, isNumber: numbers.includes(title) })),
    rows,
  );
}

function decisionTable({ decisions, decision, trials }: RunReport, { code, table }: Markup): string {
  const standing = new Set([decision, ...trials.map((trial) => trial.decision)]);
  const measured = new Map(
    trials.map(({ id, outcome, score = null }) => [id, outcome && describeGrade({ outcome, score })]),
  );
  const rows = decisions.map((one) => [
    formatTime(one.time),
    one.trial === null ? 'the run' : code(one.trial),
    measured.get(one.trial ?? '') ?? '-',
    standing.has(one) || one.decision === 'withdraw' ? one.decision : `${one.decision} (superseded)`,
    code(one.author),
    code(one.reason),
  ]);
  return table(textColumns('Time', 'On', 'Measured', 'Decision', 'Author', 'Reason'), rows);
}

export function renderDocument(report: RunReport, markup: Markup): string {
  if (report.audit) return renderAuditDocument(report.audit, markup);
  const { code, strong, heading, bullets } = markup;
  const parts = [
    heading(1, `trialbox run ${code(report.runId)}`),
    ...(report.isAudit
      ? []
      : [heading(2, 'Answer'), bullets(describeAnswer(report.answer, code)), heading(2, 'Caveats')]),
    caveats(report, markup),
    ...(report.isAudit ? [bullets([strong(NO_GRADE_YET)])] : [heading(2, 'Setups'), setupTable(report, markup)]),
    ...sweep(report, markup),
    ...(report.decisions.length > 0 ? [heading(2, 'Decisions'), decisionTable(report, markup)] : []),
    ...[heading(2, 'Conditions'), conditions(report, markup)],
    ...[heading(2, 'Trials'), trialTable(report, markup)],
  ];
  return `${sections(...parts)}\n`;
}
