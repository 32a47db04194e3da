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
  withoutCommand,
} from './agent.js';
import { readStreamJson } from './stream-json.js';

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
    mcpServers: context.mcp,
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
    stdin: withoutCommand(prompt),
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
  instructionsFile: '.qwen/QWEN.md',
  skills: { folder: '.qwen/skills', tool: 'skill' },
  mcpToolName: (server, tool) => `mcp__${server}__${tool}`,
  review,
  // Where it starts to compact.
  usableContext: (window) => (window > 33_000 ? Math.min(window - 33_000, window * 0.85) : window * 0.85),
  launch,
  createReader: () => readStreamJson,
};
