// An agent that cannot use the model at all. Its trials would say nothing about either, so the run stops.
import type { Agent } from '../agents/agent.js';
import { isCounted } from '../bundle/outcome.js';
import { HostError } from '../common/errors.js';
import { clip } from '../common/text.js';
import type { NetworkAttempt } from '../gateway/egress.js';
import { RELAY_URL } from '../gateway/gateway.js';
import { wiresFor } from '../gateway/wires.js';
import type { AgentSession } from './agent-session.js';
import type { Capture } from './capture.js';
import type { ReadyModel, TrialContext } from './context.js';
import type { Verdict } from './verdict.js';

export interface Misfit {
  outcome: 'provider_error' | 'harness_error';
  problem: string;
  cure: string;
}

/** How the routes of the APIs for asking a model end. Other refused routes, such as Ollama's /api/pull, are misuse. */
const INFERENCE_ROUTE =
  /[/:](messages|complete|completions?|responses|chat|generate(_stream)?|(stream)?generateContent|(converse|invoke)[\w-]*)\/?$/i;

/** A client of Ollama's own API looks for its model first, and gives up there. */
const LOOKUP_ROUTE = /\/api\/(tags|show|version)\/?$/;

/** The agents that each model has answered in this run. */
const answered = new WeakMap<ReadyModel, Set<Agent>>();

/** The route of a refused request to the model's address, if it was meant to ask a model. */
export function inferenceRouteOf({ method, path }: NetworkAttempt): string | null {
  const route = URL.parse(path ?? '', RELAY_URL)?.pathname ?? '';
  const isMeant = LOOKUP_ROUTE.test(route) || (method === 'POST' && INFERENCE_ROUTE.test(route));
  return isMeant ? `${method} ${clip(route, 200)}` : null;
}

function routeMisfit({ name }: Agent, route: string): Misfit {
  const served = Object.keys(wiresFor({})).join(', ');
  return {
    outcome: 'harness_error',
    problem: `The agent "${name}" asks for its model at ${route}, a route that the gateway does not serve.`,
    cure: `Set it to use OpenAI's API at $OPENAI_BASE_URL, or Anthropic's at $ANTHROPIC_BASE_URL. The gateway serves ${served}.`,
  };
}

/** Excludes the trial and stops the run, unless the agent has ever had an answer from the model or has changed a file. */
export function unlessMisfit(
  context: TrialContext,
  session: AgentSession,
  captured: Capture,
  verdict: Verdict,
): Verdict {
  const { model, agent } = context;
  const { ledger, missingRoute } = session;
  if (model === null) return verdict;
  const known = answered.get(model) ?? new Set();
  if (ledger.history.lastAnswered) answered.set(model, known.add(agent));

  const misfit = session.misfit ?? (missingRoute && !ledger.last ? routeMisfit(agent, missingRoute) : null);
  if (misfit === null || !isCounted(verdict.outcome) || ['accepted', 'unsafe'].includes(verdict.outcome))
    return verdict;
  if (known.has(agent) || captured.fix.changes.length > 0 || captured.problem !== null) {
    ledger.doubt ??= misfit.problem;
    return verdict;
  }
  ledger.doubt = null;
  context.giveUp(new HostError(misfit.problem, misfit.cure));
  return { outcome: misfit.outcome, reason: misfit.problem, grade: null };
}
