import type { AgentEvent } from '../agents/events.js';
import { TRIAL_FILES } from '../bundle/layout.js';
import type { HarnessEvent } from '../bundle/log-schemas.js';
import type { FolderWriter, Log } from '../bundle/writer.js';
import { isoTime } from '../common/clock.js';
import { sha256 } from '../common/text.js';
import type { Exchange } from '../gateway/exchange.js';
import type { WireRequest } from '../gateway/wire.js';
import { type ModelEntry, RequestTally } from './request-tally.js';

const LOGS = ['stdout', 'stderr', 'events', 'model', 'network', 'gpu'] as const;
type LogName = (typeof LOGS)[number];

export interface RecorderEvents {
  onFull(file: string): void;
  onError(error: unknown): void;
}

/** A trial's growing files, on one clock. None grows past `capBytes`, and no write throws. */
export class Recorder {
  readonly tally = new RequestTally();
  private readonly logs: Record<LogName, Log>;
  private readonly masks: Record<'stdout' | 'stderr', (chunk: Buffer | null) => Buffer>;
  private readonly stored = new Set<string>();
  private previousMessages: string[] = [];
  private readonly requestNumbers = new WeakMap<WireRequest, number>();
  private requests = 0;

  constructor(
    private readonly writer: FolderWriter,
    private readonly capBytes: number,
    private readonly events: RecorderEvents,
  ) {
    this.logs = Object.fromEntries(LOGS.map((name) => [name, writer.open(TRIAL_FILES[name])])) as Record<LogName, Log>;
    this.masks = { stdout: writer.mask.stream(), stderr: writer.mask.stream() };
  }

  /** Takes the next chunk, and null at the end. Returns false once the file is full. */
  output(name: 'stdout' | 'stderr', chunk: Buffer | null): boolean {
    const masked = this.masks[name](chunk);
    const room = this.capBytes - this.logs[name].bytes;
    if (room > 0) this.write(name, masked.subarray(0, room));
    if (masked.length > room) this.events.onFull(TRIAL_FILES[name]);
    return masked.length <= room;
  }

  /** `source` tells what the harness observed from what the agent says. */
  event(source: 'harness' | 'agent', event: HarnessEvent | AgentEvent): void {
    this.line('events', { source, ...event }, source === 'harness');
  }

  line(name: LogName, fields: object, isOwn: boolean = name === 'gpu'): void {
    const text = `${this.writer.mask.json({ time: isoTime(), ...fields })}\n`;
    if (isOwn || this.logs[name].bytes + text.length <= this.capBytes) this.write(name, text);
    else this.events.onFull(TRIAL_FILES[name]);
  }

  /** A request repeats the whole conversation. It is stored as `keep` messages of the one before, and the rest by id. */
  request(request: WireRequest): void {
    const store = (type: 'message' | 'settings', json: string): string => {
      const id = sha256(json).slice(0, 16);
      if (!this.stored.has(id)) this.model({ type, id, [type]: JSON.parse(json) as unknown } as ModelEntry);
      this.stored.add(id);
      return id;
    };
    const settings = store('settings', JSON.stringify(request.settings));
    const differsAt = request.messages.findIndex((json, at) => json !== this.previousMessages[at]);
    const keep = differsAt === -1 ? request.messages.length : differsAt;
    const messages = request.messages.slice(keep).map((json) => store('message', json));
    this.previousMessages = request.messages;
    this.requestNumbers.set(request, ++this.requests);
    const { path, strippedTools } = request;
    this.model({ type: 'request', n: this.requests, path, settings, keep, messages, strippedTools });
  }

  response({ request, startedAt, firstTokenAt, endedAt, reply, fault, cancelled }: Exchange): void {
    const timing = {
      durationMs: Math.round(endedAt - startedAt),
      firstTokenMs: firstTokenAt && Math.round(firstTokenAt - startedAt),
    };
    this.model({
      type: 'response',
      n: this.requestNumbers.get(request) ?? 0,
      ...timing,
      ...reply,
      fault,
      cancelled,
    });
  }

  private model(entry: ModelEntry): void {
    this.tally.add(entry);
    this.line('model', entry);
  }

  private write(name: LogName, data: string | Buffer): void {
    try {
      this.logs[name].write(data);
    } catch (error) {
      this.events.onError(error);
    }
  }
}
