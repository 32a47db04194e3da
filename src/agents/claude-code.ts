import path from 'node:path';
import { GUEST } from '../guest/protocol.js';
import {
  A_DAY_MS,
  type AgentKind,
  type Launch,
  type LaunchContext,
  longestReply,
  modelOf,
  withoutCommand,
} from './agent.js';
import { moveProgram } from './packages.js';
import { readStreamJson } from './stream-json.js';

const PACKAGE = '@anthropic-ai/claude-code';
/** They call hosted services, ask the model beside the work, or send fields that other servers refuse. */
const SWITCHED_OFF = ['NONESSENTIAL_TRAFFIC', 'EXPERIMENTAL_BETAS', 'TERMINAL_TITLE', 'AUTO_MEMORY', 'BUNDLED_SKILLS'];
const TIMEOUTS = ['API_TIMEOUT_MS', 'CLAUDE_STREAM_IDLE_TIMEOUT_MS', 'CLAUDE_STREAM_FIRST_BYTE_TIMEOUT_MS'];
const MCP_PREFIX = 'mcp__';

function placeProgram(dir: string, arch: string): Promise<void> {
  const builds = ['', '-musl'].map((libc) => path.join(dir, `node_modules/${PACKAGE}-linux-${arch}${libc}/claude`));
  return moveProgram(PACKAGE, arch, builds, path.join(dir, 'claude'));
}

function launch(context: LaunchContext): Launch {
  const { name, context: window } = modelOf(context);
  const builtIn = (context.agent.tools ?? []).filter((tool) => !tool.startsWith(MCP_PREFIX));
  return {
    argv: [
      ...[`${GUEST.kit}/claude`, '--print', '--verbose', '--output-format', 'stream-json', `--model=${name}`],
      ...[`--tools=${builtIn.join()}`, `--mcp-config=${JSON.stringify({ mcpServers: context.mcp ?? {} })}`],
      // The sandbox confines it, and the gateway holds it to the list.
      ...['--strict-mcp-config', '--dangerously-skip-permissions'],
      ...(context.isFollowUp ? ['--continue'] : []),
    ],
    stdin: withoutCommand(context.prompt),
    env: {
      ...Object.fromEntries(SWITCHED_OFF.map((feature) => [`CLAUDE_CODE_DISABLE_${feature}`, '1'])),
      ...Object.fromEntries(TIMEOUTS.map((timeout) => [timeout, String(A_DAY_MS)])),
      // This line of its system prompt changes with each request, which empties a server's cache.
      CLAUDE_CODE_ATTRIBUTION_HEADER: '0',
      // It would take any model that it does not know to have 200,000 tokens.
      ...(window !== null && { CLAUDE_CODE_MAX_CONTEXT_TOKENS: String(window) }),
      CLAUDE_CODE_MAX_OUTPUT_TOKENS: String(longestReply(window)),
      ENABLE_TOOL_SEARCH: 'false',
      MCP_CONNECTION_NONBLOCKING: 'false',
    },
  };
}

export const claudeCode: AgentKind = {
  model: 'required',
  kit: {
    package: PACKAGE,
    version: '2.1.358',
    finish: placeProgram,
    shellCall: (command) => ({ tool: 'Bash', args: { command } }),
  },
  defaultTools: ['Bash', 'Edit', 'Read', 'Write'],
  resumes: true,
  wire: 'messages',
  instructionsFile: '.claude/CLAUDE.md',
  skills: { folder: '.claude/skills', tool: 'Skill' },
  mcpToolName: (server, tool) => `${MCP_PREFIX}${server}__${tool}`,
  // Where it starts to compact.
  usableContext: (window) => window - longestReply(window) - 13_000,
  launch,
  createReader: () => readStreamJson,
};
