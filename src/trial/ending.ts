import { endsInApiError } from '../grading/claims.js';
import type { AgentRun, AgentSession } from './agent-session.js';
import { blameFailure } from './blame.js';
import { blameWaiting } from './blame-waiting.js';
import type { Ending, TrialContext } from './context.js';
import type { InquiryResult, Inquiry } from './inquiry.js';
import { timeoutReason } from './watchdog.js';

export const OUT_OF_MEMORY: Ending = {
  outcome: 'out_of_memory',
  reason: 'the sandbox ran out of memory (sandbox.memory)',
};

const agentError = (reason: string): Ending => ({ outcome: 'agent_error', reason });

/** How the agent's work ended, if not by its finishing it. The first stop that the harness observed decides. */
export async function findEnding(
  context: TrialContext,
  session: AgentSession,
  { end, lost, agentMs }: AgentRun,
): Promise<Ending | null> {
  const { ledger, output } = session;
  const { model, agent, config, signal } = context;
  const stop = session.watchdog.stopped;
  const inquire = async (blame: (inquiry: Inquiry) => Promise<InquiryResult>): Promise<Ending | null> => {
    if (model === null) return null;
    const { ending, doubt, misfit } = await blame({ model, agent, config, signal, ledger });
    ledger.doubt = doubt ?? null;
    session.misfit = misfit ?? null;
    return ending;
  };
  if (stop?.outcome === 'timeout') return (await inquire(blameWaiting)) ?? { outcome: 'timeout', reason: stop.reason };
  if (stop && stop.outcome !== 'model_fault' && stop.outcome !== 'finished')
    return { outcome: stop.outcome, reason: stop.reason };

  if (stop === null && lost !== null) {
    if (lost.engineFailed) return { outcome: 'harness_error', reason: `the sandbox's engine failed: ${lost.log}` };
    return lost.oomKilled ? OUT_OF_MEMORY : agentError(`it brought its own sandbox down (${lost.error})`);
  }
  const exitedBadly = stop === null && end?.exitCode !== 0 && !ledger.finishedNormally;
  if (exitedBadly && end?.oomKilled) return OUT_OF_MEMORY;
  const { last } = ledger;
  const fault = last?.fault;
  if (fault) return inquire((inquiry) => blameFailure(inquiry, last, fault));
  const outage = ledger.finishedNormally ? null : await inquire(blameWaiting);
  if (outage) return outage;
  if (agentMs > config.budget.time) return { outcome: 'timeout', reason: timeoutReason(config.budget.time) };

  if (exitedBadly)
    return agentError(end?.signal ? `it was killed by ${end.signal}` : `it exited with code ${end?.exitCode}`);
  if (endsInApiError(output.summary) && !ledger.answeredInReasoning)
    return agentError('it ended on an "[API Error: ...]" that the gateway did not see');
  if (agent.kind.model === 'required' && ledger.last === null)
    return agentError('it ended without having asked the model anything');
  return null;
}
