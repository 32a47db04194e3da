// `bundle import`: an archive becomes a run, whole and checked, or nothing at all.
import { mkdirSync, renameSync, rmSync, rmdirSync } from 'node:fs';
import path from 'node:path';
import { isoTime } from '../../common/clock.js';
import { InputError, codeOf } from '../../common/errors.js';
import { OverLimitError } from '../../common/limited-read.js';
import { clip } from '../../common/text.js';
import { type IntegrityResult, type IntegrityOptions, describeProblems, verifyBundle } from '../integrity/verify.js';
import { RUN_FILES, SCHEMA_VERSION } from '../layout.js';
import { readBundle, readRun } from '../reader.js';
import { sumOfFile } from '../../common/file-sum.js';
import { newRunId } from '../run-folder.js';
import { toJson, writeAtomically } from '../writer.js';
import type { ImportRecord } from './documents.js';
import { withDraft } from './draft.js';
import { DERIVED, type WriteDerived } from './export.js';
import { type Holdings, holdingsOf } from './holdings.js';
import { inspectArchive, openArchive, unpackArchive } from './unpack.js';

const DAY_MS = 86_400_000;

export interface BundleImportOptions extends IntegrityOptions {
  /** In bytes, once unpacked. */
  maxSize?: number | undefined;
  rebuild: WriteDerived;
}

export interface Imported extends Holdings {
  runDir: string;
  runId: string;
  verification: IntegrityResult;
}

/** The id names the run's folder, and an id from the future would stay `latest` for good. */
function checkedId(id: string, file: string): string {
  const isPlain = /^\w[\w.-]{0,99}$/.test(id) && id !== 'latest';
  if (isPlain && !(/^\d{8}-/.test(id) && id > newRunId(new Date(Date.now() + DAY_MS)))) return id;
  const why = isPlain ? 'lies in the future' : 'cannot name a folder';
  throw new InputError(`${file} is refused: the id of its run, ${JSON.stringify(clip(id, 100))}, ${why}.`);
}

/** A rename alone would replace an empty folder. */
function moveIntoPlace(dir: string, runDir: string): void {
  try {
    mkdirSync(runDir, { mode: 0o700 });
  } catch (error) {
    if (codeOf(error) !== 'EEXIST') throw error;
    throw new InputError(`${runDir} exists, and is left as it is.`, 'Import into another folder, with --runs DIR.');
  }
  try {
    renameSync(dir, runDir);
  } catch (error) {
    rmdirSync(runDir);
    throw error;
  }
}

export async function importRun(file: string, runsDir: string, options: BundleImportOptions): Promise<Imported> {
  const archive = openArchive(file, options.maxSize);
  const top = await inspectArchive(archive);
  return withDraft(runsDir, async (draft) => {
    const dir = path.join(draft, 'unpacked', top);
    await unpackArchive(archive, path.join(draft, 'unpacked'));
    // No sum covers these, and a page can hold any script.
    for (const name of [RUN_FILES.report, RUN_FILES.claims, RUN_FILES.imported])
      rmSync(path.join(dir, name), { recursive: true, force: true });
    const verification = await verifyBundle(dir, options).catch((error: unknown) => {
      if (!(error instanceof OverLimitError)) throw error;
      const problem = error.message
        .replace(dir + path.sep, '')
        .split('\n', 1)
        .join();
      throw new InputError(`${file} is refused: its ${problem}`, 'Ask for a new export.');
    });
    if (!verification.ok) {
      const problems = describeProblems(verification).replaceAll(dir + path.sep, '');
      throw new InputError(`${file} is refused: its run fails the check:${problems}`, 'Ask for a new export.');
    }

    const runId = checkedId(readRun(dir).id, file);
    const record: ImportRecord = {
      schemaVersion: SCHEMA_VERSION,
      importedAt: isoTime(),
      archiveSha256: await sumOfFile(file),
    };
    await writeAtomically(path.join(dir, RUN_FILES.imported), toJson(record));
    for (const name of DERIVED) rmSync(path.join(dir, name), { recursive: true, force: true });
    await options.rebuild(readBundle(dir));
    const runDir = path.join(runsDir, runId);
    const holdings = holdingsOf(dir);
    moveIntoPlace(dir, runDir);
    return { runDir, runId, ...holdings, verification: { ...verification, runDir } };
  });
}
