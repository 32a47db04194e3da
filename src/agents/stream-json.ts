// The lines that Claude Code and Qwen Code print with --output-format stream-json.
import { z } from 'zod';
import type { AgentEvent } from './events.js';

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
const version = z.string().optional();
const lineSchema = z.discriminatedUnion('type', [
  z.object({
    type: z.literal('system'),
    subtype: z.string(),
    qwen_code_version: version,
    claude_code_version: version,
  }),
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

export function readStreamJson(raw: unknown): AgentEvent[] {
  const line = lineSchema.safeParse(raw).data;
  switch (line?.type) {
    case 'system':
      if (line.subtype !== 'init') return [{ type: 'notice', text: line.subtype }];
      return [{ type: 'started', version: line.qwen_code_version ?? line.claude_code_version ?? null }];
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
