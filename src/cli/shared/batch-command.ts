// What `run`, `resume`, `demo` and `audit` share: progress, Ctrl-C, the closing table and the exit code.
import { EventEmitter } from 'node:events';
import path from 'node:path';
import type { RunObserver } from '../../batch/observer.js';
import type { RunResult } from '../../batch/session.js';
import { answerOf } from '../../stats/answer.js';
import { rankTrials, summarizeSetups } from '../../stats/summary.js';
import { RUN_FILES } from '../../bundle/layout.js';
import { didNotFit } from '../../bundle/outcome.js';
import type { Bundle } from '../../bundle/reader.js';
import { EXIT, messageOf } from '../../common/errors.js';
import { listSome, plural } from '../../common/text.js';
import { renderRun } from '../../report/run-view.js';
import { modelsThatDidNotFit } from '../../report/sweep.js';
import type { Screen } from '../../report/terminal.js';
import { writeReportPage } from '../../viewer/report-page.js';
import { catchInterrupt } from './interrupt.js';
import { type CommonFlags, TRIALBOX, present, tell } from './output.js';
import { showProgress } from './progress.js';

/** What the end of a command shows of its run. */
export interface Conclusion {
  /** For --json, after `runDir`. */
  document: object;
  render: (screen: Screen) => string;
  /** Any of these makes the run incomplete. */
  problems: string[];
}

export function conclusionOf(bundle: Bundle): Conclusion {
  return {
    document: { answer: answerOf(bundle), trials: rankTrials(bundle.trials) },
    render: (screen) => renderRun(bundle, screen),
    problems: [],
  };
}

/** The page can be made again, so a failure is only a warning. */
async function storeReport(bundle: Bundle): Promise<void> {
  const file = path.join(bundle.runDir, RUN_FILES.report);
  await writeReportPage(bundle).catch((error: unknown) =>
    tell(`warning: ${file} cannot be written: ${messageOf(error)}`),
  );
}

/** Shows a run that has been worked on, says what is left of it, and returns the exit code for that. */
export async function closeRun(
  flags: CommonFlags,
  result: RunResult,
  { document, render, problems }: Conclusion = conclusionOf(result),
): Promise<number> {
  await storeReport(result);
  present(flags, { runDir: result.runDir, ...document }, render);
  const setups = summarizeSetups(result);
  const count = (kind: 'excluded' | 'unfinished'): number => setups.reduce((sum, setup) => sum + setup[kind], 0);
  const unfinished = count('unfinished');
  // A run keeps its tasks as they were, so one that was broken from the start stays so.
  const broken = (result.run.setAside ?? []).map(({ id }) => id);
  const tooLarge = modelsThatDidNotFit(result);
  const excluded =
    count('excluded') - result.trials.filter((one) => broken.includes(one.task) || didNotFit(one)).length;
  const resume = `${TRIALBOX} resume ${result.run.id}`;
  const notes = [
    ...new Set([...result.problems, ...problems]),
    result.stoppedFor && `The run stopped in time for ${result.stoppedFor.toLocaleString()}.`,
    unfinished > 0 && `${plural(unfinished, 'trial')} did not finish. Go on with: ${resume}`,
    broken.length > 0 && `Set aside: ${listSome(broken)}. See what is wrong with: ${TRIALBOX} task check`,
    tooLarge.length > 0 && `Did not fit: ${listSome(tooLarge)}. With more memory free, try: ${resume} --retry-excluded`,
    excluded > 0 && `${plural(excluded, 'trial')} could not be judged. Try again with: ${resume} --retry-excluded`,
  ].filter(Boolean);
  tell(['', ...notes, `Bundle: ${result.runDir}`].join('\n'));
  return notes.length > 0 ? EXIT.incomplete : EXIT.done;
}

export interface BatchEnd {
  exitCode: number;
  /** Null if it was interrupted before there was a bundle. */
  result: RunResult | null;
}

/** Tells a schedule, which runs whole commands, what their exit codes do not. */
export const batchEnds = new EventEmitter<{ end: [RunResult] }>();

/** `conclude` is not called after Ctrl-C, when the run is shown as it stands. */
export async function runBatch(
  flags: CommonFlags,
  work: (hooks: { observer: RunObserver; signal: AbortSignal }) => Promise<RunResult>,
  conclude?: (bundle: Bundle) => Promise<Conclusion>,
): Promise<BatchEnd> {
  const progress = showProgress();
  const interrupt = catchInterrupt(() => progress.onStatus('Stopping. Press Ctrl-C again to quit at once.'));
  let result: RunResult;
  try {
    result = await work({ observer: progress, signal: interrupt.signal });
  } catch (error) {
    if (!interrupt.signal.aborted) throw error;
    if (flags.json) present(flags, { runDir: null, trials: [] }, () => '');
    return { exitCode: EXIT.interrupted, result: null };
  } finally {
    progress.stop();
    interrupt.release();
  }

  batchEnds.emit('end', result);
  if (!flags.json && process.stdout.isTTY) tell('');
  const { aborted } = interrupt.signal;
  const exitCode = await closeRun(flags, result, aborted ? undefined : await conclude?.(result));
  return { exitCode: aborted ? EXIT.interrupted : exitCode, result };
}
