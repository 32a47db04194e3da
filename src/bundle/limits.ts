// How much of each file of a bundle is ever read. A bundle may come from anyone.
import { statSync } from 'node:fs';
import path from 'node:path';
import { ANY_JSON, DOCUMENT_JSON, excessIn } from '../common/json-size.js';
import { LIMITS, OverLimitError } from '../common/limited-read.js';
import { MiB, formatSize } from '../common/units.js';
import { RUN_FILES, SUMS, TRIAL_FILES, kindOf, plainName } from './layout.js';

const MOST_LINES = 2_000_000;
/** A shorter log can pass no limit that matters, and is spared the count. */
const SHORTEST_COUNTED = 2 * MiB;
const RECORDS: readonly string[] = [TRIAL_FILES.trial, TRIAL_FILES.boundaries, RUN_FILES.imported];

export function limitOf(file: string): number {
  const name = path.basename(plainName(file));
  if (RECORDS.includes(name) || name.endsWith('.sig')) return LIMITS.record;
  const isReport = path.basename(path.dirname(file)) === TRIAL_FILES.tests;
  return isReport || name === SUMS || name.endsWith('.json') ? LIMITS.document : LIMITS.log;
}

const refusal = (file: string, why: string): OverLimitError =>
  new OverLimitError(`${file} ${why}.`, 'If it is damaged, restore it from a copy.');

export function assertSize(file: string, bytes: number): void {
  const limit = limitOf(file);
  if (bytes > limit) throw refusal(file, `is ${formatSize(bytes)}, and its limit is ${formatSize(limit)}`);
}

/** Content of any size can still be summed and copied. */
export function assertSizeOfMetadata(runDir: string, file: string): void {
  const place = path.join(runDir, file);
  if (kindOf(file) === 'metadata') assertSize(place, statSync(place, { throwIfNoEntry: false })?.size ?? 0);
}

function hasTooManyLines(text: string): boolean {
  let lines = 0;
  for (let at = text.indexOf('\n'); at !== -1 && lines <= MOST_LINES; at = text.indexOf('\n', at + 1)) lines++;
  return lines > MOST_LINES;
}

function excessOf(file: string, text: string): string | null {
  if (file.endsWith('.json')) return excessIn(text, DOCUMENT_JSON);
  const isParsedByLine = file.endsWith('.jsonl') || path.basename(file) === SUMS;
  if (!isParsedByLine || text.length < SHORTEST_COUNTED) return null;
  return hasTooManyLines(text)
    ? `has more than ${MOST_LINES.toLocaleString('en-US')} lines`
    : excessIn(text, ANY_JSON, true);
}

/** The text of a file, once it is known to parse in bounded memory. */
export function checkedText(file: string, bytes: Buffer): string {
  assertSize(file, bytes.length);
  const text = bytes.toString();
  const excess = excessOf(file, text);
  if (excess !== null) throw refusal(file, excess);
  return text;
}
