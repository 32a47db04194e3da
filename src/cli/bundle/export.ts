import {
  createReadStream,
  createWriteStream,
  existsSync,
  readdirSync,
  realpathSync,
  renameSync,
  statSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { pipeline } from 'node:stream/promises';
import picocolors from 'picocolors';
import { ContentReader } from '../../bundle/content.js';
import { readBundle } from '../../bundle/reader.js';
import { classifiedTasks } from '../../bundle/run-schema.js';
import type { Level } from '../../bundle/sharing/documents.js';
import { withDraft } from '../../bundle/sharing/draft.js';
import { EXIT, HostError, InputError, codeOf, messageOf } from '../../common/errors.js';
import { listSome } from '../../common/text.js';
import { type Screen, oneLine, screenOf, sections } from '../../report/terminal.js';
import { EXPORT_FORMATS, type ExportFormat, type ExportJob, type Exported } from './export-formats.js';
import { renderHoldings } from './holdings.js';
import { present, tell } from '../shared/output.js';
import { type RunsFlags, locateRun } from '../shared/runs-folder.js';

export interface ExportFlags extends RunsFlags, Pick<ExportJob, 'key' | 'setup' | 'repetition'> {
  level?: Level;
  format?: keyof typeof EXPORT_FORMATS;
  out: string;
  identity?: string;
}

function chooseFormat(flags: ExportFlags): { name: string; format: ExportFormat; level: Level } {
  const name = flags.format ?? (flags.out.endsWith('.prom') ? 'prometheus' : 'archive');
  const format: ExportFormat = EXPORT_FORMATS[name];
  const { level = format.levels[0] } = flags;
  if (!format.levels.includes(level))
    throw new InputError(`The format ${name} has only the level ${format.levels[0]}.`, `Leave out --level ${level}.`);
  for (const flag of ['key', 'setup', 'repetition'] as const) {
    if (flags[flag] !== undefined && !format.flags.includes(flag))
      throw new InputError(`--${flag} does not apply to the format ${name}.`, 'Leave it out.');
  }
  return { name, format, level };
}

/** With links resolved, as far as the path exists. */
function realPlace(place: string): string {
  return existsSync(place) ? realpathSync(place) : path.join(realPlace(path.dirname(place)), path.basename(place));
}

function isStream(place: string): boolean {
  const stats = statSync(place, { throwIfNoEntry: false });
  return stats !== undefined && !stats.isFile() && !stats.isDirectory();
}

/** The result appears whole or not at all. A pipe or a device is written to, and a link is followed. */
async function deliver(out: string, format: ExportFormat, job: Omit<ExportJob, 'draft'>): Promise<Exported> {
  const existing = statSync(out, { throwIfNoEntry: false });
  if (existing && format.isFolder && !(existing.isDirectory() && readdirSync(out).length === 0))
    throw new InputError(`--out: ${out} exists.`, 'Name a new folder.');
  if (existing?.isDirectory() && !format.isFolder) throw new InputError(`--out: ${out} is a folder.`, 'Name a file.');
  const place = isStream(out) ? out : realPlace(out);
  if (place.startsWith(realpathSync(job.runDir) + path.sep))
    throw new InputError(`--out: ${out} lies inside the run, which would then fail its check.`, 'Name another place.');
  return withDraft(isStream(out) ? tmpdir() : path.dirname(place), async (draft) => {
    const exported = await format.write({ ...job, draft });
    if (isStream(out)) await pipeline(createReadStream(exported.made), createWriteStream(out));
    else renameSync(exported.made, place);
    return exported;
  });
}

function warningsOn(runDir: string, { trials, skipped, hasPlainContent }: Exported): string[] {
  const exported = new Set(trials.map(({ task }) => task));
  const guarded = classifiedTasks(readBundle(runDir).run)
    .filter(({ id, classification }) => exported.has(id) && !['public', 'synthetic'].includes(classification))
    .map(({ id, classification }) => `${id} (${classification})`);
  const leaking = trials.filter(({ flags }) => flags.some(({ code }) => code === 'secret_in_patch'));
  return [
    hasPlainContent && guarded.length > 0 && `It has the content of ${listSome(guarded)}, not encrypted.`,
    hasPlainContent &&
      leaking.length > 0 &&
      `A secret was found in the patch of ${listSome(leaking.map(({ id }) => id))}.`,
    ...skipped.map(({ trial, reason }) => `${trial} is left out: ${reason}.`),
  ].filter((warning) => warning !== false);
}

export async function exportBundle(runName: string, flags: ExportFlags): Promise<number> {
  const { name, format, level } = chooseFormat(flags);
  const runDir = await locateRun(runName, flags);
  const out = path.resolve(flags.out);
  const { key, setup, repetition } = flags;
  const job = { runDir, level, key, setup, repetition, content: await ContentReader.open(flags.identity) };
  const exported = await deliver(out, format, job).catch((error: unknown) => {
    if (codeOf(error) === undefined) throw error;
    throw new HostError(`${out} cannot be written: ${messageOf(error)}`, 'Choose another place with --out.');
  });

  const { holds, lacks, files, skipped } = exported;
  const warnings = warningsOn(runDir, exported);
  const render = (screen: Screen): string =>
    sections(`Wrote a ${screen.colors.bold(level)} export to ${oneLine(out)}`, renderHoldings(exported, screen));
  // The export itself may have gone to stdout.
  if (isStream(out) && !flags.json)
    tell(render({ ...screenOf(process.stderr), colors: picocolors.createColors(false) }));
  else present(flags, { runDir, out, format: name, level, files, holds, lacks, skipped, warnings }, render);
  for (const warning of warnings) tell(`warning: ${warning}`);
  return EXIT.done;
}
