import { z } from 'zod';
import { type ResponsesItem, type ResponsesTool, isCall, itemSchema, toolName, toolSchema } from './responses-items.js';
import { ResponsesReader } from './responses-reply.js';
import { type Policy, type WireRequest, bodyWith, isListed, samplingFor } from './wire.js';

const toolsSchema = z.array(toolSchema).nullish();
const requestSchema = z.looseObject({
  instructions: z.string().nullish(),
  // An item can bring further tools, as the result of a tool search does.
  input: z.union([z.string(), z.array(itemSchema.extend({ tools: toolsSchema }))]),
  tools: toolsSchema,
  tool_choice: z.union([z.string(), toolSchema]).nullish(),
  reasoning: z.looseObject({ effort: z.string().nullish() }).nullish(),
});
type Request = z.output<typeof requestSchema>;

export interface NamespacedTool {
  tool: ResponsesTool;
  namespace: string | undefined;
}

/** A request to the Responses API, in the parts that both ways of serving it need. */
export interface ResponsesRequest {
  asked: Request;
  items: Exclude<Request['input'], string>;
  /** From wherever they occur, with namespaces opened up. */
  offered: NamespacedTool[];
}

export function parseResponsesRequest(body: unknown): ResponsesRequest {
  const asked = requestSchema.parse(body);
  const items = typeof asked.input === 'string' ? [{ role: 'user', content: asked.input }] : asked.input;
  const offered = [asked, ...items]
    .flatMap((holder) => ('tools' in holder && holder.tools) || [])
    .flatMap((tool): NamespacedTool[] =>
      tool.tools
        ? tool.tools.map((member) => ({ tool: member, namespace: toolName(tool) }))
        : [{ tool, namespace: undefined }],
    );
  return { asked, items, offered };
}

function listedOnly(tools: readonly ResponsesTool[], policy: Policy): ResponsesTool[] {
  return tools.flatMap((tool) => {
    if (!tool.tools) return isListed(policy, toolName(tool)) ? [tool] : [];
    const members = listedOnly(tool.tools, policy);
    return members.length > 0 ? [{ ...tool, tools: members }] : [];
  });
}

const isFromModel = (item: ResponsesItem): boolean =>
  item.role === 'assistant' || item.type === 'reasoning' || isCall(item);

/** The Responses API, for a server that speaks it. Fields that trialbox does not know pass through. */
export function readResponsesRequest(body: unknown, policy: Policy): WireRequest {
  const { asked, items, offered } = parseResponsesRequest(body);
  const offeredTools = offered.map(({ tool }) => toolName(tool));
  const strippedTools = offeredTools.filter((tool) => !isListed(policy, tool));
  const messages = items.map((item) =>
    JSON.stringify(item.tools ? { ...item, tools: listedOnly(item.tools, policy) } : item),
  );
  const kept = listedOnly(asked.tools ?? [], policy);
  const choice = asked.tool_choice;

  // JSON leaves out whatever is undefined here.
  const settings = {
    ...asked,
    input: undefined,
    model: policy.model,
    // Such a reply is fetched later, by a route that the gateway does not serve.
    background: undefined,
    tools: kept.length > 0 ? kept : undefined,
    ...(choice && typeof choice === 'object' && { tool_choice: listedOnly([choice], policy)[0] }),
    ...(strippedTools.length === offered.length && { tool_choice: undefined, parallel_tool_calls: undefined }),
    ...(policy.reasoning !== undefined && { reasoning: { ...asked.reasoning, effort: policy.reasoning } }),
    ...samplingFor(policy, asked),
  };
  const sinceLastReply = items.slice(items.findLastIndex(isFromModel) + 1);
  return {
    path: '/responses',
    body:
      typeof asked.input === 'string'
        ? JSON.stringify({ ...settings, input: asked.input })
        : bodyWith(settings, 'input', messages),
    messages,
    settings,
    offeredTools,
    strippedTools,
    feedback: JSON.stringify(sinceLastReply.map(({ output, content }) => output ?? content)),
    createReader: () => new ResponsesReader(policy),
  };
}
