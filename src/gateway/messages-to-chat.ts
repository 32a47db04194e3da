// A request to the Messages API, put as a chat completion for a server that has no other API.
import { z } from 'zod';
import { readChatRequest } from './chat-request.js';
import { type Block, blocksOf, isResult, textIn } from './messages-blocks.js';
import { MessagesFromChat } from './messages-from-chat.js';
import {
  type MessagesRequest,
  type MessagesTool,
  errorBodyOf,
  nameOf,
  parseMessagesRequest,
} from './messages-request.js';
import type { Policy, WireRequest } from './wire.js';

const imageSchema = z.object({
  type: z.literal('image'),
  source: z.object({ media_type: z.string(), data: z.string() }),
});
const formatSchema = z.object({ format: z.object({ schema: z.looseObject({}) }) });
const CHOICES = new Map([
  ['any', 'required'],
  ['none', 'none'],
]);

function fromModel(blocks: readonly Block[]): object {
  const calls = blocks
    .filter(({ type }) => type === 'tool_use')
    .map(({ id, name, input }) => ({
      id,
      type: 'function',
      function: { name, arguments: JSON.stringify(input ?? {}) },
    }));
  return {
    role: 'assistant',
    content: textIn(blocks),
    reasoning_content: textIn(blocks, 'thinking') || undefined,
    tool_calls: calls.length > 0 ? calls : undefined,
  };
}

/** A tool's message holds only text, so its images follow as the user's. */
function toModel(blocks: readonly Block[]): object[] {
  const results = blocks.filter(isResult).map((result) => ({ id: result.tool_use_id, held: blocksOf(result.content) }));
  const images = [...results.flatMap(({ held }) => held), ...blocks]
    .flatMap((block) => imageSchema.safeParse(block).data?.source ?? [])
    .map(({ media_type, data }) => ({ type: 'image_url', image_url: { url: `data:${media_type};base64,${data}` } }));
  const text = textIn(blocks);
  const content = images.length > 0 ? [{ type: 'text', text }, ...images] : text;
  return [
    ...results.map(({ id, held }) => ({ role: 'tool', tool_call_id: id, content: textIn(held) })),
    ...(content === '' && results.length > 0 ? [] : [{ role: 'user', content }]),
  ];
}

/** Many chat templates take one system message, at the start, and no two messages of one role in a row. */
function toMessages({ system, messages }: MessagesRequest): object[] {
  const turns: { isModels: boolean; blocks: Block[] }[] = [];
  for (const { role, content } of messages) {
    const [isModels, last] = [role === 'assistant', turns.at(-1)];
    if (last?.isModels === isModels) last.blocks = last.blocks.concat(blocksOf(content));
    else turns.push({ isModels, blocks: blocksOf(content) });
  }
  const instructions = textIn(blocksOf(system));
  return [
    ...(instructions === '' ? [] : [{ role: 'system', content: instructions }]),
    ...turns.flatMap(({ isModels, blocks }) => (isModels ? fromModel(blocks) : toModel(blocks))),
  ];
}

function toChatChoice(choice: MessagesRequest['tool_choice']): unknown {
  return choice?.name ? { type: 'function', function: { name: choice.name } } : CHOICES.get(choice?.type ?? '');
}

/** Tools with no schema, such as web_search, are run by a hosted service or known only to its models. */
const isUsable = (tool: MessagesTool): boolean => tool.input_schema !== undefined;

export function translateMessagesRequest(body: unknown, policy: Policy): WireRequest {
  const asked = parseMessagesRequest(body);
  const tools = asked.tools ?? [];
  const schema = formatSchema.safeParse(asked.output_config).data?.format.schema;
  const chat = readChatRequest(
    {
      messages: toMessages(asked),
      tools: tools.filter(isUsable).map(({ name, description, input_schema: parameters }) => ({
        type: 'function',
        function: { name, description, parameters },
      })),
      tool_choice: toChatChoice(asked.tool_choice),
      parallel_tool_calls: asked.tool_choice?.disable_parallel_tool_use === true ? false : undefined,
      stream: asked.stream,
      max_tokens: asked.max_tokens,
      temperature: asked.temperature,
      top_p: asked.top_p,
      top_k: asked.top_k,
      stop: asked.stop_sequences,
      response_format: schema && { type: 'json_schema', json_schema: { name: 'output', schema } },
    },
    policy,
  );
  return {
    ...chat,
    offeredTools: tools.map(nameOf),
    strippedTools: tools.filter((tool) => !isUsable(tool) || chat.strippedTools.includes(nameOf(tool))).map(nameOf),
    errorBodyOf,
    createReader: () => new MessagesFromChat(chat.createReader(), policy.model),
  };
}
