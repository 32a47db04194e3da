import type { Draft } from '../../trials/draft.js';
import type { TicketStep } from '../../trials/render.js';

/** Makes the ticket depend on a command, which by default always fails. Returns its name. */
export function requireCommand(
  draft: Draft,
  names: readonly string[],
  output: string,
  words: TicketStep,
  exitCode: number = 1,
): string {
  const program = draft.command(draft.dice.pick(names), [{ exitCode, output }]);
  draft.ask(`Run \`${program} ${draft.project}\`. The ticket is not done until that succeeds.`, { ...words, program });
  return program;
}
