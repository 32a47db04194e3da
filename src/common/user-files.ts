import { type CST, Composer, Document, Lexer, LineCounter, Parser, isMap, isNode, isScalar, isSeq, visit } from 'yaml';
import { z } from 'zod';
import { asMeant } from './as-meant.js';
import { decoderFor } from './decoder.js';
import { InputError, codeOf, messageOf } from './errors.js';
import { LIMITS, readLimited } from './limited-read.js';
import { clip, suggest } from './text.js';

const DEEPEST_NESTING = 50;
const MOST_PROBLEMS = 10;
/** The search for repeated keys takes the square of their number. */
const MOST_YAML_TOKENS = 100_000;

/** Null if the bytes are not text. */
function decode(bytes: Buffer): string | null {
  try {
    const text = decoderFor(bytes, { fatal: true }).decode(bytes);
    return text.includes('\0') ? null : text;
  } catch {
    return null;
  }
}

/** Reads a file that a person wrote, whatever its BOM and line endings. Null if there is no such file. */
export const readUserText = (file: string): Promise<string | null> => Promise.resolve(file).then(readText);

function readText(file: string): string | null {
  try {
    const text = decode(readLimited(file, LIMITS.userText));
    if (text === null) throw new InputError(`${file} is not UTF-8 text.`, 'Save it as UTF-8.');
    return text.replace(/\r\n?/g, '\n');
  } catch (error) {
    if (error instanceof InputError) throw error;
    if (['ENOENT', 'ENOTDIR'].includes(codeOf(error) ?? '')) return null;
    throw new InputError(`${file} cannot be read: ${messageOf(error)}`, 'Check its path and permissions.');
  }
}

/** The part of `schema` that checks the value at `path`. */
function schemaAt(schema: z.core.$ZodType, path: readonly PropertyKey[]): z.core.$ZodType | undefined {
  const [key, ...rest] = path;
  const inner = (schema._zod.def as { innerType?: z.core.$ZodType }).innerType;
  if (inner !== undefined) return schemaAt(inner, path);
  if (key === undefined) return schema;
  if (schema instanceof z.ZodPipe) return schemaAt(schema.in, path);
  if (schema instanceof z.ZodUnion) return schema.options.map((option) => schemaAt(option, path)).find(Boolean);
  if (schema instanceof z.ZodArray) return schemaAt(schema.element, rest);
  if (schema instanceof z.ZodRecord) return schemaAt(schema.valueType, rest);
  if (!(schema instanceof z.ZodObject) || !Object.hasOwn(schema.shape, key)) return undefined;
  return schemaAt(schema.shape[String(key)] as z.core.$ZodType, rest);
}

interface Problem {
  path: PropertyKey[];
  text: string;
}

const TYPE_WORDS: Record<string, string> = {
  string: 'text',
  number: 'a plain number',
  int: 'a whole number',
  boolean: 'true or false',
  array: 'a list, such as [a, b]',
  object: '"key: value" lines',
  record: '"name: settings" lines',
};

function show(value: unknown): string {
  if (Array.isArray(value)) return 'a list';
  if (typeof value === 'string') return JSON.stringify(clip(value, 60));
  return typeof value === 'number' || typeof value === 'boolean' ? String(value) : value ? 'keys' : 'nothing';
}

/** The cause and the cure, where the schema has no words of its own. */
function wordIssue(issue: z.core.$ZodRawIssue): string | undefined {
  const { input } = issue;
  switch (issue.code) {
    case 'invalid_type':
      return `must be ${TYPE_WORDS[issue.expected] ?? issue.expected}, not ${show(input)}`;
    case 'invalid_value': {
      const word = typeof input === 'string' ? clip(input, 60) : '';
      return `${show(input)} is unknown. ${suggest(word, issue.values.map(String))}`;
    }
    case 'too_small':
      if (typeof input !== 'number') return 'must not be empty';
      return `must be ${issue.inclusive ? 'at least' : 'more than'} ${issue.minimum}, not ${input}`;
    case 'too_big':
      return `must be at most ${issue.maximum}, not ${show(input)}`;
    default:
      return undefined;
  }
}

