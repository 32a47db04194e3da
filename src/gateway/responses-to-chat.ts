// A request to the Responses API, put as a chat completion for a server that has no other API.
import { z } from 'zod';
import { readChatRequest } from './chat-request.js';
import { ResponsesFromChat } from './responses-from-chat.js';
import {
  type ResponsesItem,
  type Parts,
  type ResponsesTool,
  argumentsOf,
  calledTool,
  isCall,
  outputOf,
  reasoningOf,
  textOf,
  toolName,
} from './responses-items.js';
import { type NamespacedTool, type ResponsesRequest, parseResponsesRequest } from './responses-request.js';
import type { Policy, WireRequest } from './wire.js';

interface Message {
  role: 'system' | 'user' | 'assistant' | 'tool';
  content: string;
  images?: object[];
  reasoning_content?: string;
  tool_calls?: object[];
  tool_call_id?: string;
}

const grammarSchema = z.object({ syntax: z.string(), definition: z.string() });
const formatSchema = z.object({ format: z.looseObject({ type: z.enum(['json_schema', 'json_object']) }) });

const paragraphs = (...texts: (string | null | undefined)[]): string => texts.filter(Boolean).join('\n\n');

function imagesIn(parts: Parts): object[] {
  return (Array.isArray(parts) ? parts : [])
    .filter(({ image_url }) => typeof image_url === 'string')
    .map(({ image_url: url }) => ({ type: 'image_url', image_url: { url } }));
}

function toChatCall(call: ResponsesItem): object {
  const json = call.type === 'custom_tool_call' ? JSON.stringify({ input: argumentsOf(call) }) : argumentsOf(call);
  return { id: call.call_id, type: 'function', function: { name: calledTool(call), arguments: json || '{}' } };
}

/** Many chat templates take one system message, at the start, and no two messages of one role in a row. */
function toMessages({ asked, items }: ResponsesRequest): object[] {
  const messages: Message[] = [];
  const add = (role: Message['role'], text: string): Message => {
    const last = messages.at(-1);
    const message = last?.role === role ? last : { role, content: '' };
    if (message !== last) messages.push(message);
    message.content = paragraphs(message.content, text);
    return message;
  };
  if (asked.instructions) add('system', asked.instructions);

  // Reasoning belongs to the reply that follows it. With none, that reply was cut, and it is left out.
  let reasoning = '';
  for (const item of items) {
    if (item.type === 'reasoning') {
      reasoning = paragraphs(reasoning, reasoningOf(item));
      continue;
    }
    if (item.role === 'assistant' || (isCall(item) && item.call_id)) {
      const message = add('assistant', textOf(item.content));
      if (reasoning) message.reasoning_content = paragraphs(message.reasoning_content, reasoning);
      if (isCall(item)) (message.tool_calls ??= []).push(toChatCall(item));
    } else if (item.call_id) {
      messages.push({ role: 'tool', tool_call_id: item.call_id, content: outputOf(item) });
    } else if (item.role && item.content) {
      const isLeading = item.role !== 'user' && messages.every(({ role }) => role === 'system');
      const message = add(isLeading ? 'system' : 'user', textOf(item.content, '\n\n'));
      message.images = [...(message.images ?? []), ...imagesIn(item.content)];
    }
    reasoning = '';
  }
  return messages.map(({ images = [], ...message }) =>
    images.length > 0 ? { ...message, content: [{ type: 'text', text: message.content }, ...images] } : message,
  );
}

/** A custom tool takes free text. As a function, it takes that text as its one argument. */
function toChatTool({ type, name, description, parameters, strict, format }: ResponsesTool): object {
  if (type === 'function') return { type, function: { name, description, parameters, strict: strict || undefined } };
  const grammar = grammarSchema.safeParse(format).data;
  const input = {
    type: 'string',
    description: paragraphs('The text for the tool.', grammar && `Its ${grammar.syntax} grammar:`, grammar?.definition),
  };
  const schema = { type: 'object', properties: { input }, required: ['input'] };
  return { type: 'function', function: { name, description, parameters: schema } };
}

function toChatChoice(choice: ResponsesRequest['asked']['tool_choice']): unknown {
  if (!choice || typeof choice === 'string') return choice ?? undefined;
  return choice.name ? { type: 'function', function: { name: choice.name } } : choice.mode;
}

function toChatFormat(text: unknown): object | undefined {
  const format = formatSchema.safeParse(text).data?.format;
  if (format?.type !== 'json_schema') return format;
  const { type, ...json_schema } = format;
  return { type, json_schema };
}

export function translateResponsesRequest(body: unknown, policy: Policy): WireRequest {
  const request = parseResponsesRequest(body);
  const { asked, offered } = request;
  if (asked.previous_response_id || asked.conversation) {
    throw new Error('This model server stores no responses. Send the whole conversation as input.');
  }
  // Tools of other types, such as web_search, are run by a hosted service.
  const usable = new Map<string, NamespacedTool>();
  for (const entry of offered) {
    const name = toolName(entry.tool);
    if (['function', 'custom'].includes(entry.tool.type) && !usable.has(name)) usable.set(name, entry);
  }
  const chat = readChatRequest(
    {
      messages: toMessages(request),
      tools: [...usable.values()].map(({ tool }) => toChatTool(tool)),
      tool_choice: toChatChoice(asked.tool_choice),
      parallel_tool_calls: asked.parallel_tool_calls,
      stream: asked.stream,
      temperature: asked.temperature,
      top_p: asked.top_p,
      seed: asked.seed,
      max_tokens: asked.max_output_tokens,
      reasoning_effort: asked.reasoning?.effort ?? undefined,
      response_format: toChatFormat(asked.text),
    },
    policy,
  );
  const offeredTools = offered.map(({ tool }) => toolName(tool));
  return {
    ...chat,
    offeredTools,
    strippedTools: offeredTools.filter((name) => !usable.has(name) || chat.strippedTools.includes(name)),
    createReader: () => new ResponsesFromChat(chat.createReader(), usable, policy.model),
  };
}
