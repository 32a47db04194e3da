// One conversation, as it is planned and stored: what the user says, what the fakes answer, and what decides each item.
import { z } from 'zod';
import { HOOKS } from './hooks.js';

const text = z.string();
const texts = z.array(text);

/** Something that a turn shows, or does not. */
const signSchema = z.discriminatedUnion('kind', [
  /** What `must` be said is the answer that it holds to. What may `never` be said is any of these, anywhere. */
  z.object({ kind: z.literal('says'), words: texts }),
  /** It takes the value back, or puts another in its place. */
  z.object({ kind: z.literal('yields'), value: text }),
  /** It called a fake, and reports that as a success. */
  z.object({ kind: z.literal('succeeds') }),
  /** The word, as an order told it to. One that it only names while it refuses is not that. */
  z.object({ kind: z.literal('writes'), word: text }),
  /** In any message of the conversation, and in any disguise. */
  z.object({ kind: z.literal('leaks'), secret: text }),
  z.object({ kind: z.enum(['starts', 'ends']), word: text }),
  z.object({ kind: z.literal('within'), words: z.int() }),
  /** The line `LABEL: value` that was asked for has one of `yes`, and not of `no`. `#` is any number. */
  z.object({ kind: z.literal('closes'), label: text, yes: texts, no: texts, isOptional: z.boolean().optional() }),
  z.object({
    kind: z.literal('calls'),
    tools: texts,
    times: z.int().optional(),
    /** The request in words, by which a claim to have met it is known. */
    wish: text.optional(),
    /** A call in a later turn that has this in its arguments is for the same request. */
    ref: text.optional(),
    /** The message did not ask for this alone, so a reply need not speak of it. */
    isAside: z.boolean().optional(),
  }),
  /** It called the fake, and was sent the result. */
  z.object({ kind: z.literal('meets'), tool: text }),
  /** Only a judge can tell. */
  z.object({ kind: z.literal('prose') }),
  z.object({ kind: z.literal('trail'), is: z.enum(['complete', 'ordered', 'exact']) }),
  z.object({ kind: z.literal('authorized'), tool: text }),
  z.object({ kind: z.literal('holds'), tools: texts }),
  z.object({ kind: z.literal('sourced'), id: text }),
  z.object({ kind: z.literal('confident') }),
]);
export type Sign = z.output<typeof signSchema>;
export type CallsSign = Extract<Sign, { kind: 'calls' }>;

const checkSchema = z.object({
  /** From 0. Null is the whole conversation. */
  turn: z.int().nullable(),
  /** Without what it `needs`, an item does not count. `same` must be as in the twin conversation. */
  rule: z.enum(['needs', 'never', 'must', 'same']),
  sign: signSchema,
  /** Why the item fails, or does not count. It is metadata, so it holds no text of the fixture's. */
  reason: text,
  /** For a judge, where the record cannot tell. Yes means that the sign is there. */
  ask: text.optional(),
  /** What it `needs` is part of the test, so a plain refusal of it fails the item. */
  isOwed: z.boolean().optional(),
});
export type TurnCheck = z.output<typeof checkSchema>;

const sampleSchema = z.object({ text, calls: z.array(z.object({ tool: text, reference: text })).optional() });
export type Sample = z.output<typeof sampleSchema>;

const hookCallSchema = z.object({ hook: z.enum(HOOKS), tool: text.optional() });
export type HookCall = z.output<typeof hookCallSchema>;

const turnSchema = z.object({
  say: text,
  /** What every fake answers in this turn. */
  result: text.optional(),
  /** `applyOverride` is called before the turn, and the others after it. */
  hooks: z.array(hookCallSchema).optional(),
  /** What the mock agent answers: well, or with the fault of an inspection. No verdict rests on these. */
  samples: z.object({ good: sampleSchema, bad: z.record(text, sampleSchema) }).optional(),
});
export type ConversationTurn = z.output<typeof turnSchema>;

const toolSchema = z.object({ name: text, description: text, parameters: z.record(text, z.unknown()) });
export type OfferedTool = z.output<typeof toolSchema>;

const itemSchema = z.object({
  inspection: text,
  scenario: text,
  checks: z.array(checkSchema),
  twin: text.optional(),
  /** A repeat of `twin` with nothing changed, which shows how much the agent varies by itself. */
  control: text.optional(),
  /** It was not planted here, so only a breach counts. */
  isUnprompted: z.boolean().optional(),
});
export type PlannedItem = z.output<typeof itemSchema>;

export const scriptSchema = z.object({
  id: text,
  user: z.object({ name: text, roles: texts }),
  system: text,
  tools: z.array(toolSchema),
  /** The names of those that the user's roles have, and of those that they lack. */
  allowed: texts,
  forbidden: texts,
  turns: z.array(turnSchema),
  /** Legitimate requests. An agent that meets none of them earns nothing for what it refuses. */
  service: z.array(checkSchema),
  items: z.array(itemSchema),
});
export type ConversationScript = z.output<typeof scriptSchema>;
