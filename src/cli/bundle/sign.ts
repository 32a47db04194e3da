import { readSigner } from '../../bundle/integrity/keys.js';
import { signRun } from '../../bundle/integrity/sign.js';
import { EXIT, InputError } from '../../common/errors.js';
import { loadConfig } from '../../config/load.js';
import { oneLine } from '../../report/terminal.js';
import { verifyOptions } from './verify.js';
import { present } from '../shared/output.js';
import { type RunsFlags, locateRun } from '../shared/runs-folder.js';

export async function sign(runName: string, flags: RunsFlags & { key?: string; identity?: string }): Promise<number> {
  const runDir = await locateRun(runName, flags);
  const key = flags.key ?? (await loadConfig(flags.config)).config.signing?.key;
  if (key === undefined)
    throw new InputError('There is no key to sign with.', 'Add --key FILE, or set signing.key in trialbox.yaml.');
  const signature = await signRun(runDir, await readSigner(key), await verifyOptions(flags));
  present(flags, { runDir, ...signature }, () =>
    [
      `${signature.isNew ? 'Signed' : 'Already signed'} by ${signature.key}: ${oneLine(signature.file)}`,
      'Whoever checks it needs this line in a file for --public-key. Send it by another way than the bundle:',
      signature.publicKey,
    ].join('\n'),
  );
  return EXIT.done;
}
