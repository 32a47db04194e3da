// The report that people read, in any markup.
import { setupName } from '../../batch/summary.js';
import { clip } from '../../common/text.js';
import { formatDuration, formatSize } from '../../common/units.js';
import type { RunReport } from '../run-report.js';
import { setupColumns } from '../setup-columns.js';
import { type Column, sections } from '../terminal.js';
import { describeAgent, describeModel, formatScore } from '../wording.js';

/** Only `code` takes text from a task or an agent. The others take what is marked up already. */
export interface Markup {
  code: (text: string) => string;
  strong: (text: string) => string;
  heading: (level: number, text: string) => string;
  bullets: (lines: readonly string[]) => string;
  table: (columns: readonly Column[], rows: readonly (readonly string[])[]) => string;
}

const list = ({ code }: Markup, values: readonly string[]): string => values.map(code).join(', ') || 'none';

function caveats(
  { notEnforced, sentTo, uncheckedTasks, scriptedModels, warnings, trials, shard }: RunReport,
  markup: Markup,
): string {
  const { code, bullets, strong } = markup;
  const count = (wanted: string): number => trials.filter(({ status }) => status === wanted).length;
  const planned = `${trials.length} planned${shard ? ` in shard ${shard.index}/${shard.count}` : ''}`;
  return bullets([
    `Trials: ${planned}, ${count('counted')} counted, ${count('excluded')} excluded, ${count('unfinished')} unfinished`,
    `Limits not enforced: ${list(markup, notEnforced)}`,
    `Hosts that received content: ${list(markup, sentTo)}`,
    `Unchecked tasks, with no reference fix: ${list(markup, uncheckedTasks)}`,
    ...(scriptedModels.length > 0
      ? [`${strong('SCRIPTED models, not real ones:')} ${list(markup, scriptedModels)}`]
      : []),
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
    bullets(flaky.map((setup) => `Flaky for ${code(setupName(setup))}: ${list(markup, setup.flakyTasks)}`)),
  );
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
    status === 'excluded' ? `${outcome} (excluded)` : outcome,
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

export function renderDocument(report: RunReport, markup: Markup): string {
  const { code, heading } = markup;
  const parts = [
    ...[heading(1, `trialbox run ${code(report.runId)}`), caveats(report, markup)],
    ...[heading(2, 'Setups'), setupTable(report, markup)],
    ...[heading(2, 'Conditions'), conditions(report, markup)],
    ...[heading(2, 'Trials'), trialTable(report, markup)],
  ];
  return `${sections(...parts)}\n`;
}
