import { readFile, stat } from 'node:fs/promises';
import { LineCounter, isNode, parseDocument } from 'yaml';
import { z } from 'zod';
import { InputError, codeOf, messageOf } from './errors.js';
import { suggest } from './text.js';
import { MiB, formatSize } from './units.js';

const LARGEST_TEXT_FILE = MiB;
const DEEPEST_NESTING = 50;

function decode(bytes: Buffer): string {
  const isUtf16 = {
    'utf-16le': bytes[0] === 0xff && bytes[1] === 0xfe,
    'utf-16be': bytes[0] === 0xfe && bytes[1] === 0xff,
  };
  const encoding = Object.entries(isUtf16).find(([, marked]) => marked)?.[0] ?? 'utf-8';
  return new TextDecoder(encoding, { fatal: true }).decode(bytes);
}

/** Reads a file that a person wrote, whatever its BOM and line endings. Null if there is no such file. */
export async function readUserText(file: string): Promise<string | null> {
  try {
    const stats = await stat(file);
    if (!stats.isFile()) throw new InputError(`${file} is not a file.`, 'Put a text file in its place.');
    if (stats.size > LARGEST_TEXT_FILE) {
      throw new InputError(`${file} is ${formatSize(stats.size)}.`, `Keep it under ${formatSize(LARGEST_TEXT_FILE)}.`);
    }
    return decode(await readFile(file)).replace(/\r\n?/g, '\n');
  } catch (error) {
    if (error instanceof InputError) throw error;
    if (codeOf(error) === 'ENOENT') return null;
    if (codeOf(error) === 'ERR_ENCODING_INVALID_ENCODED_DATA') {
      throw new InputError(`${file} is not UTF-8 text.`, 'Save it as UTF-8.');
    }
    throw new InputError(`${file} cannot be read: ${messageOf(error)}`, 'Check its path and permissions.');
  }
}

/** The keys that `schema` allows in the object at `path`. */
function keysAt(schema: z.core.$ZodType, path: readonly PropertyKey[]): string[] {
  if (schema instanceof z.ZodPipe) return keysAt(schema.in, path);
  if (schema instanceof z.ZodArray) return keysAt(schema.element, path.slice(1));
  if (schema instanceof z.ZodRecord) return keysAt(schema.valueType, path.slice(1));
  if (schema instanceof z.ZodObject) {
    const shape = schema.shape as Record<PropertyKey, z.core.$ZodType | undefined>;
    const child = path[0] === undefined ? undefined : shape[path[0]];
    return child === undefined ? Object.keys(shape) : keysAt(child, path.slice(1));
  }
  const inner = (schema._zod.def as { innerType?: z.core.$ZodType }).innerType;
  return inner === undefined ? [] : keysAt(inner, path);
}

interface Problem {
  path: PropertyKey[];
  text: string;
}

function problemsOf(issue: z.core.$ZodIssue, schema: z.ZodType): Problem[] {
  const name = issue.path.join('.') || 'the file';
  if (issue.code === 'unrecognized_keys') {
    return issue.keys.map((key) => ({
      path: [...issue.path, key],
      text: `unknown key "${[...issue.path, key].join('.')}". ${suggest(key, keysAt(schema, issue.path))}`,
    }));
  }
  const describe = (): string => {
    if (issue.code === 'invalid_key') return issue.issues[0]?.message ?? issue.message;
    if (issue.input === undefined && issue.code !== 'custom') return 'is missing. Add it.';
    if (issue.code !== 'invalid_value' || typeof issue.input !== 'string') return issue.message;
    return `"${issue.input}" is unknown. ${suggest(issue.input, issue.values.map(String))}`;
  };
  return [{ path: issue.path, text: `${name}: ${describe().replace(/^Invalid input: /, '')}` }];
}

/** Validates `value`, and words each problem for the person who wrote it. */
export function validate<T>(schema: z.ZodType<T>, value: unknown, place: (path: PropertyKey[]) => string): T {
  const result = schema.safeParse(value, { reportInput: true });
  if (result.success) return result.data;
  const problems = result.error.issues.flatMap((issue) => problemsOf(issue, schema)).slice(0, 10);
  throw new InputError(problems.map(({ path, text }) => `${place(path)}: ${text}`).join('\n'));
}

function nestingOf(text: string): number {
  let [depth, deepest] = [0, 0];
  for (const character of text) {
    if (character === '[' || character === '{') deepest = Math.max(deepest, ++depth);
    else if (character === ']' || character === '}') depth = Math.max(0, depth - 1);
  }
  return deepest;
}

// A key whose lines are all commented out reads as null, and means "use the default".
const withoutEmptyKeys = (_key: unknown, value: unknown): unknown =>
  value?.constructor === Object ? Object.fromEntries(Object.entries(value).filter(([, v]) => v !== null)) : value;

/** Parses YAML `text` from `file` against `schema`. Errors name the file and the line. */
export function parseUserYaml<T>(text: string, file: string, schema: z.ZodType<T>): T {
  if (nestingOf(text) > DEEPEST_NESTING) {
    throw new InputError(`${file} nests more than ${DEEPEST_NESTING} levels deep.`, 'Check its brackets.');
  }
  const lineCounter = new LineCounter();
  const document = parseDocument(text, { lineCounter, prettyErrors: false, merge: true });
  const at = (offset: number | undefined): string =>
    offset === undefined ? file : `${file}:${lineCounter.linePos(offset).line}`;
  const [error] = document.errors;
  if (error !== undefined) {
    throw new InputError(
      `${at(error.pos[0])}: not valid YAML: ${error.message}`,
      'Indent with spaces, and quote any value that holds ":", "#", "*" or a bracket.',
    );
  }
  let value: unknown;
  try {
    value = document.toJS({ reviver: withoutEmptyKeys });
  } catch (cause) {
    throw new InputError(`${file}: not valid YAML: ${messageOf(cause)}`, 'Quote any value that starts with "*".');
  }
  return validate(schema, value ?? {}, (path) => {
    const node = document.getIn(path, true);
    return at(isNode(node) ? node.range?.[0] : undefined);
  });
}
