// Checks that an agent passes its instructions, skills and MCP tools on to the model. If it did not, a run would
// find that they make no difference.
import path from 'node:path';
import { mcpToolsOf } from '../agents/agents.js';
import { InputError } from '../common/errors.js';
import { listSome } from '../common/text.js';
import type { WireRequest } from '../gateway/wire.js';
import type { ReadyAgent } from '../trial/context.js';

const wordsIn = (text: string): string[] => text.match(/\p{L}{4,}/gu) ?? [];

/** `requests` are those of the preflight. */
export function assertVariantArrives({ agent, variant }: ReadyAgent, requests: readonly WireRequest[]): void {
  const key = `agents.${agent.name}`;
  const offered = [...new Set(requests.flatMap(({ offeredTools }) => offeredTools))];
  const lacking = mcpToolsOf(agent).filter((tool) => !offered.includes(tool));
  if (lacking.length > 0) {
    throw new InputError(
      `${key}.mcp: the agent did not offer the model ${listSome(lacking)}. It offered ${listSome(offered, 40)}.`,
      "Check the server's command and the names of its tools. It runs in the sandbox, with no network.",
    );
  }
  const sent = requests.map(({ body }) => body).join();
  const skill = agent.config.skills?.find((folder) => !sent.includes(path.basename(folder)));
  if (skill !== undefined) {
    throw new InputError(
      `${key}.skills: the agent did not tell the model of ${skill}.`,
      "Its SKILL.md must begin with front matter that has a description, and the folder's name as its name.",
    );
  }
  // An agent may leave out comments, and put another file in place of a line that names it.
  const words = wordsIn(variant?.instructions?.replace(/<!--[^]*?-->|^@.*/gm, '') ?? '');
  if (words.filter((word) => !sent.includes(word)).length > words.length / 10) {
    throw new InputError(
      `${key}.instructions: the agent did not give the model all of ${agent.config.instructions}.`,
      `Shorten the file, or check that nothing in ${key}.files, env or args takes its place.`,
    );
  }
}
