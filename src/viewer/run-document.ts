// All that the viewer shows of one run.
import path from 'node:path';
import { z } from 'zod';
import { auditPlanOf, readAudit } from '../audit/read-audit.js';
import { sectionOf } from '../stats/config-section.js';
import { sightingsOf } from '../stats/setup-identity.js';
import { setupName } from '../stats/setup-name.js';
import { type SetupSummary, type Summary, summarize } from '../stats/summary.js';
import { POSSIBLY_UNFAIR, possiblyUnfairTasks } from '../stats/unfair-tasks.js';
import { damagedDecisionLines, decisionOn, standingDecisions } from '../bundle/decisions.js';
import { RUN_FILES } from '../bundle/layout.js';
import { isCounted, isExcluded } from '../bundle/outcome.js';
import type { Bundle, StoredTrial } from '../bundle/reader.js';
import { type RunRecord, recipientsOf } from '../bundle/run-schema.js';
import { messageOf } from '../common/errors.js';
import { parseJson } from '../common/text.js';
import { factorEffects } from '../explain/factors.js';
import { causesOf, choiceOf } from '../report/choice.js';
import { modelsOf, scriptedModelsOf } from '../report/conditions.js';
import { destinationsOf } from '../report/destinations.js';
import { plannedById } from '../report/run-report.js';
import { EFFECTS_MEANING, FACTOR_COLUMNS, NO_ROOM, factorRows, modelsThatDidNotFit } from '../report/sweep.js';
import { visible } from '../common/visible.js';
import { type Activity, activityOf, stateOf } from './activity.js';
import type { ShownFinding, ListedRun, ReasonsDocument, RunDocument, TrialRow, TrialStatus } from './documents.js';
import { type ContentFilter, allVisible, withoutFolder } from './content-filter.js';

function scorecardOf(runDir: string): RunDocument['scorecard'] {
  try {
    const value = readAudit(runDir);
    return value && { value: allVisible(value) };
  } catch (error) {
    return { gap: 'unreadable', detail: withoutFolder(messageOf(error), runDir) };
  }
}

function servedFor(bundle: Bundle, { model }: SetupSummary): string | null {
  const facts = model === null ? undefined : sightingsOf(bundle, model).at(-1)?.facts;
  const served = facts?.modelFile ? path.basename(facts.modelFile) : facts?.reportedModel;
  return served && served !== model ? visible(served) : null;
}

export function listedRun(bundle: Bundle, activity: Activity, summary: Summary = summarize(bundle)): ListedRun {
  const { run, runDir, decisions = [] } = bundle;
  const scorecard = scorecardOf(runDir);
  const scripted = scriptedModelsOf(bundle);
  const isMock = auditPlanOf(run)?.isMock ?? false;
  const setups = summary.setups.map((setup) => ({
    ...setup,
    name: setupName(setup),
    served: servedFor(bundle, setup),
    scripted: isMock || scripted.some((key) => key === setup.model),
  }));
  const standing = standingDecisions(decisions);
  const isLeftOut = (trial: StoredTrial): boolean =>
    isExcluded(trial.outcome) || decisionOn(trial, standing)?.decision === 'exclude';
  const graded = scorecard && !scorecard.gap ? scorecard.value : null;
  const isAudit = scorecard !== null || auditPlanOf(run) !== undefined;
  return {
    id: path.basename(runDir),
    createdAt: run.createdAt,
    setups,
    ...stateOf(
      activity,
      setups.every(({ unfinished }) => unfinished <= 0),
    ),
    excluded: bundle.trials.filter(isLeftOut).length,
    headline: isAudit ? null : choiceOf(bundle, summary).headline,
    decision: standing.get(null)?.decision ?? null,
    encrypted: recipientsOf(run).length > 0,
    audit: isAudit ? { grade: graded?.grade ?? null, target: graded?.target.name ?? null } : null,
  };
}

function statusOf({ outcome }: StoredTrial): TrialStatus {
  if (outcome === 'accepted' || outcome === 'answered') return outcome;
  return isCounted(outcome) ? 'failed' : isExcluded(outcome) ? 'excluded' : 'unfinished';
}

/** By trial. */
function findingsIn(scorecard: RunDocument['scorecard']): Map<string | null, ShownFinding[]> {
  const findings = new Map<string | null, ShownFinding[]>();
  for (const { id, name, evidence } of scorecard && !scorecard.gap ? scorecard.value.inspections : []) {
    for (const { trial, reason, at } of evidence.filter(({ verdict }) => verdict === 'fail'))
      findings.set(trial, [...(findings.get(trial) ?? []), { inspection: `${id} ${name}`, reason, at }]);
  }
  return findings;
}

