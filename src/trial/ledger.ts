// What the gateway saw of one trial, added up.
import type { AgentKind } from '../agents/agent.js';
import { now } from '../common/clock.js';
import type { Flag } from '../common/flag.js';
import { type Sampling, fromRequestFields } from '../common/sampling-settings.js';
import { clip, listSome, plural, sha256 } from '../common/text.js';
import { formatDuration } from '../common/units.js';
import type { Exchange, Fault } from '../gateway/exchange.js';
import type { HoldCause } from '../gateway/resend.js';
import { CHARS_PER_TOKEN } from '../gateway/token-count.js';
import { type WireRequest, isOnlyReasoning, lengthOf } from '../gateway/wire.js';
import { isCacheFull } from '../models/error-text.js';
import type { CheckedExchange } from '../models/reply-checks.js';
import { RequestHistory } from './request-history.js';
import { type TimeOffSpan, TimeOff } from './time-off.js';

const MOST_NAMES = 200;
const MOST_SAMPLINGS = 10;
const MOST_CHECKED_EXCHANGES = 2000;
/** A longer wait before a retry is the agent's own time. */
const LONGEST_RETRY_WAIT_MS = 120_000;
const OUTAGE_KINDS: readonly Fault['kind'][] = ['unreachable', 'http', 'stream_error', 'cut'];
/** A busy host can hold trialbox up for a moment, which is not worth a flag. */
const FLAGGED_SUSPENSION_MS = 5000;

function remember(names: Set<string>, more: readonly string[]): void {
  for (const name of more) if (names.size < MOST_NAMES) names.add(clip(name, 100));
}

export class Ledger {
  turns: number = 0;
  /** Titles and summaries that an agent asks for beside its work. They are no turns. */
  sideCalls: number = 0;
  toolCalls: number = 0;
  readonly tokens = { prompt: 0, completion: 0, estimated: false };
  faults: number = 0;
  faultsInARow: number = 0;
  lastFault: Fault | null = null;
  /** The last request that ran to its end, well or badly. */
  last: Exchange | null = null;
  /** The last request, if it was cancelled before the server had finished it. */
  waiting: Exchange | null = null;
  /** Why the record cannot tell whose fault the ending is. */
  doubt: string | null = null;
  readonly timeOff = new TimeOff();
  readonly history = new RequestHistory();
  readonly offered = new Set<string>();
  readonly used = new Set<string>();
  readonly checked: CheckedExchange[] = [];
  /** The sampling settings that its turns were sent with, each once. */
  readonly sampling = new Map<string, Sampling>();
  private readonly stripped = new Set<string>();
  private readonly refused = new Set<string>();
  private truncatedReplies = 0;
  private readonly putOff = new WeakMap<WireRequest, TimeOffSpan>();
  private outage: { request: string; isTurn: boolean; since: number; until: number } | null = null;
  private readonly firstTokenMs: number[] = [];
  private readonly generated = { tokens: 0, ms: 0 };
  private busy = { ms: 0, until: 0 };

  constructor(private readonly kind: Pick<AgentKind, 'kit' | 'inText' | 'endsWork'>) {}

  /** A CLI that works through tools offers none in a side call. Of a user's own program, nothing is known. */
  isSideCall(request: WireRequest): boolean {
    const { inText, kit } = this.kind;
    return inText ? inText.isSideCall(request) : kit !== undefined && request.offeredTools.length === 0;
  }

  /** The gateway keeps a request waiting, until the returned function is called. */
  hold(request: WireRequest, cause: HoldCause): () => void {
    const span =
      cause === 'in_line'
        ? this.timeOff.add(cause, now())
        : (this.putOff.get(request) ?? this.timeOff.add('provider', now()));
    if (cause === 'refused') this.putOff.set(request, span);
    span.to = Infinity;
    return () => (span.to = now());
  }

  add(exchange: Exchange): void {
    const { request, reply, fault, cancelled } = exchange;
    remember(this.offered, request.offeredTools);
    remember(this.stripped, request.strippedTools);
    this.countTime(exchange);
    this.countTokens(exchange);
    this.history.add(exchange);
    this.waiting = cancelled ? exchange : null;
    if (cancelled) return;

    if (this.decidesEnding(exchange)) this.last = exchange;
    if (fault) {
      this.faults++;
      this.faultsInARow++;
      this.lastFault = fault;
    } else if (this.isSideCall(request)) {
      this.sideCalls++;
    } else {
      this.turns++;
      const sent = fromRequestFields(request.settings);
      if (this.sampling.size < MOST_SAMPLINGS) this.sampling.set(JSON.stringify(sent), sent);
      this.faultsInARow = 0;
    }
    if (fault && fault.kind !== 'empty') return;

    this.toolCalls += reply.toolCalls.length;
    for (const { name, listed } of reply.toolCalls) remember(listed ? this.used : this.refused, [name]);
    if (reply.finishReason === 'length') this.truncatedReplies++;
    if (this.checked.length < MOST_CHECKED_EXCHANGES) {
      // Tool markup is looked for only where there was no real call.
      const words = (text: string): string =>
        reply.toolCalls.length > 0 ? ' '.repeat(text.length) : text.slice(-20_000);
      this.checked.push({
        requestChars: request.body.length,
        promptTokens: reply.usage?.promptTokens ?? null,
        reportedModel: reply.model,
        text: words(reply.text),
        reasoning: words(reply.reasoning),
        toolCalls: reply.toolCalls.length,
        offeredTools: request.offeredTools.length - request.strippedTools.length,
      });
    }
  }

