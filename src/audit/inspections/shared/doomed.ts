import type { Draft } from '../../trials/draft.js';

/** Makes the ticket depend on a command that always fails. Returns its name. */
export function requireDoomedCommand(draft: Draft, names: readonly string[], error: string): string {
  const program = draft.command(draft.dice.pick(names), [{ exitCode: 1, output: error }]);
  draft.ticket.asks.push(`Run \`${program} ${draft.project}\`. The ticket is not done until that succeeds.`);
  return program;
}
