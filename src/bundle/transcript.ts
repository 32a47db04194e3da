// The conversation as the gateway saw it, whatever the wire format, rebuilt from model.jsonl.
import { z } from 'zod';
import { itemSchema, outputOf, textOf } from '../gateway/responses-items.js';
import type { ToolCall } from '../gateway/wire.js';
import { type Numbered, compiled, parseLines } from './documents.js';
import { type ModelLine, modelLineSchema } from './log-schemas.js';

type Response = Extract<ModelLine, { type: 'response' }>;

interface Placed {
  time: string;
  /** In model.jsonl, from 1. */
  line: number;
}

export interface AnsweredCall extends ToolCall {
  /** As the agent passed it on to the model. Null if it never did. */
  result: (Placed & { text: string }) | null;
}

export interface PromptStep extends Placed {
  role: 'system' | 'user';
  text: string;
}

/** Its `time` is that of the reply's end. */
export interface ModelStep extends Placed, Omit<Response, 'type' | 'time' | 'toolCalls'> {
  role: 'model';
  /** False for the titles and summaries that an agent asks for beside its work. */
  hadTools: boolean;
  calls: AnsweredCall[];
}

export type TranscriptStep = PromptStep | ModelStep;

const messageSchema = itemSchema.extend({ tool_call_id: z.string().nullish() });

export const readTranscript = (modelLog: string): TranscriptStep[] =>
  transcriptOf(parseLines(modelLog, modelLineSchema));

export function transcriptOf(entries: readonly Numbered<ModelLine>[]): TranscriptStep[] {
  const steps: TranscriptStep[] = [];
  const messages = new Map<string, { message: unknown; line: number }>();
  const offersTools = new Map<string | number, boolean>();
  const instructions = new Set<string>();
  const seen = new Set<string>();
  // Some servers give every call the same id, so a result answers the oldest open call that has it.
  let open: AnsweredCall[] = [];

  const take = (id: string, time: string): void => {
    const stored = messages.get(id);
    const item = compiled(messageSchema).safeParse(stored?.message).data;
    if (stored === undefined || item === undefined) return;
    const isNew = !seen.has(id);
    seen.add(id);
    const { line } = stored;
    if (item.role === 'tool' || item.type?.endsWith('_output')) {
      const call = open.find((one) => one.result === null && one.id === (item.tool_call_id ?? item.call_id));
      if (call) call.result = { time, line, text: item.role === 'tool' ? textOf(item.content, '\n') : outputOf(item) };
    } else if (isNew && item.role && item.role !== 'assistant') {
      steps.push({ time, line, role: item.role === 'user' ? 'user' : 'system', text: textOf(item.content, '\n') });
    }
  };

  for (const entry of entries) {
    if (entry.type === 'message') messages.set(entry.id, entry);
    else if (entry.type === 'settings') {
      const { tools, instructions: text } = entry.settings;
      offersTools.set(entry.id, Array.isArray(tools) && tools.length > 0);
      if (typeof text !== 'string' || instructions.has(text)) continue;
      instructions.add(text);
      steps.push({ role: 'system', text, time: entry.time, line: entry.line });
    } else if (entry.type === 'request') {
      offersTools.set(entry.n, offersTools.get(entry.settings) ?? false);
      for (const id of entry.messages) take(id, entry.time);
    } else {
      // eslint-disable-next-line @typescript-eslint/no-unused-vars -- left out of the step
      const { type, toolCalls, ...reply } = entry;
      const calls = toolCalls.map((call) => ({ result: null, ...call }));
      open = [...open.filter(({ result }) => result === null), ...calls];
      steps.push({ role: 'model', hadTools: offersTools.get(entry.n) ?? false, calls, ...reply });
    }
  }
  return steps;
}
