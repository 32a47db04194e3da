// The Responses API's tools and items, as requests and replies share them.
import { z } from 'zod';
import { type Told, UNLISTED_TOOL, promptOf } from './wire.js';

const text = z.string().nullish();

const leafToolSchema = z.looseObject({ type: z.string().default('function'), name: text, description: text });
export const toolSchema = leafToolSchema.extend({ tools: z.array(leafToolSchema).nullish() });
export type ResponsesTool = z.output<typeof toolSchema>;

export const partsSchema = z.union([z.string(), z.array(z.looseObject({ text, refusal: text }))]).nullish();
export type Parts = z.output<typeof partsSchema>;

export const itemSchema = z.looseObject({
  /** A message may leave it out. */
  type: text,
  id: text,
  role: text,
  content: partsSchema,
  summary: partsSchema,
  call_id: text,
  name: text,
  arguments: z.unknown().optional(),
  input: z.unknown().optional(),
  output: z.unknown().optional(),
});
export type ResponsesItem = z.output<typeof itemSchema>;

/** A tool such as `web_search` has a type and no name. */
export function toolName(tool: ResponsesTool): string {
  return tool.name ?? tool.type;
}

export function isCall(item: ResponsesItem): boolean {
  return item.type?.endsWith('_call') ?? false;
}

/** For a tool that has no name, the call's type tells it: `web_search_call`. */
export function calledTool({ type, name }: ResponsesItem): string {
  const isNamed = type === 'function_call' || type === 'custom_tool_call';
  return (isNamed ? name : type?.replace(/_call$/, '')) ?? '';
}

export function argumentsOf(call: ResponsesItem): string {
  const given = call.arguments ?? call.input ?? call.action ?? call.operation ?? '';
  return typeof given === 'string' ? given : JSON.stringify(given);
}

/** Stands in for a call to an unlisted tool. Nothing of that call is left but its ids. */
export function refusedCall({ id, call_id }: ResponsesItem): ResponsesItem {
  return {
    type: 'function_call',
    id,
    call_id: call_id ?? id,
    name: UNLISTED_TOOL,
    arguments: '{}',
    status: 'completed',
  };
}

export function textOf(parts: Parts, separator: string = ''): string {
  if (typeof parts === 'string') return parts;
  return (parts ?? []).flatMap((part) => part.text ?? part.refusal ?? []).join(separator);
}

export function reasoningOf({ content, summary }: ResponsesItem): string {
  return textOf(content) || textOf(summary, '\n\n');
}

/** What the result of a call says. It may be a string, a list of parts, or anything at all. */
export function outputOf({ output }: ResponsesItem): string {
  const parts = partsSchema.safeParse(output);
  return parts.success ? textOf(parts.data, '\n') : JSON.stringify(output);
}

export function toldInItem(message: unknown): Told[] {
  const item = itemSchema.safeParse(message).data;
  if (item?.type?.endsWith('_output')) return [{ role: 'tool', text: outputOf(item), callId: item.call_id ?? '' }];
  return promptOf(item?.role, textOf(item?.content, '\n'));
}
