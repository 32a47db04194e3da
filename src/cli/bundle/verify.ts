import { existsSync } from 'node:fs';
import path from 'node:path';
import { summarize } from '../../stats/summary.js';
import { ContentReader } from '../../bundle/content.js';
import { assertOutside, readPublicKeys } from '../../bundle/integrity/keys.js';
import type { SignatureCheck } from '../../bundle/integrity/signatures.js';
import { type IntegrityResult, type IntegrityOptions, verifyBundle } from '../../bundle/integrity/verify.js';
import { RUN_FILES, SUMS } from '../../bundle/layout.js';
import { findRun } from '../../bundle/reader.js';
import { EXIT } from '../../common/errors.js';
import { plural } from '../../common/text.js';
import { runsFolder } from '../../config/load.js';
import { type Screen, fields, hang, oneLine, sections, table } from '../../report/terminal.js';
import { present } from '../shared/output.js';
import type { RunsFlags } from '../shared/runs-folder.js';

export interface VerifyFlags extends RunsFlags {
  publicKey?: string;
  identity?: string;
}

export async function verifyOptions({ publicKey, identity }: VerifyFlags): Promise<IntegrityOptions> {
  const publicKeys = publicKey === undefined ? undefined : await readPublicKeys(publicKey);
  return { publicKeys, content: await ContentReader.open(identity), summarize };
}

function describeSignature({ status, key, signedAt, decisions }: SignatureCheck): string {
  if (status === 'none') return 'none';
  if (status === 'unchecked') return 'present, and not checked against a key of yours';
  if (key === null) return 'none by the key that you named';
  const made = `by ${key}, made ${signedAt}`;
  return status === 'valid'
    ? `good, ${made}; it covers ${plural(decisions?.signed ?? 0, 'decision')}`
    : `does NOT cover the run as it is; it is ${made}`;
}

export function renderChecks({ files, verdicts, signature, notes }: IntegrityResult, screen: Screen): string {
  const { recomputed, comparedWithReports, ...skipped } = verdicts;
  const total = Object.values(skipped).reduce((sum, count) => sum + count, recomputed);
  const reports = comparedWithReports > 0 ? `, ${comparedWithReports} of them also held against test reports` : '';
  const pruned = files.pruned > 0 ? `; ${files.pruned} pruned` : '';
  return sections(
    fields(
      [
        ['Sums', `${plural(files.intact, 'file')} intact${pruned}`],
        ['Verdicts', `${recomputed} of ${total} worked out again from their evidence${reports}`],
        ['Signature', describeSignature(signature)],
      ],
      screen,
    ),
    notes.map((note) => hang(`${screen.colors.yellow('note:')} `, oneLine(note), screen)).join('\n'),
  );
}

function render(verification: IntegrityResult, screen: Screen): string {
  const { runDir, level, ok, problems } = verification;
  const { bold, green, red } = screen.colors;
  const name = bold(oneLine(path.basename(runDir))) + (level === 'full' ? '' : `, a ${level} export,`);
  const rows = problems.map(({ kind, file, detail }) => [red(kind), oneLine(detail ? `${file}: ${detail}` : file)]);
  return sections(
    `${name} ${ok ? green('passes its check') : red(`FAILS its check, in ${plural(problems.length, 'file')}`)}`,
    table([{ title: '' }, { title: '' }], rows, screen),
    renderChecks(verification, screen),
  );
}

export async function verify(runName: string, flags: VerifyFlags): Promise<number> {
  const runsDir = await runsFolder(flags);
  // A run that has lost its run.json is just what this command is for.
  const byOtherFiles = [path.resolve(runsDir, runName), path.resolve(runName)].find(
    (dir) => existsSync(path.join(dir, SUMS)) && existsSync(path.join(dir, RUN_FILES.decisions)),
  );
  const runDir = runName !== 'latest' && byOtherFiles !== undefined ? byOtherFiles : findRun(runsDir, runName);
  const options = await verifyOptions(flags);
  if (flags.publicKey !== undefined) assertOutside(flags.publicKey, runDir);
  const verification = await verifyBundle(runDir, options);
  present(flags, verification, (screen) => render(verification, screen));
  return verification.ok ? EXIT.done : EXIT.incomplete;
}
