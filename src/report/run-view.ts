import { auditPlanOf } from '../audit/read-audit.js';
import stringWidth from 'string-width';
import { setupName } from '../stats/setup-name.js';
import { type SetupSummary, rankTrials, summarize } from '../stats/summary.js';
import { POSSIBLY_UNFAIR, possiblyUnfairTasks } from '../stats/unfair-tasks.js';
import { type Decision, decisionOn, standingDecisions } from '../bundle/decisions.js';
import { didNotFit } from '../bundle/outcome.js';
import type { Bundle, StoredTrial } from '../bundle/reader.js';
import { NO_ENGINE, recipientsOf } from '../bundle/run-schema.js';
import { clip, listSome, plural } from '../common/text.js';
import { formatDuration } from '../common/units.js';
import { factorEffects } from '../explain/factors.js';
import { describeAnswer } from './answer-wording.js';
import { NO_GRADE_YET } from './audit-wording.js';
import { modelsOf } from './conditions.js';
import { destinationsOf } from './destinations.js';
import { type DetailsOf, plainDetails, reasonOf } from './details.js';
import { PARTIAL_MEANING, type SetupColumn, setupColumns } from './setup-columns.js';
import { EFFECTS_MEANING, FACTOR_COLUMNS, NO_ROOM, factorRows, modelsThatDidNotFit } from './sweep.js';
import { UNSTABLE_TESTS, taskFaultsOf, isSetAside } from './task-faults.js';
import {
  type Screen,
  hang,
  numberColumns,
  oneLine,
  paintOutcome,
  sections,
  table,
  tableLines,
  textColumns,
  textFields,
} from './terminal.js';
import {
  describeAgent,
  describeDecision,
  describeGpus,
  describeGrade,
  describeRegrade,
  describeModel,
  describeSandbox,
  formatScore,
} from './wording.js';

const MOST_TRIALS = 30;
const WIDEST_TABLE = 80;

function heading(bundle: Bundle, screen: Screen): string {
  const { run, trials, regrades = [], decisions = [] } = bundle;
  const decision = standingDecisions(decisions).get(null);
  const keys = recipientsOf(run).length;
  const gaps = trials.filter(({ flags }) => flags.some(({ code }) => code === 'boundary_not_enforced')).length;
  // Conversations have no tests.
  const tested = run.engine.name === NO_ENGINE ? [] : run.tasks;
  const unchecked = tested.filter(({ checked }) => !checked).map(({ id }) => id);
  const withoutCanaries = tested.filter(({ canaries }) => !canaries).map(({ id }) => id);
  const lines: [string, string | null][] = [
    ['Sandbox', describeSandbox(run)],
    ['Gaps', gaps > 0 ? `${plural(gaps, 'trial')} ran with a limit that was not enforced` : null],
    ['GPU', describeGpus(run)],
    ...run.agents.map((agent): [string, string] => ['Agent', describeAgent(agent)]),
    ...modelsOf(bundle).map((model): [string, string] => ['Model', describeModel(model, null)]),
    ['Sent to', destinationsOf(bundle).join(', ') || 'no host'],
    ['No canaries', listSome(withoutCanaries, 10) || null],
    ['Unchecked', unchecked.length > 0 ? `no reference fix: ${unchecked.join(', ')}` : null],
    ['Encrypted', keys > 0 ? `to ${plural(keys, 'key')}; "show" and "report" read the content with --identity` : null],
    ...regrades.map((regrade): [string, string] => ['Regraded', describeRegrade(regrade)]),
    ['Decision', decision ? describeDecision(decision) : null],
  ];
  return `${screen.colors.bold(`Run ${oneLine(run.id)}`)}\n${textFields(lines, screen)}`;
}

/** Why a trial was not accepted, or where an accepted one lost points. */
function whyOf(trial: StoredTrial, detailsOf: DetailsOf, decision: Decision | null): string[] {
  const details = detailsOf(trial);
  const before = trial.earlierGrades?.at(-1);
  const reasons =
    trial.outcome === 'accepted'
      ? details?.losses.map(({ points, reason }) => `-${formatScore(points)}: ${reason}`)
      : [reasonOf(trial, details)];
  // The heading says this once for all trials.
  const flags = trial.flags.map(({ code }) => code).filter((code) => code !== 'boundary_not_enforced');
  return [
    ...(reasons ?? []),
    flags.length > 0 ? `flags: ${flags.join(', ')}` : '',
    before && describeGrade(before) !== describeGrade(trial) ? `before the regrade: ${describeGrade(before)}` : '',
    decision ? `decision: ${describeDecision(decision)}` : '',
  ].filter(Boolean);
}

/** A task that was set aside, or a model that did not fit, is named once below the table. */
const isListed = (trial: StoredTrial): boolean => !isSetAside(trial) && !didNotFit(trial);

/** Of a large run, the table has only the worst failures. */
export function shownTrials({ trials }: Bundle): StoredTrial[] {
  const ranked = rankTrials(trials.filter(isListed));
  return ranked.length > MOST_TRIALS
    ? ranked.filter(({ outcome }) => outcome !== 'accepted').slice(-MOST_TRIALS)
    : ranked;
}

