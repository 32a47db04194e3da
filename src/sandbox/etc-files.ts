// The files of /etc that trialbox gives a sandbox in place of the host's or the engine's.
import { chmod, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { cachedFolder } from '../common/cache.js';
import { sha256 } from '../common/text.js';
import { GUEST } from '../guest/protocol.js';

/** On bubblewrap. A container has `nobody`. */
export const GUEST_UID = 1000;

export const ETC_FILES = {
  passwd: `agent:x:${GUEST_UID}:${GUEST_UID}::${GUEST.home}:/bin/sh\n`,
  group: `agent:x:${GUEST_UID}:\n`,
  hosts: '127.0.0.1 localhost trialbox\n::1 localhost\n',
  'nsswitch.conf': 'hosts: files\n',
};

/** The folder that holds them. */
export function prepareEtcFiles(): Promise<string> {
  return cachedFolder('runtime', `etc-${sha256(JSON.stringify(ETC_FILES)).slice(0, 12)}`, async (dir) => {
    for (const [name, text] of Object.entries(ETC_FILES)) {
      await writeFile(path.join(dir, name), text);
      await chmod(path.join(dir, name), 0o644);
    }
  });
}
