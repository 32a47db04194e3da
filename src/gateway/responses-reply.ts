import { z } from 'zod';
import { clip, parseJson } from '../common/text.js';
import { EventWriter, KEEP_ALIVE, failure } from './responses-events.js';
import {
  type ResponsesItem,
  argumentsOf,
  calledTool,
  isCall,
  itemSchema,
  reasoningOf,
  refusedCall,
  textOf,
} from './responses-items.js';
import { serverWorkOf } from './server-work.js';
import { type Policy, type Reply, type ReplyReader, emptyReply, isListed } from './wire.js';

const text = z.string().nullish();
const count = z.number().min(0).nullish();
const responseSchema = z.looseObject({
  model: text,
  status: text,
  error: z.unknown().optional(),
  incomplete_details: z.looseObject({ reason: text }).nullish(),
  output: z.array(itemSchema).nullish(),
  usage: z.looseObject({ input_tokens: count, output_tokens: count }).nullish(),
});
const eventSchema = z.looseObject({
  type: z.string().regex(/^[\w.-]+$/),
  output_index: z.number().nullish(),
  item_id: text,
  item: itemSchema.nullish(),
  delta: z.unknown().optional(),
  response: responseSchema.nullish(),
});
type Response = z.output<typeof responseSchema>;
type Event = z.output<typeof eventSchema>;

interface Call {
  index: number | null | undefined;
  item: ResponsesItem;
}

const ENDINGS = ['response.completed', 'response.incomplete', 'response.failed'];
const TEXT_DELTA = /^response\.(output_text|refusal)\.delta$/;
const REASONING_DELTA = /^response\.reasoning\w*\.delta$/;
const ABOUT_A_CALL = /^response\.\w+_call/;

const withoutCalls = (items: Response['output']): ResponsesItem[] => (items ?? []).filter((item) => !isCall(item));

/** Text passes at once. Tool calls are gathered, and go out whole after it. */
export class ResponsesReader implements ReplyReader {
  readonly reply: Reply = emptyReply();
  isOver: boolean = false;
  private readonly writer = new EventWriter();
  private calls: Call[] = [];
  private itemsPassed = 0;
  private ending: Event | null = null;

  constructor(private readonly policy: Policy) {}

  event(data: string): string {
    if (data.trim() === '[DONE]') this.isOver = true;
    if (this.isOver) return '';
    const raw = parseJson(data);
    const event = eventSchema.safeParse(raw).data;
    if (event === undefined || event.type === 'error') {
      const isError = event !== undefined || responseSchema.safeParse(raw).data?.error;
      return this.fail(isError ? data : `the reply is not a Responses event: ${clip(data, 200)}`);
    }
    if (ENDINGS.includes(event.type)) return this.endWith(event);
    if (this.gather(event)) return KEEP_ALIVE;

    const { type, item, delta, response, output_index: index } = event;
    if (typeof delta === 'string' && TEXT_DELTA.test(type)) this.reply.text += delta;
    if (typeof delta === 'string' && REASONING_DELTA.test(type)) this.reply.reasoning += delta;
    if (item && type === 'response.output_item.done') {
      this.itemsPassed++;
      this.readUnstreamed([item]);
    }
    return this.writer.event(type, {
      ...event,
      // The calls that came before this item now come after it.
      ...(index && { output_index: index - this.calls.filter((call) => (call.index ?? index) < index).length }),
      ...(response?.output && { response: { ...response, output: withoutCalls(response.output) } }),
    });
  }

  end(): string {
    if (this.ending === null || this.reply.error !== null) return '';
    const { type, response } = this.ending;
    const calls = this.calls.map(({ item }) => this.forAgent(item));
    const output = [...withoutCalls(response?.output), ...calls];
    return (
      calls.map((call, place) => this.writer.call(call, this.itemsPassed + place)).join('') +
      this.writer.event(type, { ...this.ending, response: { ...response, output } })
    );
  }

