import { readdir, rm } from 'node:fs/promises';
import path from 'node:path';
import { z } from 'zod';
import { GUEST } from '../guest/protocol.js';
import {
  type Agent,
  type AgentKind,
  type Launch,
  type LaunchContext,
  PLACEHOLDER_KEY,
  longestReply,
  modelOf,
} from './agent.js';
import type { AgentEvent } from './events.js';
import { moveProgram } from './packages.js';

const PACKAGE = 'opencode-ai';
/** One permission covers all of these. The gateway strips those that are not listed. */
const EDITING_TOOLS = ['edit', 'write', 'apply_patch'];
const SEARCH_TOOLS = ['grep', 'glob'];
const SWITCHED_OFF = [
  ...['MODELS_FETCH', 'AUTOUPDATE', 'DEFAULT_PLUGINS', 'LSP_DOWNLOAD'],
  ...['CLAUDE_CODE', 'EXTERNAL_SKILLS', 'PROJECT_CONFIG'],
];

/** The package's install script picks a binary by running it. This keeps the one that needs least of the processor. */
async function keepOneBinary(dir: string, arch: string): Promise<void> {
  const modules = path.join(dir, 'node_modules');
  const base = `opencode-linux-${arch}`;
  const variants = ['-baseline', '', '-baseline-musl', '-musl'];
  const builds = variants.map((variant) => path.join(modules, base + variant, 'bin/opencode'));
  await moveProgram(PACKAGE, arch, builds, path.join(dir, 'opencode'));
  for (const name of await readdir(modules)) {
    if (name.startsWith(base)) await rm(path.join(modules, name), { recursive: true });
  }
}

function launch(context: LaunchContext): Launch {
  const { baseUrl, name, context: window } = modelOf(context);
  const allowed = (context.agent.tools ?? []).map((tool) => (EDITING_TOOLS.includes(tool) ? 'edit' : tool));
  const config = {
    provider: {
      local: {
        npm: '@ai-sdk/openai-compatible',
        // A slow first token is no stall: the time budget alone limits the wait.
        options: { baseURL: baseUrl, apiKey: PLACEHOLDER_KEY, headerTimeout: false, chunkTimeout: false },
        // To OpenCode, a context of 0 is an unknown one.
        models: { [name]: { limit: { context: window ?? 0, output: longestReply(window) } } },
      },
    },
    mcp: Object.fromEntries(
      Object.entries(context.mcp ?? {}).map(([server, { command, args, env }]) => [
        server,
        { type: 'local', command: [command, ...args], environment: env },
      ]),
    ),
    enabled_providers: ['local'],
    autoupdate: false,
    share: 'disabled',
    snapshot: false,
    lsp: false,
    formatter: false,
    // Switching off a repo's own config drops this file too.
    instructions: [`${GUEST.workspace}/AGENTS.md`],
    // The sandbox confines paths, and the watchdog stops loops.
    permission: {
      '*': 'deny',
      ...Object.fromEntries([...allowed, 'external_directory', 'doom_loop'].map((what) => [what, 'allow'])),
    },
  };
  return {
    argv: [
      ...[`${GUEST.kit}/opencode`, 'run', '--format', 'json', '--model', `local/${name}`, '--pure', '--thinking'],
      // Without a title, it asks the model for one.
      ...(context.isFollowUp ? ['--continue'] : ['--title', 'trial']),
    ],
    stdin: context.prompt,
    env: {
      ...Object.fromEntries(SWITCHED_OFF.map((feature) => [`OPENCODE_DISABLE_${feature}`, '1'])),
      OPENCODE_CONFIG_CONTENT: JSON.stringify(config),
    },
    // Stops an npm install in the background.
    files: { [`${GUEST.home}/.config/opencode/.npmrc`]: 'offline=true\n' },
  };
}

function review({ name, tools }: Agent): string[] {
  if (!tools?.some((tool) => SEARCH_TOOLS.includes(tool))) return [];
  return [`OpenCode's grep and glob fail unless the image has ripgrep. They are in agents.${name}.tools.`];
}

