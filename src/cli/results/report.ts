import { realpathSync, statSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { ContentReader } from '../../bundle/content.js';
import { type Bundle, readBundle } from '../../bundle/reader.js';
import { makePrivateDir, writeAtomically } from '../../bundle/writer.js';
import { EXIT, HostError, InputError, messageOf } from '../../common/errors.js';
import { suggest } from '../../common/text.js';
import { buildBrief } from '../../report/brief/facts.js';
import { BRIEF_FORMATS } from '../../report/brief/formats.js';
import { loadDetails } from '../../report/details.js';
import { REPORT_FORMATS, type ReportFormat } from '../../report/formats/formats.js';
import { type RunReport, buildReport } from '../../report/run-report.js';
import { warnOfDamage } from '../shared/damage.js';
import { present, tell } from '../shared/output.js';
import { type RunsFlags, locateRun } from '../shared/runs-folder.js';

export interface ReportFlags extends RunsFlags {
  format?: string;
  out?: string;
  identity?: string;
  brief?: boolean;
}

function chooseFormat<Report>(
  formats: readonly ReportFormat<Report>[],
  { format, out, json }: ReportFlags,
): ReportFormat<Report> {
  const name = format ?? (out === undefined ? (json ? 'json' : 'markdown') : path.extname(out).slice(1));
  const found = formats.find(({ names }) => names.includes(name.toLowerCase()));
  if (found) return found;
  const known = formats.map(({ names }) => names[0]);
  throw format === undefined
    ? new InputError(`--out: the name "${out}" does not tell the format.`, `Add --format ${known.join('|')}.`)
    : new InputError(`--format: there is no format "${format}".`, suggest(format, known));
}

async function writeReport(file: string, text: string): Promise<void> {
  try {
    makePrivateDir(path.dirname(file));
    const existing = statSync(file, { throwIfNoEntry: false });
    // A pipe or a device is written to, and a link is followed: neither may be replaced.
    if (existing && !existing.isFile()) writeFileSync(file, text);
    else await writeAtomically(existing ? realpathSync(file) : file, text);
  } catch (error) {
    throw new HostError(`${file} cannot be written: ${messageOf(error)}`, 'Choose another file with --out.');
  }
}

async function fullReport(bundle: Bundle, { identity }: ReportFlags): Promise<RunReport> {
  if (identity === undefined) return buildReport(bundle);
  return buildReport(bundle, await loadDetails(bundle.trials, await ContentReader.open(identity)));
}

export const report = (runName: string, flags: ReportFlags): Promise<number> =>
  flags.brief ? write(runName, flags, BRIEF_FORMATS, buildBrief) : write(runName, flags, REPORT_FORMATS, fullReport);

async function write<Report>(
  runName: string,
  flags: ReportFlags,
  formats: readonly ReportFormat<Report>[],
  build: (bundle: Bundle, flags: ReportFlags) => Report | Promise<Report>,
): Promise<number> {
  const chosen = chooseFormat(formats, flags);
  const [format] = chosen.names;
  const bundle = readBundle(await locateRun(runName, flags));
  warnOfDamage(bundle);
  const { runDir } = bundle;
  const text = (await chosen.load()).render(await build(bundle, flags));
  if (flags.out !== undefined) {
    const out = path.resolve(flags.out);
    await writeReport(out, text);
    if (flags.json) present(flags, { runDir, format, out }, () => '');
    else tell(`Wrote ${out}`);
  } else if (flags.json && format !== 'json') present(flags, { runDir, format, text }, () => '');
  else process.stdout.write(text);
  return EXIT.done;
}
