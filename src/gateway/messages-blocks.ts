// The parts of Anthropic's Messages API that requests, replies and stored records share.
import { z } from 'zod';
import { parseJson } from '../common/text.js';
import { isContextOverflow } from '../models/error-text.js';
import { type Told, type ToolCall, UNLISTED_TOOL, promptOf } from './wire.js';

const text = z.string().nullish();
export const blockSchema = z.looseObject({
  type: z.string(),
  text,
  thinking: text,
  id: text,
  name: text,
  tool_use_id: text,
});
export type Block = z.output<typeof blockSchema>;

const contentSchema = z.union([z.string(), z.array(blockSchema)]);
export const messageSchema = z.looseObject({ role: z.string(), content: contentSchema });

/** Plain text stands for one block of it. Anything else gives none. */
export function blocksOf(content: unknown): Block[] {
  const parsed = contentSchema.safeParse(content).data ?? [];
  return typeof parsed === 'string' ? [{ type: 'text', text: parsed }] : parsed;
}

export const textIn = (blocks: readonly Block[], field: 'text' | 'thinking' = 'text'): string =>
  blocks.flatMap((block) => (block.type === field && block[field]) || []).join('\n\n');

export const isResult = ({ type }: Block): boolean => type === 'tool_result';

export function toldInMessage(message: unknown): Told[] {
  const { role, content } = messageSchema.safeParse(message).data ?? {};
  const blocks = blocksOf(content);
  const results = blocks
    .filter(isResult)
    .map((block): Told => ({ role: 'tool', callId: block.tool_use_id ?? '', text: textIn(blocksOf(block.content)) }));
  return [...results, ...(textIn(blocks) === '' ? [] : promptOf(role, textIn(blocks)))];
}

const inputSchema = z.record(z.string(), z.unknown()).catch({});

/** A call as the agent gets it. The API has no room for arguments that are no JSON object, so the agent finds none. */
export const toolUseOf = ({ id, name, arguments: json, listed }: ToolCall): Block => ({
  type: 'tool_use',
  id,
  name: listed ? name : UNLISTED_TOOL,
  input: listed ? inputSchema.parse(parseJson(json)) : {},
});

export const eventText = (type: string, fields: object = {}): string =>
  `event: ${type}\ndata: ${JSON.stringify({ type, ...fields })}\n\n`;

/** Goes out in place of what is held back, so that the agent sees the model at work on a long call. */
export const PING = eventText('ping');

export function toolUseEvents(block: Block, index: number): string {
  const delta = { type: 'input_json_delta', partial_json: JSON.stringify(block.input) };
  return (
    eventText('content_block_start', { index, content_block: { ...block, input: {} } }) +
    eventText('content_block_delta', { index, delta }) +
    eventText('content_block_stop', { index })
  );
}

/** Agents of this API compact their conversation on these very words. */
export const errorOf = (message: string): { type: 'error'; error: object } => ({
  type: 'error',
  error: isContextOverflow(message)
    ? { type: 'invalid_request_error', message: `prompt is too long: ${message}` }
    : { type: 'api_error', message },
});
