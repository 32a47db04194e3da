// Reads one file of a bundle, with a clear message for what can be wrong with it.
import { readFileSync } from 'node:fs';
import { z } from 'zod';
import { InputError, codeOf, messageOf } from '../common/errors.js';
import { parseJson } from '../common/text.js';
import { SCHEMA_VERSION } from './layout.js';

/** Null if the file is not there. */
export function readBundleBytes(file: string): Buffer | null {
  try {
    return readFileSync(file);
  } catch (error) {
    if (codeOf(error) === 'ENOENT' || codeOf(error) === 'ENOTDIR') return null;
    throw new InputError(`${file} cannot be read: ${messageOf(error)}`, 'A bundle can be read only by its owner.');
  }
}

export const readBundleText = (file: string): string | null => readBundleBytes(file)?.toString() ?? null;

const versionSchema = z.object({ schemaVersion: z.number() });

export function parseDocument<T>(file: string, text: string | null, schema: z.ZodType<T>): T | null {
  if (text === null) return null;
  const value = parseJson(text);
  const version = versionSchema.safeParse(value).data?.schemaVersion ?? 0;
  if (version > SCHEMA_VERSION) {
    throw new InputError(
      `${file} has format ${version}, and this trialbox reads up to ${SCHEMA_VERSION}.`,
      'Update trialbox.',
    );
  }
  const { data, error } = schema.safeParse(value);
  if (error === undefined) return data;
  const cause =
    value === undefined ? 'it is not JSON' : `${error.issues[0]?.path.join('.')}: ${error.issues[0]?.message}`;
  throw new InputError(`${file} is damaged (${cause}).`, 'Restore it from a copy.');
}

export const readDocument = <T>(file: string, schema: z.ZodType<T>): T | null =>
  parseDocument(file, readBundleText(file), schema);
