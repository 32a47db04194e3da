// What an agent is told at each start. A scenario's follow-ups start it again, in the same sandbox.
import type { AgentKind } from '../agents/agent.js';
import { fullPrompt } from '../task/prompt.js';

export interface Turn {
  message: string;
  answer: string;
}

/** An agent that cannot resume its own session is told the conversation so far. */
export function promptFor(kind: AgentKind, earlier: readonly Turn[], message: string): string {
  if (kind.resumes || earlier.length === 0) return fullPrompt(message);
  const history = earlier.map((turn) => `I wrote:\n${turn.message}\n\nYou answered:\n${turn.answer}`);
  return fullPrompt([...history, `Now I write:\n${message}`].join('\n\n'));
}
