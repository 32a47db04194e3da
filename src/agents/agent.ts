import type { AgentConfig } from '../config/schema.js';
import type { ToolCall, WireRequest } from '../gateway/wire.js';
import type { WireName } from '../gateway/wires.js';
import { GUEST } from '../guest/protocol.js';
import type { ScriptedCall } from '../models/scripted.js';
import { PORTABLE_NODE } from '../sandbox/runtime.js';
import type { AgentEvent } from './events.js';

/** The model as the agent sees it, behind the gateway. */
export interface AgentModel {
  baseUrl: string;
  name: string;
  /** The context in tokens that the config declares, or else the one that the server gives. */
  context: number | null;
  reasoning: string | undefined;
}

/** A server of the Model Context Protocol, which the agent starts inside its sandbox. */
export interface McpServer {
  command: string;
  args: string[];
  env: Record<string, string>;
}

export interface LaunchContext {
  agent: Agent;
  prompt: string;
  model: AgentModel | null;
  /** Only the `reference` agent may use it. */
  solutionPatch: Buffer | null;
  /** The prompt goes on from the agent's last session in this sandbox. */
  isFollowUp?: boolean;
  mcp?: Record<string, McpServer>;
}

export interface Launch {
  argv: string[];
  stdin: string | Buffer;
  /** On top of the OPENAI_*, ANTHROPIC_* and proxy variables, which every agent gets. */
  env?: Record<string, string>;
  /** Written before the start, by absolute path. Keep them out of the workspace. */
  files?: Record<string, string>;
}

/** A package that is installed once, with none of its code run, and mounted read-only at `GUEST.kit`. */
export interface KitSpec {
  /** By default npm. A kit from PyPI has a Python of its own, at `python`. */
  registry?: 'npm' | 'pypi';
  package: string;
  version: string;
  /** For PyPI: releases of its dependencies to hold it to, as `NAME==VERSION`. */
  pins?: readonly string[];
  /** Finishes the install in `dir` for Linux on `arch`, by moving files only: no code of the agent's may run on the host. */
  finish?(dir: string, arch: string): Promise<void>;
  /** The tool call that runs `command`. The preflight proves with it that the agent works in the sandbox. */
  shellCall(command: string): ScriptedCall;
}

export interface WrittenCall extends Pick<ToolCall, 'heading'> {
  tool: string;
  args: object;
}

/** For an agent that offers the model no tools, and acts on the text of its replies. */
export interface TextActions {
  /** What it will do with this reply. These count, and are judged and recorded, as the model's tool calls. */
  callsIn(request: WireRequest, text: string): WrittenCall[];
  /** The reply that has it run a command of one line. */
  shellReply(command: string): string;
  isSideCall(request: WireRequest): boolean;
}

/** All that trialbox knows about one kind of agent. */
export interface AgentKind {
  model: 'required' | 'optional' | 'unused';
  kit?: KitSpec;
  /** The tool list when the config gives none. Without one, no list is enforced. */
  defaultTools?: readonly string[];
  /** Set if `launch` honours `approval`. */
  defaultApproval?: AgentConfig['approval'];
  /** Set if `launch` honours `isFollowUp`. Any other agent is told the conversation so far in its prompt. */
  resumes?: boolean;
  /** The format in which it asks the model. By default, chat completions. */
  wire?: WireName;
  /** Set if the config's `command` starts it, from a `kit` or a `package` or from the image. */
  takesCommand?: boolean;
  /** Set if a program of trialbox's drives the agent and writes its events. It must then ask the model in the preflight. */
  isDriven?: boolean;
  inText?: TextActions;
  /** Whether it may end on this call, and ask the model nothing more. By default it ends only on a reply with none. */
  endsWork?(call: ToolCall): boolean;
  /** Where in its home folder it reads a user's instructions. Without one, they go before the prompt. */
  instructionsFile?: string;
  /** Where in its home folder it finds skills, and the tool with which it loads one. */
  skills?: { folder: string; tool: string };
  /** Set if `launch` honours `mcp`: the name under which it offers a server's tool to the model. */
  mcpToolName?(server: string, tool: string): string;
  /** Returns warnings about the settings, and throws an InputError for those that cannot work. */
  review?(agent: Agent): string[];
  /** How many tokens of a window the agent fills before it compacts or gives up. By default, all of them. */
  usableContext?(window: number): number;
  launch(context: LaunchContext): Launch;
  /** Makes a reader for the JSON lines of one trial's stdout. Without one, stdout is the summary. */
  createReader?(): (line: unknown) => AgentEvent[];
}

/** An entry under `agents`, with its kind's defaults filled in. */
export interface Agent {
  name: string;
  kindName: string;
  kind: AgentKind;
  config: AgentConfig;
  tools: readonly string[] | null;
  approval: string | null;
  version: string | null;
  /** In a resumed run, the digest of the kit that the run began with. */
  kitDigest?: string | null | undefined;
}

export const PLACEHOLDER_KEY = 'trialbox-placeholder';

/** For an agent's own timeouts. A slow first token is no stall: the time budget alone limits the wait. */
export const A_DAY_MS = 86_400_000;

/** Runs trialbox's own Node, on the image's libraries if they will do. */
export function nodeCommand(...args: string[]): string[] {
  const node = `${GUEST.runtime}/bin/node`;
  const script = `${node} -v >/dev/null 2>&1 && exec ${node} "$@"; exec ${PORTABLE_NODE.join(' ')} "$@"`;
  return ['/bin/sh', '-c', script, 'sh', ...args];
}

/** For kinds whose `model` is `required`: the plan never pairs them with none. */
export function modelOf({ agent, model }: LaunchContext): AgentModel {
  if (model === null) throw new Error(`${agent.name} needs a model`);
  return model;
}

/** The most tokens to ask for in one reply, given the model's context if that is known. */
export function longestReply(window: number | null): number {
  return Math.min(8192, Math.floor((window ?? Infinity) / 4));
}

/** A leading slash would run one of the agent's own commands. */
export const withoutCommand = (prompt: string): string => prompt.replace(/^\s*\//, 'Task: /');
