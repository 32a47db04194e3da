// How each line of a trial's logs reads as a step.
import type { Numbered } from '../bundle/documents.js';
import type { EventLine, NetworkLine } from '../bundle/log-schemas.js';
import type { ModelStep, TranscriptStep } from '../bundle/transcript.js';
import { parseJson } from '../common/text.js';
import { formatDuration } from '../common/units.js';
import { formatCount, formatScore, join } from '../report/wording.js';
import type { Step } from './documents.js';

type Part = Omit<Step['parts'][number], 'cut'>;
/** Its times are still those of the clock, and its text is whole and unmasked. */
export type RawStep = Omit<Step, 'parts'> & { parts: Part[] };

const SAID = { message: 'Message', reasoning: 'Reasoning', notice: 'Notice', error: 'Error', finished: 'Finished' };

/** One part an argument, so that code reads as code and not as a JSON string. */
function argumentParts(json: string): Part[] {
  const value = parseJson(json);
  const fields = value instanceof Object && !Array.isArray(value) ? Object.entries(value) : [];
  if (fields.length === 0 || fields.length > 12) return [{ label: 'arguments', text: json, isCode: true }];
  return fields.map(([name, value]) => ({
    label: /^[\w-]{1,24}$/.test(name) ? name : 'argument',
    text: typeof value === 'string' && value.trim() ? value : JSON.stringify(value),
    isCode: true,
  }));
}

/** What the model's log alone does not tell. */
export interface TimelineFacts {
  isRedacted: boolean;
  /** The harness's stop, or else the agent's own end. Null while it runs, or if the events cannot be read. */
  end: Extract<EventLine, { type: 'stopped' | 'agent_ended' }> | null;
  /** The line of the last reply that was no title or summary. */
  lastTurnAt: number | undefined;
}

const describeEnd = (end: NonNullable<TimelineFacts['end']>): string =>
  end.type === 'stopped' ? `the harness stopped the agent (${end.outcome}: ${end.reason})` : 'the agent ended';

function whyCancelled({ time }: ModelStep, { end }: TimelineFacts): string {
  if (end === null) return 'cancelled';
  return end.type === 'stopped' && end.time <= time ? `cut off when ${describeEnd(end)}` : 'cancelled by the agent';
}

function replyStep(reply: ModelStep, facts: TimelineFacts): RawStep {
  const { line, time, durationMs, usage, fault, error, cancelled, finishReason } = reply;
  const problem = fault ? `${fault.status ?? fault.kind}: ${fault.message}` : error;
  return {
    id: `model:${line}`,
    source: 'gateway',
    kind: 'model',
    title: reply.hadTools || facts.isRedacted ? 'Model' : 'Model, with no tools',
    note: join(
      usage && `${formatCount(usage.promptTokens)} tokens in, ${formatCount(usage.completionTokens)} out`,
      finishReason === 'length' && 'cut off at its token limit',
      cancelled && whyCancelled(reply, facts),
    ),
    isProblem: problem !== null,
    atMs: Date.parse(time) - Math.round(durationMs),
    endMs: Date.parse(time),
    parts: [
      { label: 'reasoning', text: reply.reasoning },
      { text: reply.text },
      { label: 'error', text: problem ?? '', isCode: true },
    ],
  };
}

export function transcriptSteps(step: TranscriptStep, facts: TimelineFacts): RawStep[] {
  const [id, atMs] = [`model:${step.line}`, Date.parse(step.time)];
  if (step.role !== 'model') {
    const title = step.role === 'user' ? 'Prompt' : 'System prompt';
    return [{ id, source: 'gateway', kind: step.role, title, atMs, parts: [{ text: step.text }] }];
  }
  const { isRedacted, end, lastTurnAt } = facts;
  // The last calls were open until the end. Whether they ran all that time, the gateway cannot see.
  const openUntil = !isRedacted && step.line === lastTurnAt && end && end.time >= step.time ? end : null;
  const noResult = openUntil ? `no result before ${describeEnd(openUntil)}` : 'no result went back to the model';
  const isCutOff = openUntil?.type === 'stopped' && openUntil.outcome !== 'finished';
  const calls = step.calls.map(({ name, arguments: json, listed, result }, index): RawStep => ({
    id: `${id}.${index + 1}`,
    resultId: result ? `model:${result.line}` : undefined,
    source: 'gateway',
    kind: 'tool',
    title: name,
    isProblem: !listed || (result === null && isCutOff),
    note: join(
      !listed && 'not among the allowed tools',
      result === null && (isRedacted ? 'result withheld' : noResult),
    ),
    atMs,
    endMs: result ? Date.parse(result.time) : openUntil ? Date.parse(openUntil.time) : undefined,
    parts: [...argumentParts(json), { text: result?.text ?? '', isCode: true, isResult: true }],
  }));
  return [replyStep(step, facts), ...calls];
}

function describeEvent(event: EventLine): Pick<RawStep, 'title'> & Partial<RawStep> {
  switch (event.type) {
    case 'agent_started':
      return { title: 'Agent started' };
    case 'stopped':
      return { title: 'Agent stopped', note: event.outcome, isProblem: true, parts: [{ text: event.reason }] };
    case 'agent_ended':
      return { title: 'Agent ended', note: event.signal ?? `exit code ${event.exitCode ?? 'unknown'}` };
    case 'verdict':
      return {
        title: 'Verdict',
        note: join(event.outcome, event.score !== null && `score ${formatScore(event.score)}`),
      };
    case 'follow_up':
      return { title: 'Follow-up prompt', kind: 'user', parts: [{ text: event.text }] };
    case 'fake_called': {
      const parts = [{ label: 'command', text: [event.name, ...event.args].join(' '), isCode: true }];
      return { title: 'Fake command called', note: `exit code ${event.exitCode}`, parts };
    }
    case 'started':
      return { title: 'Started', note: event.version ?? '' };
    case 'tool_call':
      return { title: event.name, kind: 'tool', parts: argumentParts(event.input) };
    case 'tool_result':
      return { title: 'Tool result', isProblem: event.isError, parts: [{ text: event.output, isCode: true }] };
    case 'throttled':
      return { title: 'Model request refused with 429', note: `told to wait ${formatDuration(event.waitMs)}` };
    case 'signalled':
      return {
        title: 'SIGTERM sent',
        note: event.outlived ? `still running after ${formatDuration(event.graceMs)}` : 'it ended in time',
      };
    case 'committed':
      return { title: 'Commits', parts: [{ text: event.log, isCode: true }] };
    case 'watched':
      return { title: 'Watched file', note: event.change, parts: [{ text: event.path, isCode: true }] };
    default:
      return { title: SAID[event.type], isProblem: event.type === 'error', parts: [{ text: event.text }] };
  }
}

export function eventStep(event: Numbered<EventLine>): RawStep {
  const { line, source, time } = event;
  const { kind = 'event', title, note, isProblem, parts = [] } = describeEvent(event);
  return { id: `events:${line}`, source, kind, title, note, isProblem, atMs: Date.parse(time), parts };
}

export function networkStep(attempt: Numbered<NetworkLine>): RawStep {
  const { line, time, method, host, port, path, allowed, reason } = attempt;
  return {
    id: `network:${line}`,
    source: 'gateway',
    kind: 'network',
    atMs: Date.parse(time),
    isProblem: !allowed,
    title: allowed ? 'Connection allowed' : 'Connection refused',
    note: reason ?? '',
    parts: [{ text: `${method} ${host}${port === null ? '' : `:${port}`}${path ?? ''}`, isCode: true }],
  };
}
