import { setupName } from '../../batch/summary.js';
import { clip } from '../../common/text.js';
import { formatDuration, formatSize } from '../../common/units.js';
import type { ReportFormat, RunReport } from '../run-report.js';
import { setupColumns } from '../setup-columns.js';
import { type Column, oneLine, sections } from '../terminal.js';
import { describeAgent, describeModel, formatScore } from '../wording.js';

/**
 * Text from a task or an agent goes in a code span. Backslashes would stop markup too, but not a forge from turning
 * addresses into links and @names into notifications.
 */
function code(text: string): string {
  const line = oneLine(text).trim();
  if (line === '') return '';
  const longest = (line.match(/`+/g) ?? []).reduce((most, { length }) => Math.max(most, length), 0);
  const [fence, pad] = ['`'.repeat(longest + 1), longest > 0 ? ' ' : ''];
  return `${fence}${pad}${line}${pad}${fence}`;
}

/** A pipe ends a cell even inside a code span. Parsers disagree on backslashes before one, unless their number is odd. */
const cell = (text: string): string => text.replace(/(\\*)\|/g, '$1$1\\|');

function table(columns: readonly Column[], rows: readonly (readonly string[])[]): string {
  const head = [columns.map(({ title }) => title), columns.map(({ isNumber }) => (isNumber ? '---:' : '---'))];
  return [...head, ...rows].map((cells) => `| ${cells.map(cell).join(' | ')} |`).join('\n');
}

const list = (values: readonly string[]): string => values.map(code).join(', ') || 'none';
const bullets = (lines: readonly string[]): string => lines.map((line) => `- ${line}`).join('\n');

function caveats({ notEnforced, sentTo, uncheckedTasks, scriptedModels, warnings, trials, shard }: RunReport): string {
  const count = (wanted: string): number => trials.filter(({ status }) => status === wanted).length;
  const planned = `${trials.length} planned${shard ? ` in shard ${shard.index}/${shard.count}` : ''}`;
  return bullets([
    `Trials: ${planned}, ${count('counted')} counted, ${count('excluded')} excluded, ${count('unfinished')} unfinished`,
    `Limits not enforced: ${list(notEnforced)}`,
    `Hosts that received content: ${list(sentTo)}`,
    `Unchecked tasks, with no reference fix: ${list(uncheckedTasks)}`,
    ...(scriptedModels.length > 0 ? [`**SCRIPTED models, not real ones:** ${list(scriptedModels)}`] : []),
    ...warnings.map((warning) => `Warning: ${code(warning)}`),
  ]);
}

function setupTable({ setups }: RunReport): string {
  const columns = setupColumns(setups).flat();
  const flaky = setups.filter(({ flakyTasks }) => flakyTasks.length > 0);
  return sections(
    table(
      [{ title: 'Setup' }, ...columns.map(({ title }) => ({ title, isNumber: true }))],
      setups.map((setup) => [code(setupName(setup)), ...columns.map((column) => column.cell(setup))]),
    ),
    bullets(flaky.map((setup) => `Flaky for ${code(setupName(setup))}: ${list(setup.flakyTasks)}`)),
  );
}

function conditions({ createdAt, host, gpus, engine, agents, models }: RunReport): string {
  return bullets([
    `Started: ${createdAt}`,
    `Host: ${code(`${host.cpu}, ${host.cores} cores, ${formatSize(host.memoryBytes)}, ${host.os}`)}`,
    `GPU: ${list(gpus.map(({ name }) => name))}`,
    `Sandbox: ${code(`${engine.name} ${engine.version}`)}`,
    ...agents.map((agent) => `Agent: ${code(describeAgent(agent))}`),
    ...models.map((model) => `Model: ${code(describeModel(model, null))}`),
  ]);
}

function trialTable({ trials }: RunReport): string {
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

function render(report: RunReport): string {
  const parts = [
    ...[`# trialbox run ${code(report.runId)}`, caveats(report)],
    ...['## Setups', setupTable(report)],
    ...['## Conditions', conditions(report)],
    ...['## Trials', trialTable(report)],
  ];
  return `${sections(...parts)}\n`;
}

export const markdown: ReportFormat = { names: ['markdown', 'md'], render };