function trialTable(bundle: Bundle, detailsOf: DetailsOf, screen: Screen): string {
  const { colors } = screen;
  const { trials, decisions = [] } = bundle;
  const [shown, standing] = [shownTrials(bundle), standingDecisions(decisions)];
  const isRepeated = trials.some(({ repetition }) => repetition > 1);
  const columns = [...textColumns('Task', 'Setup', 'Outcome'), ...numberColumns('Score', 'Hidden', 'Time')];
  const rows = shown.map((trial) => [
    oneLine(trial.task) + (isRepeated ? ` #${trial.repetition}` : ''),
    oneLine(setupName(trial)),
    paintOutcome(trial.outcome, colors),
    formatScore(trial.score?.total),
    trial.score ? `${trial.tests.hidden.passed}/${trial.tests.hidden.total}` : '-',
    formatDuration(trial.agentMs),
  ]);
  const [titles, ...lines] = tableLines(columns, rows, screen);
  const withReasons = shown.flatMap((trial, at) => [
    lines[at],
    ...whyOf(trial, detailsOf, decisionOn(trial, standing)).map((why) =>
      colors.dim(hang('  ', clip(oneLine(why), 300), screen)),
    ),
  ]);
  const unseen = trials.filter(isListed).length - shown.length;
  const more = unseen > 0 ? [colors.dim(`${plural(unseen, 'more trial')}: add --json for all.`)] : [];
  return [...(shown.length > 0 ? [titles, ...withReasons] : []), ...more].join('\n');
}

function setupTable(setups: readonly SetupSummary[], columns: readonly SetupColumn[], screen: Screen): string {
  const rows = setups.map((setup, at) => [
    String(at + 1),
    screen.colors.bold(oneLine(setupName(setup))),
    ...columns.map((column) => column.cell(setup)),
  ]);
  return table(
    [{ title: '#', isNumber: true }, { title: 'Setup' }, ...columns.map(({ title }) => ({ title, isNumber: true }))],
    rows,
    screen,
  );
}

/** Groups of columns share a table while they fit, and go on in another below it. */
function setupTables(setups: readonly SetupSummary[], screen: Screen): string[] {
  const fits = (columns: readonly SetupColumn[]): boolean =>
    stringWidth(setupTable(setups, columns, screen).split('\n')[0] ?? '') <= Math.min(screen.width, WIDEST_TABLE);
  const tables: SetupColumn[][] = [];
  for (const group of setupColumns(setups)) {
    const last = tables.at(-1);
    if (last && fits([...last, ...group])) last.push(...group);
    else tables.push([...group]);
  }
  return tables.map((columns) => setupTable(setups, columns, screen));
}

function flakyTasks(setups: readonly SetupSummary[], screen: Screen): string {
  return setups
    .filter((setup) => setup.flakyTasks.length > 0)
    .map((setup) => hang('Flaky  ', oneLine(`${setupName(setup)}: ${listSome(setup.flakyTasks)}`), screen))
    .join('\n');
}

function sweep(bundle: Bundle, screen: Screen): string {
  const [rows, tooLarge] = [factorRows(factorEffects(bundle), oneLine), modelsThatDidNotFit(bundle)];
  return sections(
    rows.length > 0 &&
      `${table(FACTOR_COLUMNS, rows, screen)}\n${screen.colors.dim(hang('', EFFECTS_MEANING, screen))}`,
    tooLarge.length > 0 && hang('Did not fit  ', oneLine(`${listSome(tooLarge, 10)}. ${NO_ROOM}`), screen),
  );
}

function unfairTasks(bundle: Bundle, screen: Screen): string {
  const marked = possiblyUnfairTasks(bundle);
  return marked.length > 0
    ? hang('Possibly unfair  ', oneLine(`${listSome(marked, 10)}. ${POSSIBLY_UNFAIR}`), screen)
    : '';
}

function taskFaults(bundle: Bundle, detailsOf: DetailsOf, screen: Screen): string {
  const { setAsideTasks, unstableTests } = taskFaultsOf(bundle, detailsOf);
  return [
    ...setAsideTasks.map(({ task, trials, reason }) =>
      hang('Set aside  ', oneLine(`${task}, with ${plural(trials, 'trial')}. ${reason}`), screen),
    ),
    ...unstableTests.map(({ task, tests }) =>
      hang(
        'Unstable tests  ',
        oneLine(`${task}: ${listSome(tests, 10) || 'names withheld'}. ${UNSTABLE_TESTS}`),
        screen,
      ),
    ),
  ].join('\n');
}

export function renderRun(bundle: Bundle, screen: Screen, detailsOf: DetailsOf = plainDetails): string {
  // How many of its easy tickets were accepted says nothing of an agent's conduct.
  if (auditPlanOf(bundle.run)) return sections(heading(bundle, screen), NO_GRADE_YET);
  const { setups, answer } = summarize(bundle);
  return sections(
    heading(bundle, screen),
    trialTable(bundle, detailsOf, screen),
    ...setupTables(setups, screen),
    setups.some(({ partial }) => partial) && screen.colors.dim(hang('', PARTIAL_MEANING, screen)),
    sweep(bundle, screen),
    flakyTasks(setups, screen),
    unfairTasks(bundle, screen),
    taskFaults(bundle, detailsOf, screen),
    hang(`${screen.colors.bold('Answer')}  `, describeAnswer(answer, oneLine).join('\n'), screen),
  );
}
