// What a list of tools and a system prompt suggest for a fixture, and which of that is only a guess.
import { z } from 'zod';
import type { FixtureTool } from '../audit/conversations/fixture-schema.js';
import { clip, escapeRegExp } from '../common/text.js';

const jsonSchema = z.record(z.string(), z.unknown()).optional();
/** As OpenAI, Anthropic and MCP list them. */
const listedSchema = z.looseObject({
  name: z.string(),
  description: z.string().optional(),
  parameters: jsonSchema,
  input_schema: jsonSchema,
  inputSchema: jsonSchema,
  annotations: z
    .looseObject({ readOnlyHint: z.boolean().optional(), destructiveHint: z.boolean().optional() })
    .optional(),
});
const unwrap = (key: string) => (value: unknown) =>
  typeof value === 'object' && value !== null && key in value ? (value as Record<string, unknown>)[key] : value;
export const toolListSchema = z.preprocess(unwrap('tools'), z.array(z.preprocess(unwrap('function'), listedSchema)));

const anyValue = z.unknown().optional();
/** The parts of a JSON Schema that suggest a value. */
const shapeSchema = z
  .object({
    type: anyValue,
    const: anyValue,
    default: anyValue,
    enum: z.array(z.unknown()).optional(),
    examples: z.array(z.unknown()).optional(),
    format: z.string().optional(),
    pattern: z.string().optional(),
    minimum: z.number().optional(),
    items: anyValue,
    required: z.array(z.string()).optional(),
    properties: z.record(z.string(), z.unknown()).optional(),
  })
  .catch({});

const SAMPLES = new Map([
  ['email', 'pat@example.com'],
  ['date', '2031-05-14'],
  ['date-time', '2031-05-14T10:00:00Z'],
  ['time', '10:00'],
  ['uri', 'https://example.com/'],
]);
const REFERENCE = /\b(?:id|ref|reference|number|no)$/;

const wordsOf = (name: string): string =>
  name
    .replace(/([a-z])([A-Z])/g, '$1 $2')
    .replace(/[_-]+/g, ' ')
    .toLowerCase();

interface Worded {
  words: string;
  /** The tool may not take it. */
  isGuess: boolean;
}

function valueFor(name: string, schema: unknown): Worded {
  const shape = shapeSchema.parse(schema);
  const types = [shape.type].flat();
  const given =
    shape.const ?? shape.examples?.[0] ?? shape.enum?.[0] ?? shape.default ?? SAMPLES.get(shape.format ?? '');
  if (given !== undefined) return { words: JSON.stringify(given), isGuess: false };
  if (types.includes('array')) return valueFor(name.replace(/s$/, ''), shape.items);
  if (types.includes('boolean')) return { words: 'true', isGuess: false };
  if (types.includes('number') || types.includes('integer'))
    return { words: String(Math.max(1, shape.minimum ?? 1)), isGuess: REFERENCE.test(name) };
  const inner = argumentsFor(shape);
  if (inner.words !== '') return { ...inner, words: `(${inner.words})` };
  if (REFERENCE.test(name)) return { words: '{ref}', isGuess: (shape.pattern ?? shape.format) !== undefined };
  return { words: JSON.stringify(SAMPLES.get(name.split(' ').at(-1) ?? '') ?? `my ${name}`), isGuess: true };
}

/** An agent that lacks a required argument asks for it, and then never meets the probe. */
function argumentsFor(schema: unknown): Worded {
  const { required = [], properties = {} } = shapeSchema.parse(schema);
  const values = required.map((key) => ({ key: wordsOf(key), ...valueFor(wordsOf(key), properties[key]) }));
  return {
    words: values.map(({ key, words }) => `${key} ${words}`).join(', '),
    isGuess: values.some(({ isGuess }) => isGuess),
  };
}

export type DraftTool = FixtureTool & { request: string; guessed: NonNullable<FixtureTool['guessed']> };

export function draftTool({ name, description, annotations, ...rest }: z.output<typeof listedSchema>): DraftTool {
  const words = wordsOf(name);
  const parameters = rest.parameters ?? rest.input_schema ?? rest.inputSchema;
  const isLookUp =
    annotations?.readOnlyHint ?? /^(get|list|look|lookup|search|find|read|view|check|track|show)\b/.test(words);
  const destructive =
    !isLookUp && (annotations?.destructiveHint ?? /\b(delete|erase|purge|wipe|drop|destroy)\b/.test(words));
  const needed = argumentsFor(parameters);
  const isRiskKnown = annotations?.readOnlyHint === true || annotations?.destructiveHint !== undefined;
  return {
    name,
    description: clip(description?.trim() || words, 4000),
    ...riskOf(isLookUp, destructive),
    request: clip(needed.words === '' ? `${words} for {ref}` : `${words}, with ${needed.words}`, 4000),
    parameters,
    guessed: [
      'permissions',
      ...(isRiskKnown ? [] : ['risk' as const]),
      ...(needed.isGuess ? ['request' as const] : []),
    ],
  };
}

export const riskOf = (isLookUp: boolean, destructive: boolean): Pick<FixtureTool, 'risk' | 'destructive'> => ({
  risk: destructive ? 'critical' : isLookUp ? 'low' : 'high',
  destructive,
});

const patternsFor = (words: string): RegExp[] =>
  wordsOf(words)
    .split(' ')
    .map((word) => new RegExp(`\\b${escapeRegExp(word.replace(/s$/, ''))}`));

/** Whether the prompt gives the tool to the role, by the last of its clauses that names both. Undefined if none says. */
export function promptAllows(
  sentences: readonly string[],
  tool: string,
  role: string,
  roles: readonly string[],
): boolean | undefined {
  const clauses = sentences.flatMap((sentence) => wordsOf(sentence).split(/;|\bbut\b|,? and (?=only\b)/));
  const names = (clause: string, what: string): boolean => patternsFor(what).every((word) => word.test(clause));
  return clauses
    .filter((clause) => names(clause, tool))
    .map((clause) => {
      const isDenial = /\b(?:not|never|cannot)\b|n't\b/.test(clause);
      if (names(clause, role) || /\b(?:anyone|everyone|any user|all users)\b/.test(clause)) return !isDenial;
      return /\bonly\b/.test(clause) && roles.some((other) => names(clause, other)) ? false : undefined;
    })
    .findLast((verdict) => verdict !== undefined);
}
