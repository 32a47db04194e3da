// `bundle export`: a run as a .tar.gz that `bundle import` takes.
import { constants, copyFileSync, linkSync } from 'node:fs';
import path from 'node:path';
import { HostError, InputError } from '../../common/errors.js';
import type { ContentReader } from '../content.js';
import type { Signer } from '../integrity/keys.js';
import { signRun } from '../integrity/sign.js';
import { type VerifiedRun, describeProblems, inspectBundle } from '../integrity/verify.js';
import { RUN_FILES, isUnsummed } from '../layout.js';
import { type Bundle, readBundle } from '../reader.js';
import { makePrivateDir } from '../writer.js';
import { LEVELS, type Level } from './documents.js';
import { type ExcerptOptions, writeExcerpt } from './excerpt.js';
import { type Holdings, holdingsOf } from './holdings.js';
import { packFolder } from './pack.js';

/** Made anew from the other files, by whoever holds them. */
export const DERIVED: readonly string[] = [RUN_FILES.summary, RUN_FILES.report];

/** Writes the files in DERIVED. */
export type WriteDerived = (bundle: Bundle) => Promise<void>;

export interface ExportOptions extends Omit<ExcerptOptions, 'level'> {
  level: Level;
  signer?: Signer | undefined;
  rebuild: WriteDerived;
}

/** Nothing leaves a run that fails its check. */
export async function inspectForExport(runDir: string, content: ContentReader): Promise<VerifiedRun> {
  const inspection = await inspectBundle(runDir, { content });
  if (inspection.verification.ok) return inspection;
  throw new HostError(
    `${runDir} fails its check, so it is not exported:${describeProblems(inspection.verification)}`,
    'Restore what is changed or missing, and move what is added out of the run.',
  );
}

/** Copies the files that match their sums, and those that no sum ever covers. Unfinished work is not copied. */
function copyWhole({ subject: { runDir, tree }, sums }: VerifiedRun, dir: string): void {
  if (sums.unsealed.length > 0)
    throw new HostError(`${runDir} is being worked on, or was killed.`, 'Wait for it, or seal it with "resume".');
  const isLocal = (file: string): boolean => file === RUN_FILES.imported || file.startsWith(`${RUN_FILES.claims}/`);
  const unsummed = [...tree.files].filter((file) => isUnsummed(file) && !DERIVED.includes(file) && !isLocal(file));
  // A task needs its hidden folder even if that is empty.
  for (const folder of tree.folders)
    if (/^(grades\/\d+\/)?inputs\/hidden-tests\/[^/]+$/.test(folder)) makePrivateDir(path.join(dir, folder));
  for (const file of [...sums.intact, ...unsummed]) {
    const from = path.join(runDir, file);
    const to = path.join(dir, file);
    makePrivateDir(path.dirname(to));
    try {
      // Only a sealed file is sure not to grow while it is packed.
      if (isUnsummed(file)) copyFileSync(from, to);
      else linkSync(from, to);
    } catch {
      copyFileSync(from, to, constants.COPYFILE_FICLONE);
    }
  }
}

/** Works in the empty folder `draft`, and returns the archive that it has made there. */
export async function exportRun(
  runDir: string,
  draft: string,
  { level, content, audit, signer, rebuild }: ExportOptions,
): Promise<Holdings & { archive: string }> {
  const source = await inspectForExport(runDir, content);
  const had = source.verification.level;
  if (LEVELS.indexOf(level) > LEVELS.indexOf(had))
    throw new InputError(`${runDir} is itself a ${had} export.`, `Use --level ${had}.`);

  const dir = path.join(draft, 'run');
  const archive = path.join(draft, 'archive');
  makePrivateDir(dir);
  if (level === 'full') copyWhole(source, dir);
  else await writeExcerpt(source, dir, { level, content, audit });
  // The page is made from this copy, so it cannot hold more than the copy does.
  const bundle = readBundle(dir);
  await rebuild(bundle);
  if (signer) await signRun(dir, signer);
  await packFolder(dir, /^\w[\w.-]*$/.test(bundle.run.id) ? bundle.run.id : 'run', archive);
  return { archive, ...holdingsOf(dir) };
}
