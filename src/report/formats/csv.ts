import { stringify } from 'csv-stringify/sync';
import type { ReportedTrial, RunReport } from '../run-report.js';
import { oneLine } from '../terminal.js';

type Cell = string | number | boolean | null | undefined;

/** CSV has no place for facts about the whole run, so each row repeats them. */
function rowOf(trial: ReportedTrial, report: RunReport, unchecked: ReadonlySet<string>): Record<string, Cell> {
  const { id, task, agent, model, repetition, status, outcome, fault, score, tests, tokens, gpu } = trial;
  return {
    run: report.runId,
    id,
    task,
    agent,
    model,
    repetition,
    status,
    outcome,
    fault,
    score: score?.total,
    hiddenPassed: tests?.hidden.passed,
    hiddenTotal: tests?.hidden.total,
    regressionPassed: tests?.regression.passed,
    regressionTotal: tests?.regression.total,
    agentMs: trial.agentMs,
    turns: trial.turns,
    toolCalls: trial.toolCalls,
    promptTokens: tokens?.prompt,
    completionTokens: tokens?.completion,
    peakVramMiB: gpu?.peakVramMiB,
    energyJ: gpu?.energyJ,
    flags: trial.flags?.map(({ code }) => code).join(' '),
    reason: trial.reason,
    uncheckedTask: unchecked.has(task),
    scriptedModel: model !== null && report.scriptedModels.includes(model),
    runNotEnforced: report.notEnforced.join(' '),
    runSentTo: report.sentTo.join(' '),
    possiblyUnfairTask: report.possiblyUnfairTasks.includes(task),
    outcomeBeforeRegrade: trial.earlierGrades?.at(-1)?.outcome,
    decision: trial.decision?.decision,
    decisionAuthor: trial.decision?.author,
    decisionReason: trial.decision?.reason,
  };
}

/**
 * A spreadsheet runs a cell that starts like a formula. One that is set to split at semicolons would also start a
 * cell after each, so those get the apostrophe too.
 */
const asText = (text: string): string => oneLine(text).replace(/(^|;)(?=[\s"]*[=+\-@＝＋－＠])/g, "$1'");

export function render(report: RunReport): string {
  const unchecked = new Set(report.uncheckedTasks);
  const rows = report.trials.map((trial) => rowOf(trial, report, unchecked));
  return stringify(rows, { header: true, cast: { boolean: String, string: asText } });
}
