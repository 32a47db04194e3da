// The files that SWE-bench's rows come in: JSON Lines, or JSON.
import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { z } from 'zod';
import { decoderFor } from '../../common/decoder.js';
import { InputError } from '../../common/errors.js';
import { LIMITS, readLimited, readStart } from '../../common/limited-read.js';
import { parseJson } from '../../common/text.js';
import { MiB, formatSize } from '../../common/units.js';

const LONGEST_LINE = 64 * MiB;
const EXPORT_CURE = 'Export the rows as JSON Lines, as with load_dataset(NAME, split="test").to_json("rows.jsonl").';

const testIds = z.preprocess(
  (value) => (typeof value === 'string' ? (parseJson(value) ?? value) : value),
  z.array(z.string()),
);
const optionalText = z
  .string()
  .nullish()
  .transform((text) => text || undefined);

/** `hints_text` is not read: it often holds the answer. */
export const rowSchema = z.object({
  instance_id: z.string().min(1),
  repo: optionalText,
  // A table that went through a data frame may hold it as a number.
  version: z.preprocess(
    (value) => (typeof value === 'number' ? String(value).replace(/^\d+$/, '$&.0') : value),
    optionalText,
  ),
  base_commit: z.string().regex(/^[\da-f]{7,64}$/i, 'must be the id of a commit'),
  problem_statement: z.string().trim().min(1),
  patch: optionalText,
  test_patch: z.string().min(1),
  FAIL_TO_PASS: testIds,
  PASS_TO_PASS: testIds.default([]),
  image: optionalText,
  eval_script: optionalText,
  image_assets: z.unknown().optional(),
});
export type SweBenchRow = z.output<typeof rowSchema>;

export interface RawRow {
  place: string;
  /** Undefined if it is not JSON. */
  value: unknown;
}

function assertMayBeJson(file: string, start: Buffer): void {
  // Parquet, two forms of Arrow, and gzip.
  if (['PAR1', 'ARRO', '\xff\xff\xff\xff', '\x1f\x8b'].some((mark) => start.toString('latin1').startsWith(mark)))
    throw new InputError(`${file} is not JSON.`, EXPORT_CURE);
}

async function* linesOf(file: string, start: Buffer): AsyncGenerator<string> {
  const decoder = decoderFor(start);
  let rest = '';
  for await (const chunk of createReadStream(file) as AsyncIterable<Buffer>) {
    const lines = decoder.decode(chunk, { stream: true }).split('\n');
    lines[0] = rest + lines[0];
    rest = lines.pop() ?? '';
    yield* lines;
    if (rest.length > LONGEST_LINE)
      throw new InputError(`${file} has a line longer than ${formatSize(LONGEST_LINE)}.`, EXPORT_CURE);
  }
  yield rest;
}

async function readWhole(file: string, start: Buffer): Promise<unknown> {
  if ((await stat(file)).size > LIMITS.imported) return undefined;
  return parseJson(decoderFor(start).decode(readLimited(file, LIMITS.imported)));
}

export async function* readRows(file: string): AsyncGenerator<RawRow> {
  if (!(await stat(file)).isFile())
    throw new InputError(`${file} is not a file.`, 'Name a .jsonl or .json file of rows.');
  const start = readStart(file, 4);
  assertMayBeJson(file, start);
  const whole = /\.(jsonl|ndjson)$/i.test(file) ? undefined : await readWhole(file, start);
  if (typeof whole === 'object' && whole !== null) {
    // A list, one row, or rows by their ids.
    const rows: unknown[] = 'instance_id' in whole ? [whole] : Object.values(whole);
    for (const [at, value] of rows.entries()) yield { place: `${file}, row ${at + 1}`, value };
    return;
  }
  let number = 0;
  let isFirst = true;
  for await (const line of linesOf(file, start)) {
    number++;
    if (line.trim() === '') continue;
    const value = parseJson(line);
    if (isFirst && value === undefined && !line.startsWith('{"'))
      throw new InputError(
        `${file} is not JSON Lines, nor valid JSON of at most ${formatSize(LIMITS.imported)}.`,
        EXPORT_CURE,
      );
    isFirst = false;
    yield { place: `${file}:${number}`, value };
  }
}
