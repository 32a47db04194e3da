// Values as people type them: `Docker` for `docker`, and "2" for 2. Only what a schema refuses is ever changed.
import { parseDocument } from 'yaml';
import type { z } from 'zod';
import { spelledAs } from './text.js';

/** Each mend copies the objects around its value, so their number is limited. Further values are refused as typed. */
const MOST_MENDS = 1000;

type Mend = [path: PropertyKey[], value: unknown];

/** What YAML would make of the text with no quotes. */
function unquoted(text: string): unknown {
  return /^[\w.+-]{1,40}$/.test(text.trim()) ? parseDocument(text).toJS() : undefined;
}

function mendsFor(issue: z.core.$ZodIssue, above: PropertyKey[]): Mend[] {
  const path = [...above, ...issue.path];
  if (issue.code === 'invalid_union') return issue.errors.flat().flatMap((inner) => mendsFor(inner, path));
  const { input } = issue;
  if (typeof input !== 'string') return [];
  if (issue.code === 'invalid_type') {
    const isWanted = ['number', 'boolean'].includes(issue.expected) && typeof unquoted(input) === issue.expected;
    return isWanted ? [[path, unquoted(input)]] : [];
  }
  if (issue.code !== 'invalid_value') return [];
  const known = spelledAs(input, issue.values.map(String));
  return known === undefined ? [] : [[path, issue.values.find((value) => String(value) === known)]];
}

/** A copy, since YAML's aliases share their objects. */
function withMend(value: unknown, [[key, ...rest], meant]: Mend): unknown {
  if (key === undefined) return meant;
  if (typeof value !== 'object' || value === null || !Object.hasOwn(value, key)) return value;
  const inner = withMend((value as Record<PropertyKey, unknown>)[key], [rest, meant]);
  return Array.isArray(value) ? value.with(Number(key), inner) : { ...value, [key]: inner };
}

/** `value`, with each text that can mean only one thing to `schema` in that thing's clean form. */
export function asMeant(schema: z.ZodType, value: unknown): unknown {
  const issues = schema.safeParse(value, { reportInput: true }).error?.issues ?? [];
  return issues
    .flatMap((issue) => mendsFor(issue, []))
    .slice(0, MOST_MENDS)
    .reduce(withMend, value);
}
