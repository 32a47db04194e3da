import { z } from 'zod';
import { GUEST } from '../guest/protocol.js';
import {
  A_DAY_MS,
  type AgentKind,
  type Launch,
  type LaunchContext,
  PLACEHOLDER_KEY,
  longestReply,
  modelOf,
  nodeCommand,
  withoutCommand,
} from './agent.js';
import type { AgentEvent } from './events.js';

const PACKAGE = '@earendil-works/pi-coding-agent';
const FOLDER = '.pi/agent';
const QUIET_FILE = `${GUEST.home}/.pi/quiet.cjs`;
/** With each token it prints the whole reply so far, so one long reply would burst `caps.output`. */
const QUIET = String.raw`const { write } = process.stdout;
process.stdout.write = (text, ...rest) =>
  write.call(process.stdout, /^\{"type":"(message|tool_execution)_update"/.test(text) ? '' : text, ...rest);`;

function launch(context: LaunchContext): Launch {
  const { baseUrl, name, context: window } = modelOf(context);
  const tools = context.agent.tools ?? [];
  const local = {
    ...{ baseUrl, api: 'openai-completions', apiKey: PLACEHOLDER_KEY },
    compat: { supportsDeveloperRole: false, supportsStore: false, maxTokensField: 'max_tokens' },
    models: [{ id: name, contextWindow: window ?? undefined, maxTokens: longestReply(window) }],
  };
  const settings = {
    ...{ defaultProvider: 'local', defaultModel: name, retry: { provider: { timeoutMs: A_DAY_MS } } },
    // Its own reserves take up more than all of a small window.
    compaction: {
      reserveTokens: longestReply(window),
      keepRecentTokens: Math.min(20_000, Math.floor((window ?? Infinity) / 4)),
    },
  };
  return {
    argv: nodeCommand(
      ...['--require', QUIET_FILE, `${GUEST.kit}/node_modules/.bin/pi`, '--mode', 'json', '--offline'],
      ...['--provider', 'local', '--model', name, ...(tools.length > 0 ? ['--tools', tools.join()] : ['--no-tools'])],
      ...(context.isFollowUp ? ['--continue'] : []),
    ),
    stdin: withoutCommand(context.prompt),
    files: {
      [QUIET_FILE]: QUIET,
      [`${GUEST.home}/${FOLDER}/models.json`]: JSON.stringify({ providers: { local } }),
      [`${GUEST.home}/${FOLDER}/settings.json`]: JSON.stringify(settings),
    },
  };
}

const blocks = z.array(z.object({ text: z.string().optional(), thinking: z.string().optional() }));
const reply = z.object({ role: z.literal('assistant'), content: blocks, errorMessage: z.string().optional() });
const call = { toolCallId: z.string(), toolName: z.string() };
const lineSchema = z.discriminatedUnion('type', [
  z.object({ type: z.literal('session') }),
  z.object({ type: z.literal('message_end'), message: reply.extend({ stopReason: z.string() }) }),
  z.object({ type: z.literal('tool_execution_start'), ...call, args: z.unknown() }),
  z.object({
    type: z.literal('tool_execution_end'),
    ...call,
    result: z.object({ content: blocks }),
    isError: z.boolean(),
  }),
  z.object({ type: z.enum(['auto_retry_start', 'compaction_start']) }),
]);

const textOf = (content: z.output<typeof blocks>, field: 'text' | 'thinking' = 'text'): string =>
  content.flatMap((block) => block[field] ?? []).join('\n');

function readLine(raw: unknown): AgentEvent[] {
  const line = lineSchema.safeParse(raw).data;
  switch (line?.type) {
    case 'session':
      return [{ type: 'started', version: null }];
    case 'message_end': {
      const { content, stopReason, errorMessage } = line.message;
      if (errorMessage !== undefined) return [{ type: 'error', text: errorMessage }];
      const [thinking, text] = [textOf(content, 'thinking'), textOf(content)];
      return [
        ...(thinking === '' ? [] : [{ type: 'reasoning', text: thinking } as const]),
        ...(text === '' ? [] : [{ type: 'message', text } as const]),
        ...(stopReason === 'toolUse' ? [] : [{ type: 'finished', text } as const]),
      ];
    }
    case 'tool_execution_start':
      return [{ type: 'tool_call', id: line.toolCallId, name: line.toolName, input: JSON.stringify(line.args ?? {}) }];
    case 'tool_execution_end':
      return [{ type: 'tool_result', id: line.toolCallId, output: textOf(line.result.content), isError: line.isError }];
    default:
      return line ? [{ type: 'notice', text: line.type }] : [];
  }
}

export const pi: AgentKind = {
  model: 'required',
  // Later releases need Node.js 22.
  kit: { package: PACKAGE, version: '0.74.2', shellCall: (command) => ({ tool: 'bash', args: { command } }) },
  defaultTools: ['bash', 'edit', 'read', 'write'],
  resumes: true,
  instructionsFile: `${FOLDER}/AGENTS.md`,
  skills: { folder: `${FOLDER}/skills`, tool: 'read' },
  // Where it starts to compact.
  usableContext: (window) => window - longestReply(window),
  launch,
  createReader: () => readLine,
};
