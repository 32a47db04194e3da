import { stringify } from 'smol-toml';
import { z } from 'zod';
import { GUEST } from '../guest/protocol.js';
import {
  A_DAY_MS,
  type Agent,
  type AgentKind,
  type Launch,
  type LaunchContext,
  modelOf,
  nodeCommand,
} from './agent.js';
import type { AgentEvent } from './events.js';

const PACKAGE = '@openai/codex';
const PINNED = '0.177.3';
/** They call hosted services, offer further tools, or wait for a lost server without end. */
const FEATURES_OFF = [
  ...['plugins', 'remote_plugin', 'apps', 'goals', 'view_image', 'shell_snapshot'],
  ...['unbounded_connection_retries', 'model_catalog_lookup'],
];

function launch(context: LaunchContext): Launch {
  const { agent, prompt } = context;
  const model = modelOf(context);
  // Unless a server is required, Codex begins without it if it is slow to start.
  const servers = Object.entries(context.mcp ?? {}).map(
    ([name, server]) => [name, { ...server, required: true }] as const,
  );
  const config = stringify({
    model: model.name,
    model_provider: 'local',
    model_context_window: model.context,
    check_for_update_on_startup: false,
    web_search: 'disabled',
    // A login shell would replace the image's PATH.
    allow_login_shell: false,
    agents: { enabled: false },
    analytics: { enabled: false },
    feedback: { enabled: false },
    skills: { bundled: { enabled: false } },
    tools: { experimental_request_user_input: { enabled: false } },
    features: Object.fromEntries(FEATURES_OFF.map((feature) => [feature, false])),
    mcp_servers: Object.fromEntries(servers),
    model_providers: {
      local: { name: 'local', base_url: model.baseUrl, wire_api: 'responses', stream_idle_timeout_ms: A_DAY_MS },
    },
  });
  return {
    argv: nodeCommand(
      ...[`${GUEST.kit}/node_modules/${PACKAGE}/bin/codex.js`, 'exec', '--json', '--skip-git-repo-check'],
      // Another release may not know every setting.
      ...(agent.version === PINNED ? ['--strict-config'] : []),
      // Its own sandbox cannot start inside this one, and would then run no command at all.
      '--dangerously-bypass-approvals-and-sandbox',
      ...(context.isFollowUp ? ['resume', '--last', '-'] : ['-']),
    ),
    stdin: prompt,
    files: { [`${GUEST.home}/.codex/config.toml`]: config },
  };
}

function review({ name, tools }: Agent): string[] {
  const cure = `Add it to agents.${name}.tools.`;
  if (!tools?.includes('exec_command')) return [`Codex reads and edits files only through exec_command. ${cure}`];
  return tools.includes('write_stdin') ? [] : [`Codex waits for a long command with write_stdin. ${cure}`];
}

const call = { id: z.string(), status: z.string() };
const itemSchema = z.discriminatedUnion('type', [
  z.object({ type: z.literal('agent_message'), text: z.string() }),
  z.object({ type: z.literal('reasoning'), text: z.string() }),
  z.object({ type: z.literal('error'), message: z.string() }),
  z.object({ type: z.literal('command_execution'), ...call, command: z.string(), aggregated_output: z.string() }),
  z.object({ type: z.literal('file_change'), ...call, changes: z.array(z.unknown()) }),
]);
const lineSchema = z.discriminatedUnion('type', [
  z.object({ type: z.literal('thread.started') }),
  z.object({ type: z.literal('turn.completed') }),
  z.object({ type: z.literal('turn.failed'), error: z.object({ message: z.string() }) }),
  z.object({ type: z.literal('error'), message: z.string() }),
  z.object({ type: z.enum(['item.started', 'item.completed']), item: itemSchema }),
]);
type Item = z.output<typeof itemSchema>;

/** So that memory stays flat, whatever is printed. */
const MOST_OPEN_CALLS = 1000;

/** To Codex, a turn is the whole run. Calls that it refuses do not show at all. */
function createReader(): (line: unknown) => AgentEvent[] {
  const openCalls = new Set<string>();
  let answer = '';

  const readCall = (item: Extract<Item, { id: string }>, isDone: boolean): AgentEvent[] => {
    const { id } = item;
    const [name, input, output] =
      item.type === 'file_change'
        ? ['apply_patch', { changes: item.changes }, '']
        : ['exec_command', { command: item.command }, item.aggregated_output];
    const events: AgentEvent[] = [];
    if (!openCalls.delete(id)) {
      answer = '';
      events.push({ type: 'tool_call', id, name, input: JSON.stringify(input) });
    }
    if (isDone) events.push({ type: 'tool_result', id, output, isError: item.status !== 'completed' });
    else if (openCalls.size < MOST_OPEN_CALLS) openCalls.add(id);
    return events;
  };

  const readItem = (item: Item, isDone: boolean): AgentEvent[] => {
    if ('id' in item) return readCall(item, isDone);
    if (!isDone) return [];
    if (item.type === 'error') return [{ type: 'notice', text: item.message }];
    if (item.type === 'reasoning') return [{ type: 'reasoning', text: item.text }];
    answer = item.text;
    return [{ type: 'message', text: item.text }];
  };

  return (raw) => {
    const line = lineSchema.safeParse(raw).data;
    switch (line?.type) {
      case 'thread.started':
        return [{ type: 'started', version: null }];
      case 'item.started':
      case 'item.completed':
        return readItem(line.item, line.type === 'item.completed');
      // Mostly a retry. One that ends the run comes again as turn.failed.
      case 'error':
        return [{ type: 'notice', text: line.message }];
      case 'turn.failed':
        return [{ type: 'error', text: line.error.message }];
      case 'turn.completed':
        return [{ type: 'finished', text: answer }];
      case undefined:
        return [];
    }
  };
}

export const codex: AgentKind = {
  model: 'required',
  kit: { package: PACKAGE, version: PINNED, shellCall: (cmd) => ({ tool: 'exec_command', args: { cmd } }) },
  defaultTools: ['exec_command', 'write_stdin'],
  resumes: true,
  wire: 'responses',
  instructionsFile: '.codex/AGENTS.md',
  skills: { folder: '.agents/skills', tool: 'exec_command' },
  mcpToolName: (_, tool) => tool,
  review,
  // Where it starts to compact.
  usableContext: (window) => Math.floor(window * 0.9),
  launch,
  createReader,
};
