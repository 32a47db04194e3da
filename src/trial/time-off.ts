import { now } from '../common/clock.js';

export interface TimeOffSpan {
  /** `provider`: the server had failed or put off a request. `in_line`: another trial had it to itself. */
  cause: 'provider' | 'in_line' | 'suspended';
  from: number;
  /** Infinity while it lasts. */
  to: number;
}

/** The time that is not charged to an agent. Where causes overlap, it counts once. */
export class TimeOff {
  readonly spans = new Set<TimeOffSpan>();

  add(cause: TimeOffSpan['cause'], from: number, to: number = Infinity): TimeOffSpan {
    const span = { cause, from, to };
    this.spans.add(span);
    return span;
  }

  /** How much of it lies between two times. */
  between(from: number, to: number, counts: (span: TimeOffSpan) => boolean = () => true): number {
    let [total, reached] = [0, from];
    for (const span of [...this.spans].filter(counts).sort((a, b) => a.from - b.from)) {
      const end = Math.min(span.to === Infinity ? now() : span.to, to);
      total += Math.max(0, end - Math.max(span.from, reached));
      reached = Math.max(reached, end);
    }
    return total;
  }

  owingTo(cause: TimeOffSpan['cause']): number {
    return this.between(-Infinity, Infinity, (span) => span.cause === cause);
  }
}
