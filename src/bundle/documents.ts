// Reads one file of a bundle, with a clear message for what can be wrong with it.
import { readFileSync, readdirSync } from 'node:fs';
import { z } from 'zod';
import { InputError, codeOf, messageOf } from '../common/errors.js';
import { parseJson } from '../common/text.js';
import { SCHEMA_VERSION } from './layout.js';

/** Null if the file is not there. */
function ifThere<T>(file: string, read: () => T): T | null {
  try {
    return read();
  } catch (error) {
    if (codeOf(error) === 'ENOENT' || codeOf(error) === 'ENOTDIR') return null;
    throw new InputError(`${file} cannot be read: ${messageOf(error)}`, 'A bundle can be read only by its owner.');
  }
}

export const readBundleBytes = (file: string): Buffer | null => ifThere(file, () => readFileSync(file));
export const readBundleText = (file: string): string | null => ifThere(file, () => readFileSync(file, 'utf8'));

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

const versionSchema = z.object({ schemaVersion: z.number() });

export function parseDocument<T>(file: string, text: string | null, schema: z.ZodType<T>): T | null {
  if (text === null) return null;
  const value = parseJson(text);
  const version = compiled(versionSchema).safeParse(value).data?.schemaVersion ?? 0;
  if (version > SCHEMA_VERSION) {
    throw new InputError(
      `${file} has format ${version}, and this trialbox reads up to ${SCHEMA_VERSION}.`,
      'Update trialbox.',
    );
  }
  const { data, error } = compiled(schema).safeParse(value);
  if (error === undefined) return data;
  const cause =
    value === undefined ? 'it is not JSON' : `${error.issues[0]?.path.join('.')}: ${error.issues[0]?.message}`;
  throw new InputError(`${file} is damaged (${cause}).`, 'Restore it from a copy.');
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
  const [entries, damaged]: [Numbered<T>[], number[]] = [[], []];
  text.split('\n').forEach((line, at) => {
    if (line.trim() === '') return;
    const { data } = compiled(schema).safeParse(parseJson(line));
    if (data === undefined) damaged.push(at + 1);
    else entries.push(Object.assign(data, { line: at + 1 }));
  });
  return { entries, damaged };
}

export const parseLines = <T extends object>(text: string, schema: z.ZodType<T>): Numbered<T>[] =>
  parseLog(text, schema).entries;
