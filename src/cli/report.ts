import { realpathSync, statSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { readBundle } from '../bundle/reader.js';
import { makePrivateDir, writeAtomically } from '../bundle/writer.js';
import { EXIT, HostError, InputError, messageOf } from '../common/errors.js';
import { suggest } from '../common/text.js';
import { REPORT_FORMATS } from '../report/formats/formats.js';
import { type ReportFormat, buildReport } from '../report/run-report.js';
import { present, tell } from './output.js';
import { type RunsFlags, locateRun } from './runs-folder.js';

export interface ReportFlags extends RunsFlags {
  format?: string;
  out?: string;
}

function chooseFormat({ format, out, json }: ReportFlags): ReportFormat {
  const name = format ?? (out === undefined ? (json ? 'json' : 'markdown') : path.extname(out).slice(1));
  const found = REPORT_FORMATS.find(({ names }) => names.includes(name.toLowerCase()));
  if (found) return found;
  const known = REPORT_FORMATS.map(({ names }) => names[0]);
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

export async function report(runName: string, flags: ReportFlags): Promise<number> {
  const chosen = chooseFormat(flags);
  const [format] = chosen.names;
  const bundle = readBundle(await locateRun(runName, flags));
  for (const problem of bundle.damaged.values()) tell(`warning: ${problem}`);
  const { runDir } = bundle;
  const text = chosen.render(buildReport(bundle));
  if (flags.out !== undefined) {
    const out = path.resolve(flags.out);
    await writeReport(out, text);
    if (flags.json) present(flags, { runDir, format, out }, () => '');
    else tell(`Wrote ${out}`);
  } else if (flags.json && format !== 'json') present(flags, { runDir, format, text }, () => '');
  else process.stdout.write(text);
  return EXIT.done;
}