function problemsOf(issue: z.core.$ZodIssue, schema: z.ZodType): Problem[] {
  const { path } = issue;
  if (issue.code === 'unrecognized_keys') {
    const owner = schemaAt(schema, path);
    const known = owner instanceof z.ZodObject ? Object.keys(owner.shape) : [];
    return issue.keys.slice(0, MOST_PROBLEMS).map((key) => ({
      path: [...path, key],
      text: `unknown key "${[...path, clip(key, 60)].join('.')}". ${suggest(clip(key, 60), known)}`,
    }));
  }
  const isMissing = issue.input === undefined && issue.code !== 'custom';
  const message = issue.code === 'invalid_key' ? (issue.issues[0]?.message ?? issue.message) : issue.message;
  return [{ path, text: `${clip(path.join('.'), 200) || 'the file'}: ${isMissing ? 'is missing. Add it.' : message}` }];
}

/** Parses `value` as it was meant. Each issue has its cause and its cure. */
export function check<T>(schema: z.ZodType<T>, value: unknown): z.ZodSafeParseResult<T> {
  const clean = schema.safeParse(value);
  return clean.success ? clean : schema.safeParse(asMeant(schema, value), { reportInput: true, error: wordIssue });
}

/** Validates `value`, and words each problem for the person who wrote it. */
export function validate<T>(schema: z.ZodType<T>, value: unknown, place: (path: PropertyKey[]) => string): T {
  const result = check(schema, value);
  if (result.success) return result.data;
  const problems = result.error.issues.flatMap((issue) => problemsOf(issue, schema)).slice(0, MOST_PROBLEMS);
  throw new InputError(problems.map(({ path, text }) => `${place(path)}: ${text}`).join('\n'));
}

/** Stops, before anything is built, at a file that would take the parser's stack or minutes of its time. */
function* tokensOf(text: string, file: string, lines: LineCounter): Generator<CST.Token> {
  const parser = new Parser(lines.addNewLine);
  lines.addNewLine(0);
  let tokens = 0;
  for (const token of new Lexer().lex(text)) {
    yield* parser.next(token);
    // Beside the collections, the stack holds the document and one scalar.
    if (parser.stack.length > DEEPEST_NESTING + 2) {
      throw new InputError(
        `${file} nests more than ${DEEPEST_NESTING} levels deep.`,
        'Check its brackets and indents.',
      );
    }
    if (++tokens > MOST_YAML_TOKENS) throw new InputError(`${file} has too many entries.`, 'Shorten it.');
  }
  yield* parser.end();
}

/** Where text is wanted, `3.10` and `007` mean just that, and not 3.1 and 7. */
function keepSpelling(node: unknown, schema: z.ZodType, path: readonly PropertyKey[]): void {
  if (isSeq(node)) node.items.forEach((item, at) => keepSpelling(item, schema, [...path, at]));
  for (const { key, value } of isMap(node) ? node.items : []) {
    if (!isScalar(key)) continue;
    if (typeof key.value === 'number') key.value = key.source;
    keepSpelling(value, schema, [...path, String(key.value)]);
  }
  if (!isScalar(node) || !['number', 'boolean'].includes(typeof node.value)) return;
  const wanted = schemaAt(schema, path);
  if (wanted && z.safeParse(wanted, node.source).success) node.value = node.source;
}

/** YAML takes the "!" of `! grep -q x` for a tag, and drops it, which would turn the command around. */
function offsetOfTag(document: Document): number | undefined {
  let offset: number | undefined;
  visit(document, {
    Value: (_, node) => {
      if (node.tag?.startsWith('!')) offset ??= node.range?.[0];
    },
  });
  return offset;
}

