import { mkdir, rm } from 'node:fs/promises';
import { startAttempt } from '../bundle/trial-folder.js';
import type { TrialRecord } from '../bundle/trial-schema.js';
import { now } from '../common/clock.js';
import { messageOf } from '../common/errors.js';
import { startServices } from '../grading/services.js';
import { assertTaskWorks } from '../grading/suite-runs.js';
import { TaskFault } from '../grading/task-fault.js';
import { assertStillHolding, probeBoundaries } from '../sandbox/boundaries.js';
import { Sandbox } from '../sandbox/sandbox.js';
import type { RunningServices } from '../sandbox/services/running-services.js';
import { type AgentRun, AgentSession } from './agent-session.js';
import { capture } from './capture.js';
import { choosePatch, flagsOfPatch } from './choose-patch.js';
import type { Ending, TrialContext } from './context.js';
import { findEnding } from './ending.js';
import { unlessMisfit } from './misfit.js';
import { type Attempt, seal } from './seal.js';
import { findSwap, unlessSuppliesLost } from './host-changes.js';
import { type Verdict, flagsOfRun, judge } from './verdict.js';

/** The steps of a trial, in order. Null if its turn never came, so that the agent never started. */
async function takeSteps(attempt: Attempt): Promise<Verdict | null> {
  const { context, session, observed } = attempt;
  session.enter('preparing');
  await assertTaskWorks(context);
  const sandbox = await Sandbox.prepare(session.sandboxSpec);
  let services: RunningServices | undefined;
  try {
    await sandbox.load(context.task.repo.files, context.task.repo.gitFolder);
    observed.boundaries = await probeBoundaries(sandbox, context.spec);
    assertStillHolding(observed.boundaries, context.boundaries);
    services = await startServices(context.task, context.spec, context.signal);
    await services.offerTo(sandbox);

    session.enter('waiting');
    const endTurn = await waitForTurn(attempt, sandbox);
    if (endTurn === null) return null;

    await assertServicesUp(attempt, services);

    session.enter('working');
    observed.run = await session.run(sandbox);
    const ending = await endingOf(attempt, observed.run, sandbox).finally(endTurn);

    session.enter('verifying');
    observed.services = await services.report();
    void services.stop();
    observed.captured = await capture(context, sandbox);
    // The verifier need not wait for this. The `finally` does.
    void sandbox.destroy().catch(() => undefined);
    const { run } = observed;
    const chosen = await choosePatch(context, observed.captured, (one) => judge(context, session, run, one, ending));
    observed.captured = chosen.captured;
    return unlessMisfit(context, session, chosen.captured, chosen.verdict);
  } finally {
    await services?.stop();
    await sandbox
      .destroy()
      .catch((error: unknown) => context.log.warn({ error: messageOf(error) }, 'sandbox not removed'));
  }
}

/** A service that stopped while the trial waited for its turn is not the agent's doing. */
async function assertServicesUp({ context, observed }: Attempt, services: RunningServices): Promise<void> {
  observed.services = await services.report();
  const down = observed.services.find(({ stopped }) => stopped !== null);
  if (down === undefined) return;
  const problem = `its service "${down.name}" ${down.stopped} before the agent started`;
  throw new TaskFault(context.task, problem, 'Run "trialbox task check" on it.', { log: down.log, report: null });
}

async function endingOf(
  { context, session, observed }: Attempt,
  run: AgentRun,
  sandbox: Sandbox,
): Promise<Ending | null> {
  sandbox.assertGatewayReachable();
  const ending = await findEnding(context, session, run);
  observed.swap = await findSwap(context, session.ledger);
  if (observed.swap === null) return ending;
  session.ledger.doubt = null;
  return { outcome: 'provider_error', reason: observed.swap };
}

async function waitForTurn({ context, observed }: Attempt, sandbox: Sandbox): ReturnType<TrialContext['awaitTurn']> {
  const since = now();
  const endTurn = await context.awaitTurn(sandbox);
  observed.waitedMs = now() - since;
  return endTurn;
}

/** What becomes of a trial whose steps threw. Null if the run stopped before the agent started. */
function verdictAfter(error: unknown, { context, observed }: Attempt): Verdict | null {
  if (context.signal.aborted)
    return observed.run ? { outcome: 'interrupted', reason: 'the run was interrupted', grade: null } : null;
  if (error instanceof TaskFault) return { outcome: 'task_error', reason: error.message, grade: null };
  context.log.error({ err: error }, 'harness fault');
  return { outcome: 'harness_error', reason: messageOf(error), grade: null };
}

/**
 * Runs one trial and seals its record. Returns null, and leaves nothing, if the run stopped before the agent started.
 * Throws only if no record can be written.
 */
export async function runTrial(context: TrialContext): Promise<TrialRecord | null> {
  const startedAt = now();
  const { writer, attempt: number } = await startAttempt(
    context.dir,
    context.config.audit.planned ? context.mask.forAudit() : context.mask,
    context.config.encryption?.recipients,
  );
  try {
    await mkdir(context.tempDir, { recursive: true, mode: 0o700 });
    const session = new AgentSession(context, writer);
    const attempt: Attempt = { context, writer, session, number, startedAt, observed: { waitedMs: 0 } };
    const reached = await takeSteps(attempt).catch((error: unknown) => verdictAfter(error, attempt));
    if (reached === null) return await writer.discard().then(() => null);
    const verdict = await unlessSuppliesLost(context, reached);
    if (session.writeError !== null) throw session.writeError as Error;
    return await seal(attempt, verdict, [
      ...(verdict.grade?.flags ?? []),
      ...flagsOfPatch(attempt.observed.captured, verdict),
      ...(await flagsOfRun(context, session, attempt.observed)),
    ]);
  } finally {
    await Promise.allSettled([writer.close(), rm(context.tempDir, { recursive: true, force: true })]);
  }
}
