// --min-score and --baseline, for `run` and `resume`.
import { realpathSync } from 'node:fs';
import path from 'node:path';
import { type GateResult, type Gates, checkBaseline, exitCodeAfter, judgeGates } from '../../stats/gates.js';
import { gateHistory, latestBaseline } from '../../stats/red-gate.js';
import { writeGate } from '../../bundle/gate-record.js';
import { shareOf } from '../../bundle/shards.js';
import { type Night, type Side, readSide } from '../../stats/side.js';
import { findRun, listRunIds, readRun } from '../../bundle/reader.js';
import type { PlannedTrial } from '../../bundle/run-schema.js';
import { EXIT, InputError, messageOf } from '../../common/errors.js';
import { runsFolder } from '../../config/load.js';
import type { BatchEnd } from '../shared/batch-command.js';
import { TRIALBOX, tell } from '../shared/output.js';
import type { RunsFlags } from '../shared/runs-folder.js';

export interface GateFlags {
  minScore?: string;
  baseline?: string;
}

const WORDS: Record<GateResult['status'], string> = { passed: 'passed', missed: 'MISSED', unjudged: 'NOT JUDGED' };

function readMinScore(text: string | undefined): number | undefined {
  if (text === undefined) return undefined;
  const score = /^\d*\.?\d+$/.test(text) ? Number(text) : NaN;
  if (!(score <= 100)) throw new InputError(`--min-score: "${text}" is not a score.`, 'Give a number from 0 to 100.');
  if (score > 0 && score < 1) tell(`warning: --min-score is ${score} of 100 points. It is not a share.`);
  return score;
}

function withWarnings(baseline: Side, plan: readonly PlannedTrial[]): Side {
  for (const warning of checkBaseline(baseline, plan)) tell(`warning: ${warning}`);
  return baseline;
}

/** For `latest` or `latest:SETUP`. Undefined for any other baseline. With no run to choose yet, the night still runs. */
function latestGate(
  text: string,
  runsDir: string,
  plan: readonly PlannedTrial[],
  id: string | null,
): Gates | undefined {
  const [isLatest, setup] = /^latest(?::([^,]+))?$/.exec(text) ?? [];
  if (!isLatest) return undefined;
  const history = gateHistory(runsDir, id);
  const likely = latestBaseline(runsDir, history, { plan, id, setup }, null);
  if (likely) withWarnings(likely, plan);
  else
    tell(`warning: --baseline: no earlier run in ${runsDir} can be compared with this one, so it will not be judged.`);
  const baseline = (tonight: Night): Side | null => {
    const chosen = latestBaseline(runsDir, history, { plan, id: tonight.run.id, setup }, tonight);
    if (chosen) tell(`--baseline ${text} is ${[...new Set(chosen.map(({ run }) => run.id))].join(' and ')}.`);
    return chosen;
  };
  return { baseline, falls: history.falls };
}

/** Call this before the run starts, so that a typo is found before hours of work. */
export function gatesForRun({ minScore, baseline }: GateFlags, runsDir: string, plan: readonly PlannedTrial[]): Gates {
  const score = { minScore: readMinScore(minScore) };
  if (baseline === undefined) return score;
  return {
    ...score,
    ...(latestGate(baseline, runsDir, plan, null) ?? { baseline: withWarnings(readSide(baseline, runsDir), plan) }),
  };
}

/** As a baseline, `latest` is among the runs before the one that is resumed. */
export async function gatesForResume(flags: GateFlags & RunsFlags, runDir: string): Promise<Gates> {
  const minScore = readMinScore(flags.minScore);
  const run = readRun(runDir);
  if (run.race?.baseline) return { minScore, falls: gateHistory(path.dirname(runDir), run.id).falls };
  if (flags.baseline === undefined) return { minScore };
  const runsDir = await runsFolder(flags);
  const locate = (name: string): string => {
    const id = name === 'latest' ? listRunIds(runsDir).findLast((one) => /^\d{8}-/.test(one) && one < run.id) : name;
    if (id === undefined) throw new InputError(`--baseline: ${runsDir} holds no run before ${run.id}.`);
    const dir = findRun(runsDir, id);
    if (realpathSync(dir) !== realpathSync(runDir)) return dir;
    throw new InputError(`--baseline: ${path.basename(dir)} is the run being resumed.`, 'Name an earlier run.');
  };
  const plan = shareOf(run.plan, run.shard);
  const latest = latestGate(flags.baseline, runsDir, plan, run.id);
  return { minScore, ...(latest ?? { baseline: withWarnings(readSide(flags.baseline, runsDir, locate), plan) }) };
}

/** Says on stderr how each gate went, and returns the command's exit code. */
export async function applyGates(gates: Gates, { exitCode, result }: BatchEnd): Promise<number> {
  if (result === null || exitCode === EXIT.interrupted) return exitCode;
  const { results, warnings, entries } = judgeGates(result, gates);
  for (const warning of warnings) tell(`warning: ${warning}`);
  for (const { gate, status, message } of results) tell(`--${gate} ${WORDS[status]}: ${message}`);
  // Passing against a run that the user named says nothing of a fall from another.
  const kept = entries.filter(({ fall }) => fall !== null || gates.falls !== undefined);
  if (kept.length > 0)
    await writeGate(result.runDir, kept).catch((error: unknown) =>
      tell(`warning: The next night will not know how this gate went: ${messageOf(error)}`),
    );
  if (kept.some(({ fall }) => fall !== null))
    tell(`To make this run the baseline: ${TRIALBOX} decide ${result.run.id} --accept --reason TEXT`);
  return exitCodeAfter(exitCode, results);
}
