// Reads one file of a bundle, with a clear message for what can be wrong with it.
import { readdirSync } from 'node:fs';
import { z } from 'zod';
import { InputError, codeOf, messageOf } from '../common/errors.js';
import { readLimited } from '../common/limited-read.js';
import { clip, parseJson } from '../common/text.js';
import { KiB } from '../common/units.js';
import { BUNDLE_FORMAT } from './layout.js';
import { assertSize, checkedText } from './limits.js';

/** Null if the file is not there. */
function ifThere<T>(file: string, read: () => T): T | null {
  try {
    return read();
  } catch (error) {
    if (error instanceof InputError) throw error;
    if (codeOf(error) === 'ENOENT' || codeOf(error) === 'ENOTDIR') return null;
    throw new InputError(`${file} cannot be read: ${messageOf(error)}`, 'A bundle can be read only by its owner.');
  }
}

export const readBundleBytes = (file: string): Buffer | null =>
  ifThere(file, () => readLimited(file, (size) => assertSize(file, size)));

export function readBundleText(file: string): string | null {
  const bytes = readBundleBytes(file);
  return bytes && checkedText(file, bytes);
}

/** None if the folder is not there, or cannot be read. */
export function namesIn(dir: string): string[] {
  try {
    return readdirSync(dir);
  } catch {
    return [];
  }
}

const compiledSchemas = new WeakMap<z.ZodType, z.ZodType>();

/** The same checks and messages, several times as fast. A run has thousands of records, and a log as many lines. */
export function compiled<T>(schema: z.ZodType<T>): z.ZodType<T> {
  if (!compiledSchemas.has(schema)) compiledSchemas.set(schema, z.compile(schema));
  return compiledSchemas.get(schema) as z.ZodType<T>;
}

/** Undefined if it does not fit. It stops at the first fault, since a list of a million would fill the memory. */
export function parseAs<T>(schema: z.ZodType<T>, value: unknown): T | undefined {
  return z.validate(compiled(schema), value) ? compiled(schema).parse(value) : undefined;
}

const LONGEST_EXPLAINED = 64 * KiB;

function faultIn(text: string, value: unknown, schema: z.ZodType): string {
  if (value === undefined) return 'it is not JSON';
  const issue = text.length > LONGEST_EXPLAINED ? undefined : schema.safeParse(value).error?.issues[0];
  return issue
    ? `${clip(issue.path.join('.'), 200) || 'its content'} is missing or wrong`
    : 'a field is missing or wrong';
}

const versionSchema = z.object({ schemaVersion: z.number() });

export function parseDocument<T>(file: string, text: string | null, schema: z.ZodType<T>): T | null {
  if (text === null) return null;
  const value = parseJson(text);
  const version = compiled(versionSchema).safeParse(value).data?.schemaVersion ?? 0;
  if (version > BUNDLE_FORMAT) {
    throw new InputError(
      `${file} has format ${version}, and this trialbox reads up to ${BUNDLE_FORMAT}.`,
      'Update trialbox.',
    );
  }
  const data = parseAs(schema, value);
  if (data !== undefined) return data;
  throw new InputError(`${file} is damaged (${faultIn(text, value, schema)}).`, 'Restore it from a copy.');
}

export const readDocument = <T>(file: string, schema: z.ZodType<T>): T | null =>
  parseDocument(file, readBundleText(file), schema);

/** With its line in the log, from 1. */
export type Numbered<T> = T & { line: number };

/** The lines that fit the schema, and the numbers of those that do not. A crash can leave the last one cut short. */
export function parseLog<T extends object>(
  text: string,
  schema: z.ZodType<T>,
): { entries: Numbered<T>[]; damaged: number[] } {
  const entries: Numbered<T>[] = [];
  const damaged: number[] = [];
  text.split('\n').forEach((line, at) => {
    if (line.trim() === '') return;
    const data = parseAs(schema, parseJson(line));
    if (data === undefined) damaged.push(at + 1);
    else entries.push(Object.assign(data, { line: at + 1 }));
  });
  return { entries, damaged };
}

export const parseLines = <T extends object>(text: string, schema: z.ZodType<T>): Numbered<T>[] =>
  parseLog(text, schema).entries;
