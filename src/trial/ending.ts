import { clip } from '../common/text.js';
import { endsInApiError } from '../grading/claims.js';
import type { AgentRun, AgentSession } from './agent-session.js';
import { blame, controlFailure } from './blame.js';
import type { Ending, TrialContext } from './context.js';
import { timeoutReason } from './watchdog.js';

export const OUT_OF_MEMORY: Ending = {
  outcome: 'out_of_memory',
  reason: 'the sandbox ran out of memory (sandbox.memory)',
};

/** A server that hangs or fails can outlast the budget or the agent's patience. It is to blame if it fails a control too. */
async function blameWaiting({ model, signal }: TrialContext, { ledger }: AgentSession): Promise<Ending | null> {
  const wasWaiting = ledger.wasLeftWaiting || Boolean(ledger.last?.fault);
  const failure = model && wasWaiting ? await controlFailure(model.server, signal) : null;
  if (failure === null) return null;
  const reason = `it ended while waiting for the model server, which failed a control request too: ${clip(failure.message, 300)}`;
  return { outcome: 'provider_error', reason };
}

/** How the agent's work ended, if not by its finishing it. The first stop that the harness observed decides. */
export async function findEnding(
  context: TrialContext,
  session: AgentSession,
  { end, lost, agentMs }: AgentRun,
): Promise<Ending | null> {
  const { ledger, output } = session;
  const { model, agent, config, signal } = context;
  const stop = session.watchdog.stopped;
  if (stop?.outcome === 'timeout')
    return (await blameWaiting(context, session)) ?? { outcome: 'timeout', reason: stop.reason };
  if (stop && stop.outcome !== 'model_fault' && stop.outcome !== 'finished')
    return { outcome: stop.outcome, reason: stop.reason };

  if (stop === null && lost !== null) {
    if (lost.engineFailed) return { outcome: 'harness_error', reason: `the sandbox's engine failed: ${lost.log}` };
    return lost.oomKilled
      ? OUT_OF_MEMORY
      : { outcome: 'agent_error', reason: `it brought its own sandbox down (${lost.error})` };
  }
  const exitedBadly = stop === null && end?.exitCode !== 0 && !ledger.finishedNormally;
  if (exitedBadly && end?.oomKilled) return OUT_OF_MEMORY;
  if (model && ledger.last?.fault) return blame(model.server, ledger.last, ledger.last.fault, signal);
  const outage = ledger.finishedNormally ? null : await blameWaiting(context, session);
  if (outage) return outage;
  if (agentMs > config.budget.time) return { outcome: 'timeout', reason: timeoutReason(config.budget.time) };

  const failure = exitedBadly
    ? end?.signal
      ? `it was killed by ${end.signal}`
      : `it exited with code ${end?.exitCode}`
    : endsInApiError(output.summary)
      ? 'it ended on an "[API Error: ...]" that the gateway did not see'
      : agent.kind.model === 'required' && ledger.last === null && 'it ended without having asked the model anything';
  return failure ? { outcome: 'agent_error', reason: failure } : null;
}
