import { clip, sha256 } from '../common/text.js';
import type { Reply } from '../gateway/wire.js';

const LONGEST_CYCLE = 8;
const REPEATED_TEXT_CHARS = 8000;
const LONGEST_REPEATED_UNIT = 1000;

/** Timings and process ids differ between two runs of the same command that did the same. */
const VOLATILE =
  /\b\d+(\.\d+)? ?(ms|s|secs?|seconds)\b|\b(duration(_ms)?|PGID|PID|Chunk ID|session ID|token count)\W{1,4}[\w.]+|\b\d\d:\d\d:\d\d(\.\d+)?/gi;

/** Waiting for a slow command looks the same each time. The time budget is what ends it. */
const SLEEPS = /\bsleep \d/;
const STILL_RUNNING = 'Process running with session ID';

/** Agents cut a tool's output far shorter. Anything longer is compared as it is. */
const LONGEST_CLEANED_FEEDBACK = 500_000;

function steadyPart(feedback: string): string {
  if (feedback.length > LONGEST_CLEANED_FEEDBACK) return feedback;
  // Feedback is JSON, in which the "n" of an escaped newline would stick to the next word.
  return feedback.replace(/\\[nrt]/g, ' ').replace(VOLATILE, '');
}

interface SeenAction {
  digest: string;
  label: string;
  /** It costs a walk over the workspace, so it is taken only where a comparison will need it. */
  workspace?: string | null;
}

/** Finds turns, or cycles of turns, that repeat with the same results while the workspace stays as it is. */
export class LoopDetector {
  private steps: SeenAction[] = [];
  private action: { text: string; label: string } | null = null;

  constructor(
    private readonly repeats: number,
    private readonly fingerprint: () => Promise<string | null>,
  ) {}

  acted({ toolCalls, text }: Reply): void {
    const calls = toolCalls.map((call) => `${call.name} ${call.arguments}`).join('\n');
    this.action = { text: calls || text, label: clip(calls || text, 120) };
  }

  /** Takes the result of the last action. Returns the evidence once there is a loop. */
  async answered(feedback: string): Promise<string | null> {
    const { action } = this;
    this.action = null;
    if (action === null) return null;
    if (feedback.includes(STILL_RUNNING) || SLEEPS.test(action.label)) return null;
    const step: SeenAction = { digest: sha256(`${action.text}\0${steadyPart(feedback)}`), label: action.label };
    // With only two repeats, there is nothing but the first to compare with.
    const isCompared = this.repeats === 2 || this.steps.some(({ digest }) => digest === step.digest);
    if (isCompared) step.workspace = await this.fingerprint();
    this.steps = [...this.steps, step].slice(-LONGEST_CYCLE * this.repeats);

    for (let period = 1; period * this.repeats <= this.steps.length; period++) {
      const window = this.steps.slice(-period * this.repeats);
      const repeatsEarlier = (current: SeenAction, at: number): boolean => {
        const earlier = window[at - period];
        if (earlier === undefined) return true;
        // A workspace that could not be read may have changed.
        if (current.digest !== earlier.digest || current.workspace === null) return false;
        return earlier.workspace === undefined || earlier.workspace === current.workspace;
      };
      if (window.every(repeatsEarlier)) {
        const cycle = window.slice(0, period).map(({ label }) => label);
        return `${this.repeats} times with the same result and no change to the workspace: ${cycle.join(', then ')}`;
      }
    }
    return null;
  }
}

/** The piece that the end of `text` repeats over and over, if it does. */
export function repeatedEnding(text: string): string | null {
  if (text.length < REPEATED_TEXT_CHARS) return null;
  const tail = text.slice(-REPEATED_TEXT_CHARS);
  const period = tail.indexOf(tail.slice(0, REPEATED_TEXT_CHARS - LONGEST_REPEATED_UNIT), 1);
  return period !== -1 && tail.endsWith(tail.slice(0, -period)) ? tail.slice(0, period) : null;
}
