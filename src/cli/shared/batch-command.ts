// What `run`, `resume`, `demo` and `audit` share: progress, Ctrl-C, the closing table and the exit code.
import { EventEmitter } from 'node:events';
import path from 'node:path';
import type { Audit } from '../../audit/audit-schema.js';
import { auditPlanOf } from '../../audit/read-audit.js';
import type { RunObserver } from '../../batch/observer.js';
import type { RunResult } from '../../batch/session.js';
import { answerOf } from '../../stats/answer.js';
import { rankTrials, summarizeSetups } from '../../stats/summary.js';
import { ContentReader } from '../../bundle/content.js';
import { signAsConfigured } from '../../bundle/integrity/sign.js';
import { RUN_FILES } from '../../bundle/layout.js';
import { didNotFit } from '../../bundle/outcome.js';
import type { Bundle } from '../../bundle/reader.js';
import { EXIT, ExplainedError, messageOf } from '../../common/errors.js';
import { listSome, plural } from '../../common/text.js';
import type { AuditConfig } from '../../config/audit-schema.js';
import { renderAudit } from '../../report/audit-view.js';
import { renderRun } from '../../report/run-view.js';
import { modelsThatDidNotFit } from '../../report/sweep.js';
import { writeReportPage } from '../../viewer/report-page.js';
import { catchInterrupt } from './interrupt.js';
import { type CommonFlags, TRIALBOX, present, tell } from './output.js';
import { showProgress } from './progress.js';

export interface ClosingFlags extends CommonFlags {
  identity?: string | undefined;
  /** For an audit: who may judge it. Left out, nobody does. */
  audit?: AuditConfig;
  /** JSON then has the scorecard alone, without the trials. */
  isAuditCommand?: boolean;
}

/** An audit is shown as its scorecard. */
function presentRun(flags: ClosingFlags, bundle: Bundle, audit: Audit | null): void {
  const trials = audit && flags.isAuditCommand ? {} : { trials: rankTrials(bundle.trials) };
  present(flags, { runDir: bundle.runDir, ...(audit ?? { answer: answerOf(bundle) }), ...trials }, (screen) =>
    audit ? renderAudit(audit, screen) : renderRun(bundle, screen),
  );
}

/** Returns the scorecard, or why there is none. */
async function gradeAudit(flags: ClosingFlags, bundle: Bundle): Promise<Audit | string> {
  try {
    const { gradeRun } = await import('../../audit/grade-run.js');
    return await gradeRun(bundle, await ContentReader.open(flags.identity), flags.audit);
  } catch (error) {
    if (!(error instanceof ExplainedError)) throw error;
    return `${error.message}\nThen grade the audit with: ${TRIALBOX} audit --regrade ${bundle.run.id}`;
  }
}

/** It can be made again, so a failure here spoils nothing. */
async function storeReport(bundle: Bundle): Promise<void> {
  const file = path.join(bundle.runDir, RUN_FILES.report);
  await writeReportPage(bundle).catch((error: unknown) =>
    tell(`warning: ${file} cannot be written: ${messageOf(error)}`),
  );
}

/** Shows a run that has been worked on, says what is left of it, and returns the exit code for that. */
export async function closeRun(
  flags: ClosingFlags,
  result: RunResult,
  wasInterrupted: boolean = false,
): Promise<number> {
  const graded = auditPlanOf(result.run) && !wasInterrupted ? await gradeAudit(flags, result) : null;
  // The run was signed before it had its grade.
  const unsigned = graded === null ? [] : await signAsConfigured(result);
  await storeReport(result);
  presentRun(flags, result, typeof graded === 'string' ? null : graded);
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
    ...new Set([...result.problems, ...unsigned]),
    typeof graded === 'string' && graded,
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

export async function runBatch(
  flags: ClosingFlags,
  work: (hooks: { observer: RunObserver; signal: AbortSignal }) => Promise<RunResult>,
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
  const exitCode = await closeRun(flags, result, interrupt.signal.aborted);
  return { exitCode: interrupt.signal.aborted ? EXIT.interrupted : exitCode, result };
}
