import { z } from 'zod';
import { GUEST } from '../guest/protocol.js';
import {
  A_DAY_MS,
  type Agent,
  type AgentKind,
  type Launch,
  type LaunchContext,
  longestReply,
  modelOf,
  nodeCommand,
} from './agent.js';
import type { AgentEvent } from './events.js';

const PACKAGE = '@qwen-code/qwen-code';
/** `--core-tools` does not cover these. The gateway strips any that a later release adds. */
const OFFERED_UNASKED = [
  ...['agent', 'skill', 'task_stop', 'enter_worktree', 'exit_worktree', 'record_artifact', 'get_goal', 'update_goal'],
  ...['list_agents', 'send_message', 'report_findings', 'tool_search', 'tool_call'],
];
const SETTINGS_FILE = `${GUEST.home}/.qwen/trialbox-settings.json`;

function launch(context: LaunchContext): Launch {
  const { agent, prompt } = context;
  const window = modelOf(context).context;
  const tools = agent.tools ?? [];
  const settings = {
    general: { enableAutoUpdate: false, gitCoAuthor: { commit: false, pr: false } },
    privacy: { usageStatisticsEnabled: false },
    telemetry: { enabled: false },
    memory: { enableManagedAutoMemory: false, enableManagedAutoDream: false, enableAutoSkill: false },
    // Outside terminal mode, short commands lose their output under load.
    tools: { useRipgrep: false, shell: { enableInteractiveShell: true } },
    model: {
      generationConfig: {
        ...(window !== null && { contextWindowSize: window }),
        samplingParams: { max_tokens: longestReply(window) },
      },
    },
  };
  return {
    argv: nodeCommand(
      ...['--require', `${GUEST.code}/drain-terminals.cjs`],
      ...['--expose-gc', `${GUEST.kit}/node_modules/${PACKAGE}/cli.js`],
      ...['--auth-type', 'openai', '--output-format', 'stream-json', '--approval-mode', agent.approval ?? 'auto-edit'],
      ...(context.isFollowUp ? ['--continue'] : []),
      ...(tools.length > 0 ? ['--core-tools', tools.join(','), '--allowed-tools', tools.join(',')] : []),
      ...['--exclude-tools', OFFERED_UNASKED.filter((tool) => !tools.includes(tool)).join(',')],
    ),
    // A leading slash would run one of Qwen Code's own commands.
    stdin: prompt.replace(/^\s*\//, 'Task: /'),
    env: {
      QWEN_CODE_NO_RELAUNCH: 'true',
      // Only system settings win over those in a repo.
      QWEN_CODE_SYSTEM_SETTINGS_PATH: SETTINGS_FILE,
      QWEN_USAGE_STATISTICS_ENABLED: 'false',
      QWEN_CODE_API_TIMEOUT_MS: String(A_DAY_MS),
      QWEN_STREAM_IDLE_TIMEOUT_MS: String(A_DAY_MS),
      QWEN_STREAM_MAX_LIFETIME_MS: String(A_DAY_MS),
    },
    files: { [SETTINGS_FILE]: JSON.stringify(settings) },
  };
}

function review({ name, tools, version }: Agent): string[] {
  if (tools?.includes('read_file')) return [];
  return [
    `Qwen Code ${version} will not edit a file that it has not read with read_file. Add read_file to agents.${name}.tools.`,
  ];
}

const blockSchema = z.discriminatedUnion('type', [
  z.object({ type: z.literal('text'), text: z.string() }),
  z.object({ type: z.literal('thinking'), thinking: z.string() }),
  z.object({ type: z.literal('tool_use'), id: z.string(), name: z.string(), input: z.unknown() }),
  z.object({
    type: z.literal('tool_result'),
    tool_use_id: z.string(),
    is_error: z.boolean().optional(),
    content: z.unknown().optional(),
  }),
]);
const lineSchema = z.discriminatedUnion('type', [
  z.object({ type: z.literal('system'), subtype: z.string(), qwen_code_version: z.string().optional() }),
  z.object({ type: z.enum(['assistant', 'user']), message: z.object({ content: z.array(z.unknown()) }) }),
  z.object({
    type: z.literal('result'),
    is_error: z.boolean(),
    result: z.string().default(''),
    error: z.object({ message: z.string() }).optional(),
  }),
]);

function readBlock(raw: unknown): AgentEvent[] {
  const block = blockSchema.safeParse(raw).data;
  switch (block?.type) {
    case 'text':
      return [{ type: 'message', text: block.text }];
    case 'thinking':
      return [{ type: 'reasoning', text: block.thinking }];
    case 'tool_use':
      return [{ type: 'tool_call', id: block.id, name: block.name, input: JSON.stringify(block.input ?? {}) }];
    case 'tool_result': {
      const output = typeof block.content === 'string' ? block.content : JSON.stringify(block.content ?? '');
      return [{ type: 'tool_result', id: block.tool_use_id, output, isError: block.is_error ?? false }];
    }
    case undefined:
      return [];
  }
}

function readLine(raw: unknown): AgentEvent[] {
  const line = lineSchema.safeParse(raw).data;
  switch (line?.type) {
    case 'system':
      if (line.subtype !== 'init') return [{ type: 'notice', text: line.subtype }];
      return [{ type: 'started', version: line.qwen_code_version ?? null }];
    case 'assistant':
    case 'user':
      return line.message.content.flatMap(readBlock);
    case 'result':
      if (line.is_error) return [{ type: 'error', text: line.error?.message ?? line.result }];
      return [{ type: 'finished', text: line.result }];
    case undefined:
      return [];
  }
}

export const qwenCode: AgentKind = {
  model: 'required',
  kit: {
    package: PACKAGE,
    version: '0.24.4',
    shellCall: (command) => ({ tool: 'run_shell_command', args: { command } }),
  },
  defaultTools: ['run_shell_command', 'edit', 'write_file', 'read_file'],
  defaultApproval: 'auto-edit',
  resumes: true,
  review,
  // Where it starts to compact.
  usableContext: (window) => (window > 33_000 ? Math.min(window - 33_000, window * 0.85) : window * 0.85),
  launch,
  createReader: () => readLine,
};