function trialRows(
  bundle: Bundle,
  { running }: Activity,
  { decisions, scorecard }: Pick<RunDocument, 'decisions' | 'scorecard'>,
): TrialRow[] {
  const { runDir, trials, damaged } = bundle;
  const [standing, findings] = [standingDecisions(decisions), findingsIn(scorecard)];
  const records = new Map(trials.map((trial) => [trial.id, trial]));
  return plannedById(bundle).map((planned): TrialRow => {
    const { id, task, repetition } = planned;
    const [setup, trial, problem, since] = [setupName(planned), records.get(id), damaged.get(id), running.get(id)];
    if (problem !== undefined)
      return { id, task, repetition, setup, status: 'damaged', problem: withoutFolder(problem, runDir) };
    if (trial === undefined) return { id, task, repetition, setup, status: since ? 'running' : 'unfinished', since };
    const { outcome, score, tests, agentMs, gpu, flags } = trial;
    // The fields are spelt out, since spreading is slow over thousands of rows.
    return {
      id,
      task,
      repetition,
      setup,
      outcome,
      agentMs,
      status: statusOf(trial),
      score: score?.total ?? null,
      hidden: tests.hidden,
      energyJ: gpu?.energyJ ?? null,
      flags: flags.map(({ code }) => code),
      since: trial.startedAt,
      findings: findings.get(id),
      decision: decisionOn(trial, standing) ?? undefined,
    };
  });
}

/** Only settings that hold no text of the user's: a config's commands and rules count as content. */
function limitsOf({ config }: RunRecord): [string, string][] {
  const keys = {
    budget: ['time', 'turns', 'toolCalls', 'tokens'],
    sandbox: ['cpus', 'memory', 'processes', 'disk', 'allow'],
  };
  const nested = Object.entries(keys).flatMap(([section, names]) =>
    names.map((name): [string, unknown] => [`${section}.${name}`, sectionOf(config, section)[name]]),
  );
  const plain = ['repeat', 'concurrency', 'retries'].map((name): [string, unknown] => [name, config[name]]);
  return [...nested, ...plain].flatMap(([name, value]): [string, string][] =>
    value === undefined ? [] : [[name, [value].flat().map(String).join(', ') || 'none']],
  );
}

async function inputsOf(
  { run, runDir }: Bundle,
  filter: ContentFilter,
): Promise<Pick<RunDocument, 'commandLine' | 'warnings'>> {
  const stored = await filter.text(path.join(runDir, RUN_FILES.commandLine));
  const words = (json: string): string[] => z.array(z.string()).catch([]).parse(parseJson(json));
  return {
    commandLine: stored.gap ? stored : { value: filter.everyString(words(stored.value)) },
    // A warning may quote a test's name or a server's answer.
    warnings:
      run.warnings.length === 0 ? { value: [] } : (filter.closed ?? { value: filter.everyString(run.warnings) }),
  };
}

function sweepOf(bundle: Bundle): RunDocument['sweep'] {
  const [rows, tooLarge] = [factorRows(factorEffects(bundle), String), modelsThatDidNotFit(bundle)];
  const meaning = EFFECTS_MEANING + (tooLarge.length > 0 ? ` Did not fit: ${tooLarge.join(', ')}. ${NO_ROOM}` : '');
  return rows.length > 0 ? { columns: FACTOR_COLUMNS, rows, meaning } : null;
}

export async function runDocument(bundle: Bundle, filter: ContentFilter): Promise<RunDocument> {
  const { versions, host, gpus, engine, boundaries, tasks, agents, shard } = bundle.run;
  const [activity, summary] = [activityOf(bundle.runDir), summarize(bundle)];
  const judgements = { decisions: allVisible(bundle.decisions ?? []), scorecard: scorecardOf(bundle.runDir) };
  return {
    ...listedRun(bundle, activity, summary),
    ...judgements,
    run: allVisible({ versions, host, gpus, engine, boundaries, tasks, agents, shard, models: modelsOf(bundle) }),
    choice: choiceOf(bundle, summary),
    causes: causesOf(bundle).map((cause) => ({
      ...cause,
      cure: filter.closed ? null : filter.everyString(cause.cure),
    })),
    trials: trialRows(bundle, activity, judgements),
    damagedDecisions: damagedDecisionLines(bundle.runDir),
    limits: limitsOf(bundle.run),
    sentTo: destinationsOf(bundle, { metadataOnly: filter.closed !== null }).map(visible),
    sweep: sweepOf(bundle),
    unfair: { tasks: possiblyUnfairTasks(bundle), meaning: POSSIBLY_UNFAIR },
    ...(await inputsOf(bundle, filter)),
  };
}

/** Apart from the run's document, since it takes a file, and perhaps a decryption, for each trial. */
export async function reasonsDocument({ trials }: Bundle, filter: ContentFilter): Promise<ReasonsDocument> {
  if (filter.closed) return filter.closed;
  const reasons = new Map<string, string>();
  let gap;
  for (const trial of trials.filter(({ outcome }) => outcome !== 'accepted' && outcome !== 'answered')) {
    const details = await filter.details(trial);
    if (details.gap) gap ??= details;
    else reasons.set(trial.id, filter.line(details.value.reason));
  }
  return gap && reasons.size === 0 ? gap : { value: Object.fromEntries(reasons) };
}
