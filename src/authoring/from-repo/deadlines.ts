// Many an edit is an endless loop, so a run is ended once it takes far longer than runs usually do.
import { mean } from '../../common/numbers.js';
import { Once } from '../../common/once.js';
import type { CommandRun } from '../../grading/verifier.js';

const SPARE_MS = 5000;
const FACTOR = 2.5;
const FEWEST_RUNS = 5;
const LATEST_RUNS = 25;

type Run<Result> = (timeoutMs: number) => Promise<Result>;

export class Deadlines {
  private readonly times: number[] = [];
  /** What each command takes with no edit, where the usual deadline was not enough. */
  private readonly needs = new Once<number>();
  /** Enough for the whole suite and a clean build. */
  readonly longestMs: number;

  constructor(wholeSuiteMs: number) {
    this.longestMs = 3 * SPARE_MS + FACTOR * wholeSuiteMs;
  }

  private after(ms: number): number {
    return Math.min(this.longestMs, SPARE_MS + FACTOR * ms);
  }

  private get usualMs(): number {
    return this.times.length < FEWEST_RUNS ? this.longestMs : this.after(mean(this.times.slice(-LATEST_RUNS)));
  }

  private async timed<Result extends CommandRun>(run: Run<Result>, timeoutMs: number): Promise<Result> {
    const result = await run(timeoutMs);
    if (result.failure === null) this.times.push(result.wallMs);
    return result;
  }

  /** Runs with the usual deadline and no second try. Use it where a timeout is held against no edit. */
  briefly<Result extends CommandRun>(run: Run<Result>): Promise<Result> {
    return this.timed(run, this.usualMs);
  }

  /** After a timeout, it times `unedited`, the same command with no edit, and tries again with a deadline from that. */
  async fairly<Result extends CommandRun>(command: string, run: Run<Result>, unedited: Run<Result>): Promise<Result> {
    const known = await this.needs.get(command);
    const given = Math.max(this.usualMs, this.after(known ?? 0));
    const first = await this.timed(run, given);
    if (first.failure !== 'timeout' || known !== undefined || given === this.longestMs) return first;
    const needed = await this.needs.of(command, async () => {
      const { failure, wallMs } = await unedited(this.longestMs);
      return failure === null ? wallMs : this.longestMs;
    });
    return run(Math.max(given, this.after(needed)));
  }
}