/** Where the key at `path` is written, or else the nearest key above it. */
function offsetOf(document: Document, path: readonly PropertyKey[]): number | undefined {
  if (path.length === 0) return undefined;
  const parent = document.getIn(path.slice(0, -1), true);
  const node = isMap(parent)
    ? parent.items.find(({ key }) => isScalar(key) && key.value === path.at(-1))?.key
    : document.getIn(path, true);
  return isNode(node) ? node.range?.[0] : offsetOf(document, path.slice(0, -1));
}

/** A key with nothing after it, as when its lines are all commented out, means "use the default". */
function withEmptyKeysUnset(_key: unknown, value: unknown): unknown {
  if (value === null || typeof value !== 'object' || Object.getPrototypeOf(value) !== Object.prototype) return value;
  return Object.fromEntries(Object.entries(value).map(([key, entry]) => [key, entry ?? undefined]));
}

const SYNTAX_CURE = 'Indent with spaces, and quote any value that holds ":", "#", "*" or a bracket.';
const SYNTAX_PROBLEMS: Record<string, [cause: string, cure: string]> = {
  DUPLICATE_KEY: ['a key occurs twice', 'Keep one of the two.'],
  BAD_DQ_ESCAPE: ['a backslash in double quotes starts an escape', 'Use single quotes.'],
};

/** What a copy from a web page or a chat brings along. The parser trips over these, and blames something else. */
const PASTED: [pattern: RegExp, cause: string, cure: string][] = [
  [/^```/m, 'a Markdown fence', 'Remove the ``` lines.'],
  [/^[ -]*\u00a0|:\u00a0/m, 'a no-break space', 'Type an ordinary space in its place.'],
];

/** Parses YAML `text` from `file` against `schema`. Errors name the file and the line. */
export function parseUserYaml<T>(text: string, file: string, schema: z.ZodType<T>): T {
  return readUserYaml(text, file, schema).parsed;
}

/** Also gives the value as it is `written`, before any default or spelling is applied. */
export function readUserYaml<T>(text: string, file: string, schema: z.ZodType<T>): { parsed: T; written: unknown } {
  const lineCounter = new LineCounter();
  const composer = new Composer({ merge: true, logLevel: 'error' });
  const [document = new Document(), second] = composer.compose(tokensOf(text, file, lineCounter), true, text.length);
  const at = (offset: number | undefined): string =>
    offset === undefined ? file : `${file}:${lineCounter.linePos(offset).line}`;
  const [error] = document.errors;
  if (error !== undefined) {
    for (const [pattern, cause, cure] of PASTED) {
      if (pattern.test(text)) throw new InputError(`${at(text.search(pattern))}: not valid YAML: ${cause}`, cure);
    }
    const [cause, cure] = SYNTAX_PROBLEMS[error.code] ?? [clip(error.message, 200), SYNTAX_CURE];
    throw new InputError(`${at(error.pos[0])}: not valid YAML: ${cause}`, cure);
  }
  if (second)
    throw new InputError(
      `${at(second.range[0])}: not valid YAML: a second document starts here`,
      'Remove the "---" line.',
    );
  const tag = offsetOfTag(document);
  if (tag !== undefined) throw new InputError(`${at(tag)}: YAML drops a leading "!".`, 'Put the value in quotes.');
  let written: unknown, value: unknown;
  try {
    written = document.toJS();
    keepSpelling(document.contents, schema, []);
    value = document.toJS({ reviver: withEmptyKeysUnset });
  } catch (cause) {
    if (cause instanceof RangeError || messageOf(cause).startsWith('Excessive alias')) {
      throw new InputError(`${file}: its aliases expand too far, or without end.`, 'Write the values out.');
    }
    throw new InputError(`${file}: not valid YAML: ${messageOf(cause)}`, 'Quote any value that starts with "*".');
  }
  return { parsed: validate(schema, value ?? {}, (path) => at(offsetOf(document, path))), written };
}
