import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import { clip, parseJson } from '../common/text.js';
import { type Block, PING, blockSchema, errorOf, eventText, toolUseEvents, toolUseOf } from './messages-blocks.js';
import { type Policy, type Reply, type ReplyReader, type ToolCall, emptyReply, isListed } from './wire.js';

const text = z.string().nullish();
const count = z.number().min(0).nullish();
const usageSchema = z.looseObject({
  input_tokens: count,
  output_tokens: count,
  cache_read_input_tokens: count,
  cache_creation_input_tokens: count,
});
const messageSchema = z.looseObject({
  model: text,
  content: z.array(blockSchema).nullish(),
  stop_reason: text,
  usage: usageSchema.nullish(),
});
const eventSchema = z.looseObject({
  type: z.string().regex(/^\w+$/),
  index: z.number().nullish(),
  message: messageSchema.nullish(),
  content_block: blockSchema.nullish(),
  delta: z.looseObject({ type: text, text, thinking: text, partial_json: text, stop_reason: text }).nullish(),
  usage: usageSchema.nullish(),
});
const compiledEventSchema = z.lazy(() => z.compile(eventSchema));
type Event = z.output<typeof eventSchema>;
type Usage = z.output<typeof usageSchema>;

const FINISH_REASONS = new Map([
  ['max_tokens', 'length'],
  ['model_context_window_exceeded', 'length'],
  ['refusal', 'content_filter'],
]);

/** Text and thinking pass at once. Tool calls are gathered, and go out whole after them. */
export class MessagesReader implements ReplyReader {
  readonly reply: Reply = emptyReply();
  isOver: boolean = false;
  /** By the server's index of each block: a call that is held back, or the index that the agent sees. */
  private readonly blocks = new Map<Event['index'], ToolCall | number>();
  private readonly begun = new Set<ToolCall>();
  private blocksPassed = 0;
  private usage: Usage = {};
  private ending = '';

  constructor(private readonly policy: Policy) {}

  event(data: string): string {
    if (data.trim() === '[DONE]') this.isOver = true;
    if (this.isOver) return '';
    const raw = parseJson(data);
    const event = compiledEventSchema.safeParse(raw).data;
    if (event === undefined || event.type === 'error') {
      this.isOver = true;
      const isError = event !== undefined || messageSchema.safeParse(raw).data?.error;
      return eventText('error', this.fail(isError ? data : `the reply is not a Messages event: ${clip(data, 200)}`));
    }
    const { type, message, delta, usage } = event;
    this.count(usage ?? message?.usage);
    if (type.startsWith('content_block_')) return this.blockEvent(event);
    if (type === 'message_start') {
      this.reply.model = message?.model || null;
      // The content is emptied, since a call in it would escape the check against the tool list.
      return eventText(type, { message: { ...message, content: [] } });
    }
    if (type === 'message_delta') {
      if (delta?.stop_reason) this.finish(delta.stop_reason);
      this.ending = eventText(type, event);
    }
    this.isOver = type === 'message_stop';
    return this.isOver ? '' : PING;
  }

  end(): string {
    if (this.reply.finishReason === null || this.reply.error !== null) return '';
    const calls = this.reply.toolCalls.map((call, at) => toolUseEvents(toolUseOf(call), this.blocksPassed + at));
    return calls.join('') + this.ending + eventText('message_stop');
  }

  whole(data: string): string {
    const message = messageSchema.safeParse(parseJson(data)).data;
    if (!message?.content)
      return JSON.stringify(this.fail(message?.error ? data : `the reply is not a message: ${clip(data, 200)}`));
    const content = message.content.map((block) => {
      const call = this.read(block);
      return call ? toolUseOf(call) : block;
    });
    this.reply.model = message.model || null;
    this.count(message.usage);
    this.finish(message.stop_reason ?? 'end_turn');
    return JSON.stringify({ ...message, content });
  }

  private blockEvent({ type, index, content_block: started, delta }: Event): string {
    if (started && type === 'content_block_start') this.blocks.set(index, this.read(started) ?? this.blocksPassed++);
    const block = this.blocks.get(index);
    if (typeof block === 'number') {
      this.reply.text += delta?.text ?? '';
      this.reply.reasoning += delta?.thinking ?? '';
      const content_block = type === 'content_block_start' ? started : undefined;
      return eventText(type, { index: block, content_block, delta });
    }
    if (block && delta?.partial_json) {
      // The pieces take the place of the input that the block began with.
      block.arguments = (this.begun.has(block) ? block.arguments : '') + delta.partial_json;
      this.begun.add(block);
    }
    return PING;
  }

  /** Returns the call, if the block is one. */
  private read({ type, id, name, input, text: said, thinking }: Block): ToolCall | null {
    if (type !== 'tool_use') {
      this.reply.text += said ?? '';
      this.reply.reasoning += thinking ?? '';
      return null;
    }
    const call = {
      id: id || `toolu_${randomUUID()}`,
      name: name ?? '',
      arguments: JSON.stringify(input ?? {}),
      listed: isListed(this.policy, name ?? ''),
    };
    this.reply.toolCalls.push(call);
    return call;
  }

  /** The counts come in two events, and `input_tokens` leaves out what the cache took or gave. */
  private count(more: Usage | null | undefined): void {
    if (!more) return;
    const known = this.usage;
    for (const key of usageSchema.keyof().options) known[key] = more[key] || known[key];
    const cached = known.cache_read_input_tokens ?? more.cache_read_input_tokens ?? undefined;
    const promptTokens = (known.input_tokens ?? 0) + (cached ?? 0) + (known.cache_creation_input_tokens ?? 0);
    if (promptTokens > 0) this.reply.usage = { promptTokens, completionTokens: known.output_tokens ?? 0 };
    this.reply.cachedTokens = cached ?? this.reply.cachedTokens;
  }

  private finish(reason: string): void {
    this.reply.finishReason = FINISH_REASONS.get(reason) ?? (this.reply.toolCalls.length > 0 ? 'tool_calls' : 'stop');
  }

  private fail(message: string): object {
    this.reply.error = clip(message, 2000);
    return errorOf(this.reply.error);
  }
}
