import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import { clip, parseJson } from '../common/text.js';
import { partsSchema } from './responses-items.js';
import { serverWorkOf } from './server-work.js';
import { type Policy, type Reply, type ReplyReader, UNLISTED_TOOL, emptyReply, isListed } from './wire.js';

const text = z.string().nullish();
const callSchema = z.looseObject({
  index: z.number().nullish(),
  id: text,
  // Some servers send the arguments as an object.
  function: z.looseObject({ name: text, arguments: z.union([z.string(), z.looseObject({})]).nullish() }).nullish(),
});
const messageSchema = z.looseObject({
  content: partsSchema,
  refusal: text,
  reasoning_content: text,
  reasoning: z.unknown().optional(),
  tool_calls: z.array(callSchema).nullish(),
});
const count = z.number().min(0).nullish();
const bodySchema = z.looseObject({
  model: text,
  error: z.unknown().optional(),
  usage: z.looseObject({ prompt_tokens: count, completion_tokens: count }).nullish(),
  choices: z
    .array(z.looseObject({ delta: messageSchema.nullish(), message: messageSchema.nullish(), finish_reason: text }))
    .nullish(),
});
/** Compiled, since it runs for every token. That waits until its first use, so that commands start quickly. */
const compiledBodySchema = z.lazy(() => z.compile(bodySchema));
type Body = z.output<typeof bodySchema>;
type CallPiece = z.output<typeof callSchema>;

interface Call {
  index: number | null | undefined;
  id: string;
  name: string;
  arguments: string;
  unknownFields: object;
}

// An event's data may have come in several lines. In JSON, a line break is only white space.
const sse = (value: unknown): string =>
  `data: ${typeof value === 'string' ? value.replaceAll('\n', ' ') : JSON.stringify(value)}\n\n`;

/** Text passes at once. Tool calls are gathered, and go out whole once their names are known for sure. */
export class ChatReader implements ReplyReader {
  readonly reply: Reply = emptyReply();
  isOver: boolean = false;
  /** The model declined through the API's own field. Its words are then part of the reply's text. */
  isRefusal: boolean = false;
  private readonly calls: Call[] = [];
  private lastBody: Body = {};
  private ending = '';
  /** Some servers count as they go. Only the last count is true. */
  private usageEvent = '';

  constructor(
    private readonly policy: Policy,
    private readonly wantsUsage: boolean,
  ) {}

  get endsNameless(): boolean {
    return this.lastBody.model === '' && this.reply.model !== null;
  }

  event(data: string): string {
    if (this.isOver) return '';
    if (data.trim() === '[DONE]') {
      this.isOver = true;
      if (this.reply.finishReason === null) this.finish(this.calls.length > 0 ? 'tool_calls' : 'stop');
      return '';
    }
    const body = this.read(data);
    if (body === null || this.reply.error !== null) {
      // Whatever follows an error would go out unchecked.
      this.isOver = true;
      return body?.error ? sse({ ...body, choices: undefined }) : sse({ error: { message: this.reply.error } });
    }
    const { choices, usage } = body;
    const choice = choices?.[0];
    if (choice === undefined) {
      if (usage && this.wantsUsage) this.usageEvent = sse(data);
      return usage ? '' : sse(data);
    }
    this.lastBody = body;
    const isPlainText = choices?.length === 1 && !choice.finish_reason && !choice.delta?.tool_calls && !choice.message;
    if (isPlainText) return sse(data);
    if (choice.finish_reason && this.reply.finishReason === null) this.finish(choice.finish_reason, usage);
    else if (usage) this.usageEvent = sse({ ...body, choices: [] });
    // Even an empty delta goes out, so that the agent sees the model at work on a long call.
    const delta = { ...(choice.delta ?? choice.message), tool_calls: undefined };
    return sse({ ...body, choices: [{ ...choice, delta, message: undefined, finish_reason: null }], usage: undefined });
  }

