import { InputError } from '../common/errors.js';
import { GUEST } from '../guest/protocol.js';
import type { Agent, AgentKind } from './agent.js';
import { withProgramsOf } from './packages.js';

export const commandOf = ({ config: { command = [], package: pinned } }: Agent): string[] =>
  pinned === undefined ? command : withProgramsOf(GUEST.kit, command);

export function reviewCommand({ name, config }: Agent): string[] {
  if (config.command) return [];
  throw new InputError(`agents.${name} has no command.`, 'Add one, such as "command: [my-agent, --yes]".');
}

/** Any program: the prompt on stdin, the summary on stdout. */
export const command: AgentKind = {
  model: 'optional',
  takesCommand: true,
  review: reviewCommand,
  launch: ({ agent, prompt }) => ({ argv: commandOf(agent), stdin: prompt }),
};

/** Applies the task's own fix, through the same hand-over as any other agent's. */
export const reference: AgentKind = {
  model: 'unused',
  launch: ({ solutionPatch }) => ({
    argv: [
      'sh',
      '-c',
      'git apply --whitespace=nowarn && printf "$0"',
      'Applied the reference fix.\\nSTATUS: done\\nTESTS: not-run\\n',
    ],
    stdin: solutionPatch ?? '',
  }),
};

export const noop: AgentKind = {
  model: 'unused',
  launch: () => ({ argv: ['sh', '-c', ':'], stdin: '' }),
};
