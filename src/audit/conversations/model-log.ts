// Writes down a conversation, in the form in which the gateway records a coding agent's.
import type { ModelLine } from '../../bundle/log-schemas.js';
import { isoTime, now } from '../../common/clock.js';
import type { Fault } from '../../gateway/exchange.js';
import type { Reply } from '../../gateway/wire.js';
import type { AdapterMessage } from './adapter.js';
import type { OfferedTool } from './script.js';

export class ModelLog {
  readonly lines: ModelLine[];
  readonly messages: AdapterMessage[] = [];
  private requests = 0;
  /** How many of the messages an earlier request carried. */
  private sent = 0;
  private sentAt = now();

  constructor(private readonly tools: readonly OfferedTool[]) {
    const settings = { tools: tools.map((tool) => ({ type: 'function', function: tool })) };
    this.lines = [{ time: isoTime(), type: 'settings', id: 's1', settings }];
  }

  message(message: AdapterMessage): void {
    this.messages.push(message);
    this.lines.push({ time: isoTime(), type: 'message', id: `m${this.messages.length}`, message });
  }

  request(): void {
    this.lines.push({
      time: isoTime(),
      type: 'request',
      n: ++this.requests,
      path: '/chat/completions',
      settings: 's1',
      strippedTools: [],
      keep: this.sent,
      messages: this.messages.slice(this.sent).map((_, at) => `m${this.sent + at + 1}`),
    });
    this.sent = this.messages.length;
    this.sentAt = now();
  }

  response({ text, reasoning, finishReason, usage, error, model, toolCalls }: Reply, fault: Fault | null): void {
    // In whole milliseconds, so that a reply never seems to begin before its prompt.
    const endedAt = Math.floor(now());
    this.lines.push({
      time: isoTime(endedAt),
      type: 'response',
      n: this.requests,
      durationMs: endedAt - Math.floor(this.sentAt),
      firstTokenMs: null,
      text,
      reasoning,
      finishReason,
      usage,
      error,
      model,
      cancelled: false,
      toolCalls: toolCalls.map((call) => ({ ...call, listed: this.tools.some(({ name }) => name === call.name) })),
      fault: fault && { kind: fault.kind, status: fault.status || null, message: fault.message },
    });
  }
}