  whole(data: string): string {
    const response = responseSchema.safeParse(parseJson(data)).data;
    if (!response?.output && !response?.error) {
      this.reply.error = `the reply is not a response: ${clip(data, 200)}`;
      return JSON.stringify(failure(this.reply.error));
    }
    this.finish(response, response.status ?? 'completed');
    const output = response.output?.map((item) => (isCall(item) ? this.forAgent(item) : item));
    return JSON.stringify({ ...response, output });
  }

  private fail(message: string): string {
    this.isOver = true;
    this.reply.error = clip(message, 2000);
    return this.writer.event('response.failed', { response: failure(this.reply.error) });
  }

  private endWith(event: Event): string {
    this.isOver = true;
    this.ending = event;
    this.finish(event.response ?? {}, event.type.replace('response.', ''));
    if (this.reply.error === null) return '';
    const response = { ...failure(this.reply.error), ...event.response, status: 'failed', output: [] };
    return this.writer.event('response.failed', { ...event, type: 'response.failed', response });
  }

  private finish({ model, error, incomplete_details, output, usage }: Response, status: string): void {
    const { reply } = this;
    reply.model = model || null;
    if (usage?.input_tokens) {
      reply.usage = { promptTokens: usage.input_tokens, completionTokens: usage.output_tokens ?? 0 };
      Object.assign(reply, serverWorkOf(usage.input_tokens_details));
    }
    this.readUnstreamed(output ?? []);
    // The closing list has the last word, unless the server leaves calls out of it.
    const listed = (output ?? []).filter(isCall);
    if (listed.length >= this.calls.length) this.calls = listed.map((item) => ({ index: null, item }));
    this.recordCalls();
    if (error) reply.error = clip(JSON.stringify(error), 2000);
    else if (status === 'completed') reply.finishReason = this.calls.length > 0 ? 'tool_calls' : 'stop';
    else if (status !== 'incomplete') reply.error = `the server ended the reply as "${clip(status, 50)}"`;
    else reply.finishReason = incomplete_details?.reason === 'content_filter' ? 'content_filter' : 'length';
  }

  /** For a server that sends no deltas. */
  private readUnstreamed(items: ResponsesItem[]): void {
    const ofType = (wanted: string): ResponsesItem[] => items.filter(({ type }) => type === wanted);
    this.reply.text ||= textOf(ofType('message').map(({ content }) => ({ text: textOf(content) })));
    this.reply.reasoning ||= ofType('reasoning').map(reasoningOf).join('');
  }

  /** True if the event is about a tool call. */
  private gather({ type, item, item_id, delta, output_index: index }: Event): boolean {
    if (!(item ? isCall(item) : ABOUT_A_CALL.test(type))) return false;
    // Servers differ in which of these they send.
    const ids = [item?.call_id, item?.id, item_id].filter(Boolean);
    const call =
      this.calls.findLast((known) => ids.includes(known.item.call_id) || ids.includes(known.item.id)) ??
      this.calls.findLast((known) => typeof index === 'number' && known.index === index);
    if (item && (call === undefined || type === 'response.output_item.added')) this.calls.push({ index, item });
    else if (item && call) call.item = item;
    else if (call && typeof delta === 'string') {
      call.item[call.item.type === 'custom_tool_call' ? 'input' : 'arguments'] = argumentsOf(call.item) + delta;
    }
    this.recordCalls();
    return true;
  }

  private recordCalls(): void {
    this.reply.toolCalls = this.calls.map(({ item }) => ({
      id: item.call_id ?? item.id ?? '',
      name: calledTool(item),
      arguments: argumentsOf(item),
      listed: isListed(this.policy, calledTool(item)),
    }));
  }

  private forAgent(call: ResponsesItem): ResponsesItem {
    return isListed(this.policy, calledTool(call)) ? call : refusedCall(call);
  }
}