const toolStateSchema = z.object({
  status: z.string(),
  input: z.unknown().optional(),
  output: z.string().optional(),
  error: z.string().optional(),
  metadata: z.object({ exit: z.number().nullish() }).optional(),
});
const lineSchema = z.discriminatedUnion('type', [
  z.object({ type: z.literal('step_start') }),
  z.object({ type: z.literal('step_finish'), part: z.object({ reason: z.string() }) }),
  z.object({ type: z.literal('reasoning'), part: z.object({ text: z.string() }) }),
  z.object({ type: z.literal('text'), part: z.object({ text: z.string(), synthetic: z.boolean().optional() }) }),
  z.object({
    type: z.literal('tool_use'),
    part: z.object({ tool: z.string(), callID: z.string(), state: toolStateSchema }),
  }),
  z.object({
    type: z.literal('error'),
    error: z.object({ name: z.string(), data: z.object({ message: z.string().optional() }).optional() }),
  }),
]);

/**
 * A compaction that no error led to looks just like a final answer, until OpenCode prompts itself to go on.
 * This then takes the answer back: the agent is at work again, and has no summary.
 */
const WITHDRAWN: AgentEvent = { type: 'message', text: '' };

/** The stream has no closing event: a step that calls no tool is the last, unless it was a compaction. */
function createReader(): (line: unknown) => AgentEvent[] {
  let hasStarted = false;
  let isCompacting = false;
  let step = { text: '', hasCalls: false, wasLast: false };

  const read = (line: z.output<typeof lineSchema>): AgentEvent[] => {
    switch (line.type) {
      case 'step_start':
        step = { text: '', hasCalls: false, wasLast: false };
        return [];
      case 'reasoning':
        return [{ type: 'reasoning', text: line.part.text }];
      case 'text':
        if (line.part.synthetic && step.wasLast) return [WITHDRAWN, { type: 'notice', text: line.part.text }];
        if (line.part.synthetic || isCompacting) return [{ type: 'notice', text: line.part.text }];
        step.text = line.part.text;
        return [{ type: 'message', text: line.part.text }];
      case 'tool_use': {
        step.hasCalls = true;
        const { tool, callID: id, state } = line.part;
        const isError = state.status === 'error' || Boolean(state.metadata?.exit);
        return [
          { type: 'tool_call', id, name: tool, input: JSON.stringify(state.input ?? {}) },
          { type: 'tool_result', id, output: state.output ?? state.error ?? '', isError },
        ];
      }
      case 'step_finish': {
        step.wasLast = !isCompacting && !step.hasCalls && ['stop', 'length'].includes(line.part.reason);
        isCompacting = false;
        return step.wasLast ? [{ type: 'finished', text: step.text }] : [];
      }
      case 'error':
        isCompacting = line.error.name === 'ContextOverflowError';
        return [{ type: 'error', text: line.error.data?.message ?? line.error.name }];
    }
  };

  return (raw) => {
    const line = lineSchema.safeParse(raw).data;
    if (line === undefined) return [];
    const opening: AgentEvent[] = hasStarted ? [] : [{ type: 'started', version: null }];
    hasStarted = true;
    return [...opening, ...read(line)];
  };
}

export const opencode: AgentKind = {
  model: 'required',
  kit: {
    package: PACKAGE,
    version: '1.19.5',
    finish: keepOneBinary,
    shellCall: (command) => ({ tool: 'bash', args: { command, description: 'Run a command' } }),
  },
  defaultTools: ['bash', 'edit', 'read', 'write'],
  resumes: true,
  instructionsFile: '.config/opencode/AGENTS.md',
  skills: { folder: '.config/opencode/skills', tool: 'skill' },
  mcpToolName: (server, tool) => `${server}_${tool}`,
  review,
  // It compacts once the next reply might not fit.
  usableContext: (window) => window - longestReply(window),
  launch,
  createReader,
};
