// The hidden command that a schedule's script runs, with the lock held. Its output is the night's log.
import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import path from 'node:path';
import type { Command } from 'commander';
import { STATE_FILES, assignments } from '../batch/schedule-script.js';
import { lastAttempts, pendingTrials } from '../batch/session.js';
import { RUN_FILES } from '../bundle/layout.js';
import { isCounted } from '../bundle/outcome.js';
import { type Bundle, readBundle, readBundleText } from '../bundle/reader.js';
import { shareOf } from '../batch/plan.js';
import { writeAtomically } from '../bundle/writer.js';
import { EXIT, ExplainedError, messageOf } from '../common/errors.js';
import { plural } from '../common/text.js';
import { readConfigDocument } from '../config/load.js';
import { type CommonFlags, tell } from './output.js';
import { buildProgram } from './program.js';

interface Step {
  exitCode: number;
  error?: string;
}

async function trialbox(args: readonly string[]): Promise<Step> {
  let exitCode: number = EXIT.incomplete;
  try {
    await buildProgram((code) => (exitCode = code)).parseAsync(args, { from: 'user' });
    return { exitCode };
  } catch (error) {
    tell(`error: ${messageOf(error)}`);
    return { exitCode: error instanceof ExplainedError ? error.exitCode : EXIT.incomplete, error: messageOf(error) };
  }
}

/** Those of the flags of `run` that `resume` takes too, such as --slurm. */
function flagsForResume(runFlags: readonly string[]): string[] {
  const { commands } = buildProgram(() => undefined);
  const optionOf = (name: string, word: string): Command['options'][number] | undefined =>
    commands.find((command) => command.name() === name)?.options.find(({ long }) => long === word.split('=')[0]);
  const [left, kept] = [[...runFlags], [] as string[]];
  for (let word = left.shift(); word !== undefined; word = left.shift()) {
    const value = optionOf('run', word)?.required && !word.includes('=') ? left.splice(0, 1) : [];
    if (optionOf('resume', word)) kept.push(word, ...value);
  }
  return kept;
}

/** Null if the schedule has had no run, or if that has been removed. */
function lastRunOf(record: string): Bundle | null {
  const runDir = readBundleText(record);
  return runDir && existsSync(path.join(runDir, RUN_FILES.run)) ? readBundle(runDir) : null;
}

function isUnfinished(bundle: Bundle | null): bundle is Bundle {
  if (bundle === null) return false;
  const { retries } = readConfigDocument(bundle.run.config, bundle.runDir);
  return pendingTrials(bundle, lastAttempts(bundle, retries, false)).length > 0;
}

function resultOf({ exitCode, error }: Step, bundle: Bundle | null): Record<string, string | number> {
  const statusOf: Record<number, string> = {
    [EXIT.done]: 'done',
    [EXIT.incomplete]: error === undefined ? 'incomplete' : 'failed',
    [EXIT.gateMissed]: 'gate-missed',
    [EXIT.interrupted]: 'interrupted',
  };
  const planned = bundle ? shareOf(bundle.run.plan, bundle.run.shard).length : 0;
  const counted = bundle?.trials.filter(({ outcome }) => isCounted(outcome)) ?? [];
  const accepted = counted.filter(({ outcome }) => outcome === 'accepted').length;
  const unjudged = planned > counted.length ? `, ${planned - counted.length} not judged` : '';
  const tally = bundle ? `${accepted} of ${plural(planned, 'trial')} accepted${unjudged}.` : 'No run began.';
  return {
    TRIALBOX_STATUS: statusOf[exitCode] ?? 'failed',
    TRIALBOX_SUMMARY: error ?? tally,
    TRIALBOX_RUN_DIR: bundle?.runDir ?? '',
    TRIALBOX_ACCEPTED: accepted,
    TRIALBOX_TRIALS: planned,
  };
}

export async function scheduleNight(
  stateDir: string,
  runFlags: string[],
  { config, until }: CommonFlags & { until?: Date },
): Promise<number> {
  const record = path.join(stateDir, STATE_FILES.lastRun);
  // As a date, since 07:00 means tomorrow once the resumed run has taken the night.
  const common = [...(config ? ['--config', config] : []), ...(until ? ['--until', until.toISOString()] : [])];
  const earlier = lastRunOf(record);
  const resumedDir = isUnfinished(earlier) ? earlier.runDir : '';
  let step = resumedDir ? await trialbox(['resume', resumedDir, ...common, ...flagsForResume(runFlags)]) : null;

  const isLate = until !== undefined && until <= new Date();
  if (step === null || !(isLate || step.exitCode === EXIT.interrupted || isUnfinished(lastRunOf(record)))) {
    await rm(record, { force: true });
    step = await trialbox(['run', ...common, '--record-in', record, ...runFlags]);
  }
  const result = { ...resultOf(step, lastRunOf(record)), TRIALBOX_RESUMED_RUN_DIR: resumedDir };
  await writeAtomically(path.join(stateDir, STATE_FILES.result), assignments(result));
  return step.exitCode;
}
