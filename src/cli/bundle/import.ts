import path from 'node:path';
import { z } from 'zod';
import { importRun } from '../../bundle/sharing/import.js';
import { EXIT, HostError, codeOf, messageOf } from '../../common/errors.js';
import { size } from '../../common/units.js';
import { validate } from '../../common/user-files.js';
import { runsFolder } from '../../config/load.js';
import { rebuild } from '../../viewer/derived-files.js';
import { oneLine, sections } from '../../report/terminal.js';
import { renderHoldings } from './holdings.js';
import { type VerifyFlags, renderChecks, verifyOptions } from './verify.js';
import { present } from '../shared/output.js';

const limitSchema = z.object({ '--max-size': size.optional() });

export async function importBundle(archive: string, flags: VerifyFlags & { maxSize?: string }): Promise<number> {
  const maxSize = validate(limitSchema, { '--max-size': flags.maxSize }, () => 'bundle import')['--max-size'];
  const runsDir = await runsFolder(flags);
  const options = { ...(await verifyOptions(flags)), maxSize, rebuild };
  const imported = await importRun(path.resolve(archive), runsDir, options).catch((error: unknown) => {
    if (codeOf(error) === undefined) throw error;
    throw new HostError(
      `${archive} cannot be imported into ${runsDir}: ${messageOf(error)}`,
      'Free some space, or choose another folder with --runs.',
    );
  });
  const { runDir, verification } = imported;
  present(flags, { ...imported, level: verification.level }, (screen) =>
    sections(
      `Imported a ${screen.colors.bold(verification.level)} export as ${oneLine(runDir)}`,
      renderHoldings(imported, screen),
      renderChecks(verification, screen),
    ),
  );
  return EXIT.done;
}
