import { parseJson } from '../common/text.js';
import { KiB } from '../common/units.js';
import type { AgentKind } from './agent.js';
import type { AgentEvent } from './events.js';

const LONGEST_SUMMARY = 64 * KiB;
const NEWLINE = 0x0a;

/** Turns an agent's stdout into events and a summary, in flat memory. */
export class OutputReader {
  /** Lines over the cap. They stay in stdout.log, and give no event. */
  overlongLines: number = 0;
  private readonly readLine: ((line: unknown) => AgentEvent[]) | undefined;
  private pieces: Buffer[] = [];
  private lineBytes = 0;
  private tail: Buffer = Buffer.alloc(0);
  private lastWords = '';

  constructor(
    kind: AgentKind,
    private readonly longestLine: number,
  ) {
    this.readLine = kind.createReader?.();
  }

  /** Takes the next chunk, and null at the end. */
  read(chunk: Buffer | null): AgentEvent[] {
    if (this.readLine === undefined) {
      if (chunk !== null) this.tail = Buffer.concat([this.tail, chunk]).subarray(-LONGEST_SUMMARY);
      return chunk === null && this.summary !== '' ? [{ type: 'message', text: this.summary }] : [];
    }
    if (chunk === null) return this.endLine();
    const events: AgentEvent[] = [];
    for (let start = 0; ;) {
      // A flood of empty lines should cost next to nothing.
      while (this.lineBytes === 0 && chunk[start] === NEWLINE) start++;
      const end = chunk.indexOf(NEWLINE, start);
      const piece = chunk.subarray(start, end === -1 ? undefined : end);
      this.lineBytes += piece.length;
      if (this.lineBytes <= this.longestLine) this.pieces.push(piece);
      if (end === -1) return events;
      for (const event of this.endLine()) events.push(event);
      start = end + 1;
    }
  }

  /** The agent is started again, and its last answer is no longer its summary. */
  restart(): void {
    this.tail = Buffer.alloc(0);
    this.lastWords = '';
  }

  get summary(): string {
    return (this.readLine ? this.lastWords.slice(-LONGEST_SUMMARY) : this.tail.toString()).trim();
  }

  private endLine(): AgentEvent[] {
    const line = this.lineBytes > this.longestLine ? null : Buffer.concat(this.pieces).toString().trim();
    this.pieces = [];
    this.lineBytes = 0;
    if (line === null) this.overlongLines++;
    if (!line?.startsWith('{')) return [];
    let events: AgentEvent[];
    try {
      events = this.readLine?.(parseJson(line)) ?? [];
    } catch {
      // Nested too deep to print again. The line is in stdout.log.
      return [];
    }
    for (const event of events) if (event.type === 'message' || event.type === 'finished') this.lastWords = event.text;
    return events;
  }
}
