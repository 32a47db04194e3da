import { randomUUID } from 'node:crypto';
import { ChatTranslation, type ProseKind } from './chat-translation.js';
import { type Block, PING, errorOf, eventText, toolUseEvents, toolUseOf } from './messages-blocks.js';
import type { ReplyReader } from './wire.js';

/** The block that holds each kind of the model's prose. Its field has the same name. */
const BLOCK_TYPES = { reasoning: 'thinking', text: 'text' } as const;

const PROSE_KINDS: readonly ProseKind[] = ['reasoning', 'text'];

const STOP_REASONS = new Map([
  ['length', 'max_tokens'],
  ['content_filter', 'refusal'],
]);

/** Clients send thinking back only if it is signed. Nothing checks this signature. */
const SIGNATURE = 'trialbox';

const proseBlock = (kind: ProseKind, text: string): Block => ({
  type: BLOCK_TYPES[kind],
  [BLOCK_TYPES[kind]]: text,
  ...(kind === 'reasoning' && { signature: text && SIGNATURE }),
});

/** Reads a chat completion, and words it as a message. */
export class MessagesFromChat extends ChatTranslation implements ReplyReader {
  private readonly head: object;
  private open: ProseKind | null = null;
  private index = 0;
  private hasBegun = false;

  constructor(chat: ReplyReader, model: string) {
    super(chat);
    this.head = { id: `msg_${randomUUID().replaceAll('-', '')}`, type: 'message', role: 'assistant', model };
  }

  event(data: string): string {
    if (this.isOver) return '';
    this.chat.event(data);
    const events = this.begin() + this.pass('reasoning') + this.pass('text');
    const { error } = this.reply;
    return error === null ? events || PING : events + eventText('error', errorOf(error));
  }

  end(): string {
    if (this.reply.finishReason === null || this.reply.error !== null) return '';
    return (
      this.close() +
      this.reply.toolCalls.map((call) => toolUseEvents(toolUseOf(call), this.index++)).join('') +
      eventText('message_delta', { delta: this.stop, usage: this.usage }) +
      eventText('message_stop')
    );
  }

  whole(body: string): string {
    this.chat.whole(body);
    const { reply } = this;
    if (reply.error !== null) return JSON.stringify(errorOf(reply.error));
    const prose = PROSE_KINDS.filter((kind) => reply[kind] !== '').map((kind) => proseBlock(kind, reply[kind]));
    const content = [...prose, ...reply.toolCalls.map(toolUseOf)];
    return JSON.stringify({ ...this.head, content, ...this.stop, usage: this.usage });
  }

  private get stop(): object {
    const { finishReason, toolCalls } = this.reply;
    const stop_reason = STOP_REASONS.get(finishReason ?? '') ?? (toolCalls.length > 0 ? 'tool_use' : 'end_turn');
    return { stop_reason, stop_sequence: null };
  }

  /** An agent adds these up to know how full its window is. */
  private get usage(): object {
    const { usage, cachedTokens = 0 } = this.reply;
    const cached = Math.min(cachedTokens, usage?.promptTokens ?? 0);
    return {
      input_tokens: (usage?.promptTokens ?? 0) - cached,
      cache_read_input_tokens: cached,
      output_tokens: usage?.completionTokens ?? 0,
    };
  }

  private begin(): string {
    if (this.hasBegun) return '';
    this.hasBegun = true;
    const message = { ...this.head, content: [], stop_reason: null, stop_sequence: null, usage: this.usage };
    return eventText('message_start', { message });
  }

  private pass(kind: ProseKind): string {
    const text = this.gained(kind);
    if (text === '') return '';
    let events = '';
    if (this.open !== kind) {
      events = this.close();
      events += eventText('content_block_start', { index: this.index, content_block: proseBlock(kind, '') });
      this.open = kind;
    }
    return events + this.delta({ type: `${BLOCK_TYPES[kind]}_delta`, [BLOCK_TYPES[kind]]: text });
  }

  private close(): string {
    if (this.open === null) return '';
    const signed = this.open === 'reasoning' ? this.delta({ type: 'signature_delta', signature: SIGNATURE }) : '';
    this.open = null;
    return signed + eventText('content_block_stop', { index: this.index++ });
  }

  private delta(delta: object): string {
    return eventText('content_block_delta', { index: this.index, delta });
  }
}