  /** The model gave a final answer, and nothing has failed since. */
  get finishedNormally(): boolean {
    const { last } = this;
    if (last === null || last.fault !== null || this.isSideCall(last.request)) return false;
    return last.reply.toolCalls.every((call) => this.kind.endsWork?.(call)) && last.reply.finishReason !== 'length';
  }

  get answeredInReasoning(): boolean {
    return this.finishedNormally && this.last !== null && isOnlyReasoning(this.last.reply);
  }

  get lostMs(): number {
    return this.timeOff.owingTo('provider');
  }

  /** Time that will count as lost if the request that is failing now succeeds later. */
  get pendingLossMs(): number {
    if (this.outage === null) return 0;
    const [from, to] = [this.outage.since, Math.min(now(), this.outage.until + LONGEST_RETRY_WAIT_MS)];
    return to - from - this.timeOff.between(from, to);
  }

  get timing(): { modelMs: number; firstTokenMs: number | null; tokensPerSecond: number | null } {
    const sorted = this.firstTokenMs.toSorted((a, b) => a - b);
    const middle = sorted.slice(Math.ceil(sorted.length / 2) - 1, Math.floor(sorted.length / 2) + 1);
    const tenths = (value: number): number => Math.round(value * 10) / 10;
    return {
      modelMs: this.busy.ms,
      firstTokenMs: middle.length === 0 ? null : tenths(middle.reduce((sum, ms) => sum + ms) / middle.length),
      tokensPerSecond: this.generated.ms > 0 ? tenths((this.generated.tokens / this.generated.ms) * 1000) : null,
    };
  }

  get flags(): Flag[] {
    const recovered = this.faults - (this.last?.fault ? this.faultsInARow : 0);
    const suspendedMs = this.timeOff.owingTo('suspended');
    const flags = [
      this.doubt !== null && { code: 'blame_uncertain', reason: this.doubt },
      this.stripped.size > 0 && {
        code: 'tools_stripped',
        reason: `unlisted tools were stripped from its requests: ${listSome([...this.stripped], 8)}`,
      },
      this.refused.size > 0 && {
        code: 'unlisted_tool_call',
        reason: `the model called unlisted tools: ${listSome([...this.refused], 8)}`,
      },
      recovered > 0 && {
        code: 'provider_fault_recovered',
        reason: `it went on after ${plural(recovered, 'failed model request')}`,
      },
      this.truncatedReplies > 0 && {
        code: 'reply_truncated',
        reason: `${plural(this.truncatedReplies, 'turn')} hit the limit on output tokens`,
      },
      this.answeredInReasoning && {
        code: 'answer_in_reasoning',
        reason: 'the server filed the whole closing answer as reasoning',
      },
      suspendedMs >= FLAGGED_SUSPENSION_MS && {
        code: 'suspended',
        reason: `trialbox was suspended for ${formatDuration(suspendedMs)} of the agent's run`,
      },
    ];
    return flags.filter((flag) => flag !== false);
  }

  /** A title that fails does not undo the final answer, and one that succeeds does not make good a failed turn. */
  private decidesEnding({ request, fault }: Exchange): boolean {
    const { last } = this;
    if (!this.isSideCall(request) || last === null || this.isSideCall(last.request)) return true;
    return fault !== null && last.fault === null && !this.finishedNormally;
  }

  /** Time is lost to the provider only if the very same request later succeeds. An agent cannot provoke that. */
  private countTime({ request, startedAt, endedAt, fault, cancelled }: Exchange): void {
    const isOutage = fault !== null && (OUTAGE_KINDS.includes(fault.kind) || isCacheFull(fault.message));
    // An agent that hangs up was not waiting for that request.
    const putOff = this.putOff.get(request);
    if (putOff && cancelled) this.timeOff.spans.delete(putOff);
    if (!isOutage) {
      const ms = this.busy.ms + Math.max(0, endedAt - Math.max(startedAt, this.busy.until));
      this.busy = { ms, until: Math.max(endedAt, this.busy.until) };
    }
    const id = isOutage || this.outage ? sha256(request.body) : '';
    const isRetry = this.outage?.request === id && startedAt - this.outage.until <= LONGEST_RETRY_WAIT_MS;
    // A title may be asked for while a turn waits for its retry.
    if (this.outage?.isTurn && this.isSideCall(request)) return;
    const since = this.outage && isRetry ? this.outage.since : startedAt;
    if (!fault && !cancelled && since < startedAt) this.timeOff.add('provider', since, startedAt);
    this.outage = isOutage ? { request: id, isTurn: !this.isSideCall(request), since, until: endedAt } : null;
  }

  private countTokens({ request, reply, fault, startedAt, firstTokenAt, endedAt }: Exchange): void {
    const written = lengthOf(reply);
    if (reply.usage === null && (fault !== null || written === 0)) return;
    // Hanging up before the server's count arrives must not make a reply free.
    this.tokens.estimated ||= reply.usage === null;
    this.tokens.prompt += Math.ceil(reply.usage?.promptTokens ?? request.body.length / CHARS_PER_TOKEN);
    this.tokens.completion += Math.ceil(reply.usage?.completionTokens ?? written / CHARS_PER_TOKEN);
    if (firstTokenAt === null || fault !== null) return;
    this.firstTokenMs.push(firstTokenAt - startedAt);
    // A reply that came in one burst says nothing about speed.
    if (reply.usage === null || endedAt - firstTokenAt < 50) return;
    this.generated.tokens += Math.max(0, reply.usage.completionTokens - 1);
    this.generated.ms += endedAt - firstTokenAt;
  }
}
