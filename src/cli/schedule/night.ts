// The hidden command that a schedule's script runs, with the lock held. Its output is the night's log.
import { existsSync } from 'node:fs';
import path from 'node:path';
import type { Command } from 'commander';
import { STATE_FILES, assignments } from '../../schedule/script.js';
import { describeAnswer } from '../../report/answer-wording.js';
import { describeSetups } from '../../report/notice.js';
import { answerOf } from '../../stats/answer.js';
import { neededTrials } from '../../stats/race-state.js';
import { trialsLeft } from '../../batch/run.js';
import type { RunResult } from '../../batch/session.js';
import { readBundleText } from '../../bundle/documents.js';
import { RUN_FILES } from '../../bundle/layout.js';
import { isCounted } from '../../bundle/outcome.js';
import { type Bundle, readBundle } from '../../bundle/reader.js';
import { writeAtomically } from '../../bundle/writer.js';
import { hasPassed } from '../../common/clock.js';
import { EXIT, ExplainedError, messageOf } from '../../common/errors.js';
import { plural } from '../../common/text.js';
import { batchEnds } from '../shared/batch-command.js';
import { type CommonFlags, tell } from '../shared/output.js';
import { buildProgram } from '../program.js';

interface CommandResult {
  exitCode: number;
  error?: string;
  /** Only the deadline kept it from going on. */
  ranOutOfTime?: boolean;
}

async function trialbox(args: readonly string[]): Promise<CommandResult> {
  let ranOutOfTime = false;
  const onEnd = ({ stoppedFor }: RunResult): void => void (ranOutOfTime = stoppedFor !== undefined);
  batchEnds.on('end', onEnd);
  try {
    await buildProgram().parseAsync(args, { from: 'user' });
    return { exitCode: Number(process.exitCode), ranOutOfTime };
  } catch (error) {
    tell(`error: ${messageOf(error)}`);
    return { exitCode: error instanceof ExplainedError ? error.exitCode : EXIT.incomplete, error: messageOf(error) };
  } finally {
    batchEnds.off('end', onEnd);
  }
}

/** Those of the flags of `run` that `resume` takes too, such as --slurm. */
function flagsForResume(runFlags: readonly string[]): string[] {
  const { commands } = buildProgram();
  const optionOf = (name: string, word: string): Command['options'][number] | undefined =>
    commands.find((command) => command.name() === name)?.options.find(({ long }) => long === word.split('=')[0]);
  const left = [...runFlags];
  const kept: string[] = [];
  for (let word = left.shift(); word !== undefined; word = left.shift()) {
    const value = optionOf('run', word)?.required && !word.includes('=') ? left.splice(0, 1) : [];
    if (optionOf('resume', word)) kept.push(word, ...value);
  }
  return kept;
}

/** Null if the schedule has had no run, or if that has been removed or cannot be read. */
function lastRunOf(record: string): { bundle: Bundle; isUnfinished: boolean } | null {
  try {
    const runDir = readBundleText(record);
    if (!runDir || !existsSync(path.join(runDir, RUN_FILES.run))) return null;
    const bundle = readBundle(runDir);
    return { bundle, isUnfinished: trialsLeft(bundle).length > 0 };
  } catch (error) {
    tell(`warning: This schedule's last run cannot be read, and is left as it is: ${messageOf(error)}`);
    return null;
  }
}

function statusOf({ exitCode, error }: CommandResult): string {
  const statuses: Record<number, string> = {
    [EXIT.done]: 'done',
    [EXIT.incomplete]: error === undefined ? 'incomplete' : 'failed',
    [EXIT.gateMissed]: 'gate-missed',
    [EXIT.interrupted]: 'interrupted',
  };
  return statuses[exitCode] ?? 'failed';
}

function tallyOf(bundle: Bundle | null): { planned: number; accepted: number; text: string } {
  if (bundle === null) return { planned: 0, accepted: 0, text: 'No run began.' };
  const planned = neededTrials(bundle).length;
  const counted = bundle.trials.filter(({ outcome }) => isCounted(outcome));
  const accepted = counted.filter(({ outcome }) => outcome === 'accepted').length;
  const unjudged = planned > counted.length ? `, ${planned - counted.length} not judged` : '';
  return { planned, accepted, text: `${accepted} of ${plural(planned, 'trial')} accepted${unjudged}.` };
}

export async function scheduleNight(
  stateDir: string,
  runFlags: string[],
  { config, until }: CommonFlags & { until?: Date },
): Promise<number> {
  const record = path.join(stateDir, STATE_FILES.lastRun);
  // --until is passed as a date, since "07:00" would mean tomorrow if the resumed run ended after it.
  const common = [...(config ? ['--config', config] : []), ...(until ? ['--until', until.toISOString()] : [])];
  const earlier = lastRunOf(record);
  const resumedDir = earlier?.isUnfinished ? earlier.bundle.runDir : '';
  const resumed = resumedDir ? await trialbox(['resume', resumedDir, ...common, ...flagsForResume(runFlags)]) : null;
  const afterResume = resumed && lastRunOf(record);

  // A run that cannot go on, as when its model has moved, must not cost this night and every later one.
  const isOver = hasPassed(until) || resumed?.exitCode === EXIT.interrupted || resumed?.ranOutOfTime;
  // The record changes only when a new run begins, so a server that is down for one night gives up nothing.
  const last = (isOver && resumed) || (await trialbox(['run', ...common, '--record-in', record, ...runFlags]));

  const latest = lastRunOf(record)?.bundle ?? null;
  const hasBegun = latest?.runDir !== earlier?.bundle.runDir;
  const bundle = last === resumed || hasBegun ? latest : null;
  const { planned, accepted, text } = tallyOf(bundle);
  const givenUp = hasBegun && afterResume?.isUnfinished ? ' It could not go on, and is left unfinished.' : '';
  const before =
    resumed && resumed !== last
      ? ` Resumed first (${statusOf(resumed)}): ${tallyOf(afterResume?.bundle ?? null).text}${givenUp}`
      : '';
  // Where every run takes more than a night, only resumed runs ever reach their gates.
  const decisive = resumed?.exitCode === EXIT.gateMissed && last.error === undefined ? resumed : last;
  const answer = bundle && answerOf(bundle);
  const said = answer ? describeAnswer(answer).join(' ') : '';
  // The gate that decides the night may be that of the resumed run.
  const shown = decisive === last ? bundle : afterResume?.bundle;
  const result = {
    TRIALBOX_STATUS: statusOf(decisive),
    TRIALBOX_SUMMARY: [`${last.error ?? text}${before}`, ...(shown ? describeSetups(shown) : []), said]
      .join(' ')
      .trim(),
    TRIALBOX_ANSWER: said,
    TRIALBOX_VERDICT: answer?.verdict ?? '',
    TRIALBOX_RUN_DIR: bundle?.runDir ?? '',
    TRIALBOX_RESUMED_RUN_DIR: resumedDir,
    TRIALBOX_ACCEPTED: accepted,
    TRIALBOX_TRIALS: planned,
  };
  await writeAtomically(path.join(stateDir, STATE_FILES.result), assignments(result));
  return decisive.exitCode;
}
