// The stored files that verdicts rest on.
import path from 'node:path';
import { ContentReader } from '../bundle/content.js';
import { readBundleText } from '../bundle/documents.js';
import { SUMS, TRIAL_FILES } from '../bundle/layout.js';
import { sumOfFile } from '../common/file-sum.js';
import { parseSums } from '../bundle/writer.js';
import { InputError } from '../common/errors.js';
import type { Config } from '../config/schema.js';

/** Called before the audit runs, so that a missing identity is not found out only when it is graded. */
export async function openContent({ encryption }: Config, identity: string | undefined): Promise<ContentReader> {
  if (encryption && identity === undefined)
    throw new InputError('An audit is graded from its content, which this config encrypts.', 'Add --identity FILE.');
  return ContentReader.open(identity);
}

/** A file that cannot be read is an error. Taken for empty, it would hide what the agent did. */
export const unreadable = (place: string): InputError =>
  new InputError(
    `${place} cannot be read, and the audit is graded from it.`,
    'If it is encrypted, add --identity FILE. If not, it may have been pruned.',
  );

export async function readEvidence(file: string, content: ContentReader): Promise<string> {
  const text = await content.text(file);
  if (text === null) throw unreadable(file);
  return text;
}

/** The files of a trial that are missing, or differ from their sums. */
export async function unsoundFiles(dir: string): Promise<string[]> {
  const sums = parseSums(readBundleText(path.join(dir, SUMS)) ?? '');
  const unsound = sums.has(TRIAL_FILES.trial) ? [] : [SUMS];
  for (const [name, sum] of sums)
    if ((await sumOfFile(path.join(dir, name)).catch(() => null)) !== sum) unsound.push(name);
  return unsound;
}
