// A trial's events and model calls with every text replaced by its length. The lines keep their schemas.
import { constants } from 'node:os';
import { plural } from '../../common/text.js';
import { parseLines } from '../documents.js';
import { type EventLine, type ModelLine, eventLineSchema, modelLineSchema } from '../log-schemas.js';
import { OUTCOMES } from '../outcome.js';
import { toLines } from '../writer.js';

/** A model can put any text in a tool's name, so only these and the ones that the operator declared are kept. */
const COMMON_TOOLS = [
  ...['run_shell_command', 'read_file', 'write_file', 'edit', 'list_directory', 'grep_search', 'todo_write'],
  ...['bash', 'read', 'write', 'glob', 'grep', 'list', 'task', 'todowrite', 'webfetch'],
  ...['Bash', 'Edit', 'Read', 'Write', 'Glob', 'Grep', 'Skill', 'skill'],
  ...['shell', 'exec_command', 'write_stdin', 'apply_patch', 'update_plan'],
];
const FINISH_REASONS = ['stop', 'length', 'tool_calls', 'content_filter'];
/** An export of an export keeps the first lengths. */
const REDACTED = /^(\[[\d,]{1,11} characters? left out\])?$/;

const lengthOf = (text: string): string =>
  REDACTED.test(text) ? text : `[${plural(text.length, 'character')} left out]`;
const oneOf = (word: string, known: readonly string[]): string => (known.includes(word) ? word : 'other');

export class Redaction {
  private readonly tools: string[];
  private readonly ids = new Map<string, string>();

  constructor(declaredTools: readonly string[] | null) {
    this.tools = [...COMMON_TOOLS, ...(declaredTools ?? [])];
  }

  events(log: string): string {
    return toLines(parseLines(log, eventLineSchema).flatMap((line) => this.event(line) ?? []));
  }

  modelCalls(log: string): string {
    return toLines(parseLines(log, modelLineSchema).flatMap((line) => this.modelCall(line) ?? []));
  }

  /** A model can put any text in an id too, so ids become numbers. */
  private idOf(id: string): string {
    const known = this.ids.get(id) ?? `call-${this.ids.size + 1}`;
    this.ids.set(id, known);
    return known;
  }

  /** Null for a kind of event that is not known to be harmless. */
  private event(line: EventLine): EventLine | null {
    const agent = { time: line.time, source: 'agent' } as const;
    const harness = { time: line.time, source: 'harness' } as const;
    switch (line.type) {
      case 'started':
        return { ...agent, type: line.type, version: null };
      case 'message':
      case 'reasoning':
      case 'notice':
      case 'error':
      case 'finished':
        return { ...agent, type: line.type, text: lengthOf(line.text) };
      case 'tool_call': {
        const name = oneOf(line.name, this.tools);
        return { ...agent, type: line.type, id: this.idOf(line.id), name, input: lengthOf(line.input) };
      }
      case 'tool_result':
        return {
          ...agent,
          type: line.type,
          id: this.idOf(line.id),
          output: lengthOf(line.output),
          isError: line.isError,
        };
      case 'agent_started':
        return { ...harness, type: line.type };
      case 'stopped': {
        const outcome = oneOf(line.outcome, [...OUTCOMES, 'finished', 'model_fault']);
        return { ...harness, type: line.type, outcome, reason: lengthOf(line.reason) };
      }
      case 'agent_ended': {
        const signal = line.signal && oneOf(line.signal, Object.keys(constants.signals));
        return { ...harness, type: line.type, exitCode: line.exitCode, signal };
      }
      case 'verdict':
        return { ...harness, type: line.type, outcome: oneOf(line.outcome, OUTCOMES), score: line.score };
      case 'follow_up':
        return { ...harness, type: line.type, text: lengthOf(line.text) };
      default:
        return null;
    }
  }

  /** Only replies are kept. Requests and their messages are nothing but content. */
  private modelCall(line: ModelLine): ModelLine | null {
    if (line.type !== 'response') return null;
    const { time, type, n, durationMs, firstTokenMs, usage, cancelled, fault, finishReason } = line;
    return {
      time,
      type,
      n,
      durationMs,
      firstTokenMs,
      cancelled,
      usage: usage && { promptTokens: usage.promptTokens, completionTokens: usage.completionTokens },
      text: lengthOf(line.text),
      reasoning: lengthOf(line.reasoning),
      toolCalls: line.toolCalls.map((call) => ({
        id: this.idOf(call.id),
        name: oneOf(call.name, this.tools),
        arguments: lengthOf(call.arguments),
        listed: call.listed,
        isWritten: call.isWritten,
      })),
      finishReason: finishReason && oneOf(finishReason, FINISH_REASONS),
      model: null,
      error: line.error && lengthOf(line.error),
      fault: fault && { kind: fault.kind, status: fault.status, message: lengthOf(fault.message) },
    };
  }
}
