import { existsSync } from 'node:fs';
import { InputError, messageOf } from '../common/errors.js';
import { decoderFor } from '../common/decoder.js';
import { LIMITS, readLimited } from '../common/limited-read.js';
import { type Change, diff } from '../repo/changes.js';
import type { GitStore } from '../repo/git-store.js';

/** A patch, applied. */
export interface Fix {
  patch: Buffer;
  commit: string;
  changes: Change[];
}

export interface PatchFile {
  file: string;
  bytes: Buffer;
}

export const SOLUTION_PATCH = 'solution.patch';

/** Its patch is as git would write it. */
export async function applyFix(store: GitStore, base: string, patch: Buffer): Promise<Fix> {
  const commit = await store.apply(base, patch);
  const { patch: normal, changes } = await diff(store, base, commit);
  return { patch: normal, commit, changes };
}

/** The patch as it is, then as it was before an editor or a checkout changed its BOM or line endings. */
function readingsOf(bytes: Buffer): Buffer[] {
  const decoder = decoderFor(bytes);
  // The files that a patch changes may be in any encoding, so all but UTF-16 stays as its bytes.
  const text = (decoder.encoding === 'utf-8' ? bytes : Buffer.from(decoder.decode(bytes)))
    .toString('latin1')
    .replace(/^\xef\xbb\xbf/, '');
  const lf = text.replaceAll('\r\n', '\n').replace(/\n?$/, '\n');
  const crlfContent = lf.replace(/^(?!(?:---|\+\+\+) (?:"?[ab]\/|\/dev\/null))[ +-].*(?=\n(?!\\))/gm, '$&\r');
  const hasCrlfHeaders = /^(@@|diff |\+\+\+ ).*\r$/m.test(text.split('\n@@')[0] ?? '');
  return (hasCrlfHeaders ? [lf, crlfContent, text] : [text, lf, crlfContent]).map((form) =>
    Buffer.from(form, 'latin1'),
  );
}

export function readPatchFile(file: string): PatchFile | null {
  return existsSync(file) ? { file, bytes: readLimited(file, LIMITS.solution) } : null;
}

export async function applyPatchFile({ file, bytes }: PatchFile, store: GitStore, base: string): Promise<Fix> {
  const errors: unknown[] = [];
  for (const patch of readingsOf(bytes)) {
    try {
      return await applyFix(store, base, patch);
    } catch (error) {
      errors.push(error);
    }
  }
  throw new InputError(
    `${file} does not apply: ${messageOf(errors[0])}`,
    'Make it again with "git diff --binary" at the root of the repo.',
  );
}
