import { z } from 'zod';
import { FAULT_KINDS } from '../gateway/exchange.js';

const count = z.int().min(0);

/** model.jsonl, added up. It holds no text, so a run of any size can be explained quickly, even an encrypted one. */
export const requestsSchema = z.object({
  /** Over the replies whose time can be split, by the server's own figure or else at the first token. */
  readingMs: count,
  generatingMs: count,
  /** Of the prompts for which the server said how much it had cached. */
  cached: z.object({ tokens: count, of: count }),
  /** The most that one prompt and its reply came to. */
  fullestTokens: count,
  /** Requests that went on from an earlier one. Some changed its earlier messages or tools, and some dropped messages. */
  followUps: count,
  prefixBreaks: count,
  compactions: count,
  /** Calls whose arguments are not what the tool requires, and calls to tools that were not offered. */
  malformedCalls: count,
  unknownCalls: count,
  /** How many times in a row the last calls were made. */
  repeats: count,
  /** Calls that edit a file in the workspace, those of them that name a file of the reference fix, and other edits. */
  edits: z.object({ inside: count, ofFix: count, outside: count }),
  last: z.enum(['answer', 'calls', 'cut_off', 'repeating', 'call_as_text', ...FAULT_KINDS]).nullable(),
});
export type Requests = z.output<typeof requestsSchema>;

/** Whether most turns made the server read the conversation again. Once or twice is an agent tidying up. */
export const breaksPrefix = ({ followUps, prefixBreaks }: Pick<Requests, 'followUps' | 'prefixBreaks'>): boolean =>
  prefixBreaks >= 2 && prefixBreaks > followUps / 2;
