// What the gateway needs from a wire format. The rest of trialbox sees only these types.

/** A call to an unlisted tool reaches the agent under this name, with no arguments, so that the agent refuses it. */
export const UNLISTED_TOOL = 'trialbox_unlisted_tool';

/** What the gateway imposes on every request, whatever the agent asked for. */
export interface Policy {
  model: string;
  /** Null lets every tool through. */
  tools: readonly string[] | null;
  reasoning?: string | undefined;
  /** Sampling fields that replace the agent's. */
  pins?: Readonly<Record<string, number>>;
  /** Sampling fields for a request that does not give them. */
  defaults?: Readonly<Record<string, number>>;
}

export interface ToolCall {
  id: string;
  name: string;
  arguments: string;
  listed: boolean;
  /** The model wrote it as text, and was offered no such tool. */
  isWritten?: boolean | undefined;
  /** A written call has no id on the wire. Its result comes under this line, in a message of the user's. */
  heading?: string | undefined;
}

export interface Usage {
  promptTokens: number;
  completionTokens: number;
}

export interface Reply {
  text: string;
  reasoning: string;
  toolCalls: ToolCall[];
  /** In the words of chat completions: `stop`, `tool_calls`, `length`. Null while the reply is unfinished. */
  finishReason: string | null;
  usage: Usage | null;
  /** Where the server says so: how much of the prompt it had cached, and how long it took to read the rest. */
  cachedTokens?: number | undefined;
  readingMs?: number | undefined;
  /** The model that the server says it used. */
  model: string | null;
  /** An error that came inside a successful response. */
  error: string | null;
}

export function emptyReply(): Reply {
  return { text: '', reasoning: '', toolCalls: [], finishReason: null, usage: null, model: null, error: null };
}

/** The characters that the model wrote. */
export const lengthOf = ({ text, reasoning, toolCalls }: Reply): number =>
  toolCalls.reduce((sum, call) => sum + call.arguments.length, text.length + reasoning.length);

/** Reads one reply from the server, and words it for the agent. */
export interface ReplyReader {
  readonly reply: Reply;
  /** True once the stream's last event has come. */
  readonly isOver: boolean;
  /** The last event named no model, though earlier ones did. That is all that Ollama sends of an error in mid-stream. */
  readonly endsNameless?: boolean;
  /** Takes the data of one server-sent event. Returns the stream text that may go to the agent at once. */
  event(data: string): string;
  /** Returns what was held back until the watchdog had seen the whole reply: tool calls and the ending. */
  end(): string;
  /** Takes a reply that was not streamed, and returns the body for the agent. */
  whole(body: string): string;
}

/** An agent's request, rewritten for the server. */
export interface WireRequest {
  /** Below the server's base URL, such as `/chat/completions`. */
  path: string;
  body: string;
  /** The body in two parts, so that the record can store each message once. Each message is JSON. */
  messages: string[];
  settings: object;
  /** Every tool that the agent offered, and those of them that were stripped. */
  offeredTools: string[];
  strippedTools: string[];
  /** What came after the model's last message: tool results, or a user's text. Without call ids. */
  feedback: string;
  /** What the server wants beside the key as a bearer token. */
  headersFor?(apiKey: string | undefined): Record<string, string>;
  /** Words a failure for an agent that would not understand the server's own. */
  errorBodyOf?(message: string): string;
  createReader(): ReplyReader;
}

/** Whether any tool is left for the model, once the unlisted ones are stripped. */
export const offersTools = ({ offeredTools, strippedTools }: WireRequest): boolean =>
  offeredTools.length > strippedTools.length;

/** Throws if the body is not a request of this format. */
export type RequestReader = (body: unknown, policy: Policy) => WireRequest;

/** What an agent told the model: a prompt, or the result of a call. */
export type Told = { role: 'system' | 'user'; text: string } | { role: 'tool'; text: string; callId: string };

export interface Wire {
  /** Below a server's base URL. */
  path: string;
  read: RequestReader;
  /** Makes a chat completion of the request, for a server that lacks this format. */
  translate?: RequestReader;
  /** Reads one message of a stored request. The model's own messages give an empty list. */
  toldIn(message: unknown): Told[];
  instructionsIn?(settings: Record<string, unknown>): string | undefined;
}

export const promptOf = (role: string | null | undefined, text: string): Told[] =>
  !role || role === 'assistant' ? [] : [{ role: role === 'user' ? 'user' : 'system', text }];

/** A body from messages that are JSON already, since a long conversation is slow to write twice. */
export function bodyWith(settings: { model: string }, key: string, messages: readonly string[]): string {
  return `${JSON.stringify(settings).slice(0, -1)},"${key}":[${messages.join(',')}]}`;
}

/** The sampling fields to lay over those that were `asked`. */
export function samplingFor({ pins, defaults = {} }: Policy, asked: Record<string, unknown>): Record<string, unknown> {
  const kept = Object.entries(defaults).map(([name, value]) => [name, asked[name] ?? value] as const);
  return { ...Object.fromEntries(kept), ...pins };
}

export function isListed(policy: Policy, tool: string): boolean {
  return policy.tools === null || policy.tools.includes(tool);
}

/** The model ended its turn, and the server filed all that it said as reasoning. */
export function isOnlyReasoning({ text, reasoning, toolCalls, finishReason }: Reply): boolean {
  return finishReason === 'stop' && text.trim() === '' && toolCalls.length === 0 && reasoning.trim() !== '';
}

/** The tools that stay in a request, and the names of all that were offered and of those that were stripped. */
export function filterTools<Tool>(
  policy: Policy,
  tools: readonly Tool[] | null | undefined,
  nameOf: (tool: Tool) => string,
): { kept: Tool[] } & Pick<WireRequest, 'offeredTools' | 'strippedTools'> {
  const offeredTools = (tools ?? []).map(nameOf);
  const kept = (tools ?? []).filter((tool) => isListed(policy, nameOf(tool)));
  return { kept, offeredTools, strippedTools: offeredTools.filter((tool) => !isListed(policy, tool)) };
}