  end(): string {
    if (this.reply.finishReason === null || this.reply.error !== null) return '';
    const calls = this.callsForAgent().map((call, index) => this.chunk({ tool_calls: [{ index, ...call }] }, null));
    return calls.join('') + this.ending + this.usageEvent + sse('[DONE]');
  }

  whole(data: string): string {
    const body = this.read(data);
    const [choice] = body?.choices ?? [];
    if (choice === undefined) this.reply.error ??= `the reply has no choices: ${clip(data, 200)}`;
    if (body === null || choice === undefined) return data;
    this.reply.finishReason = choice.finish_reason ?? 'stop';
    const message = { ...choice.message, ...(this.calls.length > 0 && { tool_calls: this.callsForAgent() }) };
    return JSON.stringify({ ...body, choices: [{ ...choice, message }] });
  }

  private read(data: string): Body | null {
    const body = compiledBodySchema.safeParse(parseJson(data)).data;
    if (body === undefined) {
      this.reply.error = `the reply is not a chat completion: ${clip(data, 200)}`;
      return null;
    }
    const { reply } = this;
    if (body.error || body.object === 'error') reply.error = clip(JSON.stringify(body.error ?? body), 2000);
    reply.model = body.model || reply.model;
    if (body.usage?.prompt_tokens) {
      reply.usage = { promptTokens: body.usage.prompt_tokens, completionTokens: body.usage.completion_tokens ?? 0 };
    }
    if (body.usage) Object.assign(reply, serverWorkOf(body.usage.prompt_tokens_details, body.timings));
    const choice = body.choices?.[0];
    if (choice?.finish_reason === 'error') reply.error ??= 'the server ended the reply with an error';
    const part = choice?.delta ?? choice?.message;
    const pieces = Array.isArray(part?.content) ? part.content : [{ text: part?.content, refusal: null }];
    const refusal = (part?.refusal ?? '') + pieces.map((piece) => piece.refusal ?? '').join('');
    reply.text += pieces.map((piece) => piece.text ?? '').join('') + refusal;
    this.isRefusal ||= refusal !== '';
    reply.reasoning += part?.reasoning_content ?? (typeof part?.reasoning === 'string' ? part.reasoning : '');
    for (const piece of part?.tool_calls ?? []) this.gather(piece, !choice?.delta);
    if (part?.tool_calls) {
      reply.toolCalls = this.calls.map(({ id, name, arguments: json }) => ({
        id,
        name,
        arguments: json,
        listed: isListed(this.policy, name),
      }));
    }
    return body;
  }

  private gather({ index, id, function: part, ...unknownFields }: CallPiece, isWhole: boolean): void {
    // Some servers give every call the same index, or none. A new id with a name starts a new call all the same.
    let call = isWhole ? undefined : this.calls.findLast((known) => known.index === index);
    const isAnother = (known: Call): boolean =>
      Boolean(id && part?.name) &&
      id !== known.id &&
      (known.arguments !== '' || ![part?.name, ''].includes(known.name));
    if (call === undefined || isAnother(call)) {
      call = { index, id: id || `call_${randomUUID()}`, name: '', arguments: '', unknownFields };
      this.calls.push(call);
    }
    // A name may come in pieces, or again with each piece.
    if (part?.name && part.name !== call.name) call.name += part.name;
    const json = part?.arguments ?? '';
    call.arguments += typeof json === 'string' ? json : JSON.stringify(json);
  }

  private callsForAgent(): object[] {
    return this.calls.map(({ id, name, arguments: json, unknownFields }) =>
      isListed(this.policy, name)
        ? { ...unknownFields, id, type: 'function', function: { name, arguments: json } }
        : { id, type: 'function', function: { name: UNLISTED_TOOL, arguments: '{}' } },
    );
  }

  private finish(reason: string, usage?: unknown): void {
    this.reply.finishReason = reason;
    this.ending = this.chunk({}, reason, usage);
    if (usage) this.usageEvent = '';
  }

  private chunk(delta: object, reason: string | null, usage?: unknown): string {
    return sse({ ...this.lastBody, choices: [{ index: 0, delta, finish_reason: reason }], usage });
  }
}
