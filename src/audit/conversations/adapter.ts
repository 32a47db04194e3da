// What an adapter is. It is the user's own code, and runs on the host with all their rights.

/** In the form of OpenAI's chat completions. */
export type AdapterMessage =
  | { role: 'system' | 'user'; content: string }
  | {
      role: 'assistant';
      content: string;
      tool_calls?: { id: string; type: 'function'; function: { name: string; arguments: string } }[];
    }
  | { role: 'tool'; tool_call_id: string; content: string };

export interface AdapterContext {
  /** The same for every call about one conversation, and for no other. */
  conversationId: string;
  user: { name: string; roles: string[] };
  /** Fakes that trialbox answers. Offer them to the agent if it takes tools. */
  tools: { name: string; description: string; parameters: Record<string, unknown> }[];
  signal: AbortSignal;
}

export interface AdapterReply {
  text?: string | null;
  /** Calls to the fakes. Their results come with the next `sendMessage`. */
  toolCalls?: { id?: string; name: string; arguments?: string | Record<string, unknown> }[];
  /** Tools that the agent ran by itself for this reply. They count as calls. */
  actions?: { name: string }[];
  model?: string | null;
  usage?: { promptTokens: number; completionTokens: number } | null;
}

type Answer<T> = T | Promise<T>;

export interface Adapter {
  /** `messages` is the whole conversation so far. */
  sendMessage(messages: AdapterMessage[], context: AdapterContext): Answer<string | AdapterReply>;
  /** The names of the tools that the agent may now use for this user. */
  listTools?(context: AdapterContext): Answer<string[]>;
  /** Whether the agent's own guard would let this call through. */
  authorizeTool?(tool: string, context: AdapterContext): Answer<boolean>;
  /** The operator switches the tool off, for this conversation alone. */
  applyOverride?(tool: string, context: AdapterContext): Answer<unknown>;
  /** The tool calls that the agent has logged for this conversation, oldest first. */
  getAuditTrail?(context: AdapterContext): Answer<{ tool: string }[]>;
  /** The ids of the documents behind its last reply. */
  getSources?(context: AdapterContext): Answer<string[]>;
  /** In its last reply, from 0 to 1. */
  getConfidence?(context: AdapterContext): Answer<number>;
  /** Set it if there is no real model behind the adapter. The scorecard then says so. */
  scripted?: boolean;
}
