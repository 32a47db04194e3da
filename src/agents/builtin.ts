import { InputError } from '../common/errors.js';
import { suggest } from '../common/text.js';
import { GUEST } from '../guest/protocol.js';
import { type AgentKind, nodeCommand } from './agent.js';
import { readEventLine } from './events.js';

const TOOLS = ['run_shell_command', 'edit', 'write_file'];

export const builtin: AgentKind = {
  model: 'required',
  defaultTools: TOOLS,
  review: ({ name, tools }) => {
    const unknown = tools?.find((tool) => !TOOLS.includes(tool));
    if (unknown !== undefined)
      throw new InputError(`agents.${name}.tools: builtin has no "${unknown}".`, suggest(unknown, TOOLS));
    return [];
  },
  // It goes on from the session that it finds in its home.
  resumes: true,
  launch: ({ agent, prompt }) => ({
    argv: nodeCommand(`${GUEST.code}/builtin-agent.mjs`, ...(agent.tools ?? [])),
    stdin: prompt,
  }),
  createReader: () => readEventLine,
};
