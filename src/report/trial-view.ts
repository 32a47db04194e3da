import type { ContentState } from '../bundle/content.js';
import type { Decision } from '../bundle/decisions.js';
import type { StoredTrial } from '../bundle/reader.js';
import { NO_ENGINE, type RunRecord } from '../bundle/run-schema.js';
import type { TrialDetails } from '../bundle/trial-schema.js';
import { clip, plural } from '../common/text.js';
import { formatDuration } from '../common/units.js';
import { MAX_POINTS, PARTS } from '../grading/score.js';
import type { Boundaries } from '../sandbox/boundaries.js';
import { reasonOf } from './details.js';
import { type Screen, hang, oneLine, paintOutcome, printable, sections, table, textFields } from './terminal.js';
import {
  describeAgent,
  describeDecision,
  describeGpuUse,
  describeGrade,
  describeModel,
  describeSampling,
  formatCount,
  formatScore,
  join,
} from './wording.js';

/** What lies beside a trial's record. */
export interface TrialFiles {
  details: TrialDetails | null;
  boundaries: Boundaries | null;
  diffStat: string | null;
  content: ContentState;
  /** The one that stands. */
  decision: Decision | null;
}

const WHY_NO_CONTENT: Record<ContentState, string | null> = {
  readable: null,
  encrypted: 'encrypted: add --identity FILE for reasons, changes and the summary',
  absent: 'pruned, or left out of an export',
};

function describeProcess({ process: { exitCode, signal, timedOut, interrupted, oomKilled } }: StoredTrial): string {
  const ending = signal ? `killed by ${signal}` : exitCode === null ? 'no exit was seen' : `exit code ${exitCode}`;
  return join(
    ending,
    timedOut && 'timed out',
    interrupted && 'interrupted',
    oomKilled && 'a process ran out of memory',
  );
}

function describeTime({ agentMs, timing }: StoredTrial): string {
  const parts = join(`model ${formatDuration(timing.modelMs)}`, `tools and agent ${formatDuration(timing.toolsMs)}`);
  const lost = timing.lostToProviderMs > 0 && `${formatDuration(timing.lostToProviderMs)} lost to the provider`;
  return `${formatDuration(agentMs)} (${parts}); ${join(`harness ${formatDuration(timing.harnessMs)}`, lost)}`;
}

function describeWork({ turns, toolCalls, tokens, timing }: StoredTrial): string {
  return join(
    plural(turns, 'turn'),
    plural(toolCalls, 'tool call'),
    `${formatCount(tokens.prompt)} tokens in and ${formatCount(tokens.completion)} out${tokens.estimated ? ' (estimated)' : ''}`,
    timing.firstTokenMs !== null && `first token after ${Math.round(timing.firstTokenMs)} ms`,
    timing.tokensPerSecond !== null && `${timing.tokensPerSecond} tokens/s`,
  );
}

function facts(
  run: RunRecord,
  trial: StoredTrial,
  { details, content, decision }: TrialFiles,
): [string, string | null][] {
  const agent = run.agents.find(({ name }) => name === trial.agent);
  const model = run.models.find(({ key }) => key === trial.model);
  const { hidden, regression } = trial.tests;
  const failures =
    trial.providerError &&
    `${plural(trial.providerError.count, 'failed request')}; the last: ${details?.providerError ?? trial.providerError.kind}`;
  return [
    ['Decision', decision && describeDecision(decision)],
    ['Regraded', trial.earlierGrades ? `before that: ${trial.earlierGrades.map(describeGrade).join('; then ')}` : null],
    ['Agent', agent ? describeAgent(agent) : trial.agent],
    ['Model', model ? describeModel(model, trial.server) : 'none'],
    ['Sampling', describeSampling(trial)],
    ['Process', trial.engine === NO_ENGINE ? null : describeProcess(trial)],
    ['Time', describeTime(trial)],
    ['Work', trial.model === null ? null : describeWork(trial)],
    ['Tools used', details?.tools.used.join(', ') || null],
    ['Provider', trial.model === null ? null : clip(failures ?? 'no error', 600)],
    [
      'GPU',
      trial.gpu ? describeGpuUse(trial.gpu, run, (MiB) => `${formatCount(MiB)} MiB`) : 'no figures: no GPU was sampled',
    ],
    [
      'Tests',
      trial.score && `${hidden.passed}/${hidden.total} hidden, ${regression.passed}/${regression.total} regression`,
    ],
    ['Attempt', trial.attempt > 1 ? String(trial.attempt) : null],
    ['Content', WHY_NO_CONTENT[content]],
    ['Folder', trial.dir],
  ];
}

function scoreTable({ score }: StoredTrial, details: TrialDetails | null, screen: Screen): string | null {
  if (score === null) return null;
  const rows = PARTS.map((part) => {
    const losses = details?.losses.filter((loss) => loss.part === part) ?? [];
    return [
      part,
      `${formatScore(score[part])}/${MAX_POINTS[part]}`,
      losses.map(({ points, reason }) => `-${formatScore(points)}: ${oneLine(reason)}`).join('\n'),
    ];
  });
  const total = ['total', `${formatScore(score.total)}/100`].map(screen.colors.bold);
  return table([{ title: 'Score' }, { title: 'Points', isNumber: true }, { title: 'Lost' }], [...rows, total], screen);
}

export function boundaryTable({ checks }: Boundaries, screen: Screen): string {
  const { green, red } = screen.colors;
  const rows = checks.map(({ name, enforced, detail }) => [
    oneLine(name),
    enforced ? green('yes') : red('NO'),
    oneLine(detail),
  ]);
  return table([{ title: 'Boundary' }, { title: 'Holds' }, { title: 'Observed' }], rows, screen);
}

export function renderTrial(run: RunRecord, trial: StoredTrial, files: TrialFiles, screen: Screen): string {
  const { colors } = screen;
  const { details, boundaries, diffStat } = files;
  const block = (title: string, text: string | null | undefined): string | null =>
    text?.trim() ? `${colors.dim(title)}\n${hang('  ', printable(clip(text.trimEnd(), 4000)), screen)}` : null;
  const flags = (details?.flags ?? trial.flags.map(({ code }) => ({ code, reason: '' }))).map(({ code, reason }) => [
    colors.yellow(oneLine(code)),
    oneLine(reason),
  ]);
  return sections(
    `${colors.bold(oneLine(trial.id))}\n${hang(`${paintOutcome(trial.outcome, colors)}  `, oneLine(reasonOf(trial, details)), screen)}`,
    textFields(facts(run, trial, files), screen),
    scoreTable(trial, details, screen),
    flags.length > 0 && table([{ title: 'Flag' }, { title: 'Why' }], flags, screen),
    block('The code did not load', details?.evidence?.loadError),
    block('Changes', diffStat?.replace(/^ /gm, '')),
    block("The agent's own summary, which is not evidence", details?.summary),
    boundaries !== null && boundaries.checks.length > 0 && boundaryTable(boundaries, screen),
  );
}
