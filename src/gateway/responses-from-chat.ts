import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import { parseJson } from '../common/text.js';
import { ChatTranslation, type ProseKind } from './chat-translation.js';
import { EventWriter, KEEP_ALIVE, failure } from './responses-events.js';
import { type ResponsesItem, refusedCall } from './responses-items.js';
import type { NamespacedTool } from './responses-request.js';
import type { ReplyReader, ToolCall } from './wire.js';

const newId = (prefix: string): string => `${prefix}_${randomUUID().replaceAll('-', '')}`;
const customInputSchema = z.object({ input: z.string() });

/** How each kind of text is worded. Reasoning goes as a summary, which clients both show and send back. */
const PROSE = {
  reasoning: {
    prefix: 'rs',
    item: { type: 'reasoning' },
    list: 'summary',
    part: { type: 'summary_text' },
    partEvent: 'response.reasoning_summary_part',
    textEvent: 'response.reasoning_summary_text',
  },
  text: {
    prefix: 'msg',
    item: { type: 'message', role: 'assistant' },
    list: 'content',
    part: { type: 'output_text', annotations: [] },
    partEvent: 'response.content_part',
    textEvent: 'response.output_text',
  },
} as const;

interface OpenItem {
  kind: ProseKind;
  id: string;
  text: string;
}

/** Reads a chat completion, and words it as a response. */
export class ResponsesFromChat extends ChatTranslation implements ReplyReader {
  private readonly writer = new EventWriter();
  private readonly head: object;
  private readonly output: object[] = [];
  private open: OpenItem | null = null;
  private hasBegun = false;

  constructor(
    chat: ReplyReader,
    private readonly tools: ReadonlyMap<string, NamespacedTool>,
    model: string,
  ) {
    super(chat);
    this.head = { id: newId('resp'), object: 'response', created_at: Math.floor(Date.now() / 1000), model };
  }

  event(data: string): string {
    if (this.isOver) return '';
    this.chat.event(data);
    const events = this.begin() + this.pass('reasoning') + this.pass('text');
    if (this.reply.error === null) return events || KEEP_ALIVE;
    return events + this.writer.event('response.failed', { response: this.response() });
  }

  end(): string {
    if (this.reply.finishReason === null || this.reply.error !== null) return '';
    let events = this.close();
    for (const call of this.reply.toolCalls.map((made) => this.toItem(made))) {
      events += this.writer.call(call, this.output.length);
      this.output.push(call);
    }
    return events + this.writer.event(`response.${this.status}`, { response: this.response() });
  }

  whole(body: string): string {
    this.chat.whole(body);
    // The same steps build the same items. Their events are not needed.
    this.pass('reasoning');
    this.pass('text');
    this.end();
    return JSON.stringify(this.response());
  }

  private get status(): string {
    return ['length', 'content_filter'].includes(this.reply.finishReason ?? '') ? 'incomplete' : 'completed';
  }

  private response(): object {
    const { error, finishReason, usage } = this.reply;
    if (error !== null) return { ...this.head, ...failure(error) };
    const reason = finishReason === 'length' ? 'max_output_tokens' : finishReason;
    return {
      ...this.head,
      status: this.status,
      error: null,
      incomplete_details: this.status === 'incomplete' ? { reason } : null,
      output: this.output,
      usage: usage && {
        input_tokens: usage.promptTokens,
        output_tokens: usage.completionTokens,
        total_tokens: usage.promptTokens + usage.completionTokens,
      },
    };
  }

  private begin(): string {
    if (this.hasBegun) return '';
    this.hasBegun = true;
    return this.writer.event('response.created', { response: { ...this.head, status: 'in_progress', output: [] } });
  }

  private pass(kind: ProseKind): string {
    const delta = this.gained(kind);
    if (delta === '') return '';
    const { prefix, item, list, part, partEvent, textEvent } = PROSE[kind];
    let events = '';
    if (this.open?.kind !== kind) {
      events += this.close();
      this.open = { kind, id: newId(prefix), text: '' };
      const added = { ...item, id: this.open.id, status: 'in_progress', [list]: [] };
      events += this.writer.event('response.output_item.added', { output_index: this.output.length, item: added });
      events += this.writer.event(`${partEvent}.added`, { ...this.placeOf(this.open), part: { ...part, text: '' } });
    }
    this.open.text += delta;
    return events + this.writer.event(`${textEvent}.delta`, { ...this.placeOf(this.open), delta });
  }

  private close(): string {
    if (this.open === null) return '';
    const { kind, id, text } = this.open;
    const { item, list, part, partEvent, textEvent } = PROSE[kind];
    const place = this.placeOf(this.open);
    const done = { ...item, id, status: 'completed', [list]: [{ ...part, text }] };
    const index = this.output.push(done) - 1;
    this.open = null;
    return (
      this.writer.event(`${textEvent}.done`, { ...place, text }) +
      this.writer.event(`${partEvent}.done`, { ...place, part: { ...part, text } }) +
      this.writer.event('response.output_item.done', { output_index: index, item: done })
    );
  }

  private placeOf({ kind, id }: OpenItem): object {
    return { item_id: id, output_index: this.output.length, [`${PROSE[kind].list}_index`]: 0 };
  }

  private toItem({ id, name, arguments: json, listed }: ToolCall): ResponsesItem {
    if (!listed) return refusedCall({ id: newId('fc'), call_id: id });
    const offered = this.tools.get(name);
    const call = { call_id: id, name, namespace: offered?.namespace, status: 'completed' };
    if (offered?.tool.type !== 'custom') return { type: 'function_call', id: newId('fc'), ...call, arguments: json };
    const input = customInputSchema.safeParse(parseJson(json)).data?.input ?? json;
    return { type: 'custom_tool_call', id: newId('ctc'), ...call, input };
  }
}
