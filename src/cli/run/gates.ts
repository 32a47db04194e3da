// --min-score and --baseline, for `run` and `resume`.
import { realpathSync } from 'node:fs';
import path from 'node:path';
import { type GateResult, type Gates, checkBaseline, exitCodeAfter, judgeGates } from '../../stats/gates.js';
import { chooseBaseline, earlierNights } from '../../stats/latest-baseline.js';
import { shareOf } from '../../bundle/shards.js';
import { type Side, readSide } from '../../stats/side.js';
import { findRun, listRunIds, readRun } from '../../bundle/reader.js';
import type { PlannedTrial } from '../../bundle/run-schema.js';
import { EXIT, InputError } from '../../common/errors.js';
import { runsFolder } from '../../config/load.js';
import type { BatchEnd } from '../shared/batch-command.js';
import { tell } from '../shared/output.js';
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

function checked(baseline: Side, plan: readonly PlannedTrial[]): Side {
  for (const warning of checkBaseline(baseline, plan)) tell(`warning: ${warning}`);
  return baseline;
}

/** `latest` or `latest:SETUP`. Undefined for any other baseline. With no run to choose yet, the night still runs. */
function latestBaseline(
  text: string,
  runsDir: string,
  plan: readonly PlannedTrial[],
  runId: string | null,
): Gates['baseline'] {
  const [isLatest, setup] = /^latest(?::([^,]+))?$/.exec(text) ?? [];
  if (!isLatest) return undefined;
  const likely = chooseBaseline(earlierNights(runsDir, runId, setup), plan, null);
  if (likely) checked([likely], plan);
  else
    tell(`warning: --baseline: no earlier run in ${runsDir} can be compared with this one, so it will not be judged.`);
  return (tonight) => {
    const chosen = chooseBaseline(earlierNights(runsDir, tonight.run.id, setup), plan, tonight);
    if (chosen) tell(`--baseline ${text} is ${chosen.run.id}.`);
    return chosen && [chosen];
  };
}

/** Call this before the run starts, so that a typo costs no night. */
export function gatesForRun({ minScore, baseline }: GateFlags, runsDir: string, plan: readonly PlannedTrial[]): Gates {
  return {
    minScore: readMinScore(minScore),
    baseline:
      baseline === undefined
        ? undefined
        : (latestBaseline(baseline, runsDir, plan, null) ?? checked(readSide(baseline, runsDir), plan)),
  };
}

/** As a baseline, `latest` is among the runs before the one that is resumed. */
export async function gatesForResume(flags: GateFlags & RunsFlags, runDir: string): Promise<Gates> {
  const minScore = readMinScore(flags.minScore);
  if (flags.baseline === undefined) return { minScore };
  const run = readRun(runDir);
  const runsDir = await runsFolder(flags);
  const locate = (name: string): string => {
    const id = name === 'latest' ? listRunIds(runsDir).findLast((one) => /^\d{8}-/.test(one) && one < run.id) : name;
    if (id === undefined) throw new InputError(`--baseline: ${runsDir} holds no run before ${run.id}.`);
    const dir = findRun(runsDir, id);
    if (realpathSync(dir) !== realpathSync(runDir)) return dir;
    throw new InputError(`--baseline: ${path.basename(dir)} is the run being resumed.`, 'Name an earlier run.');
  };
  const plan = shareOf(run.plan, run.shard);
  const latest = latestBaseline(flags.baseline, runsDir, plan, run.id);
  return { minScore, baseline: latest ?? checked(readSide(flags.baseline, runsDir, locate), plan) };
}

/** Says on stderr how each gate went, and returns the command's exit code. */
export function applyGates(gates: Gates, { exitCode, result }: BatchEnd): number {
  if (result === null || exitCode === EXIT.interrupted) return exitCode;
  const { results, warnings } = judgeGates(result, gates);
  for (const warning of warnings) tell(`warning: ${warning}`);
  for (const { gate, status, message } of results) tell(`--${gate} ${WORDS[status]}: ${message}`);
  return exitCodeAfter(exitCode, results);
}
