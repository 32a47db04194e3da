// The files of /etc that trialbox gives a sandbox in place of the host's or the engine's.
import path from 'node:path';
import { cachedFolder } from '../common/cache.js';
import { sha256 } from '../common/text.js';
import { GUEST } from '../guest/protocol.js';
import type { Mount } from './engine.js';
import { writeReadable } from './runtime-files.js';

export const HOSTS_FILE = '/etc/hosts';

/** The sandbox's user on bubblewrap. A container runs as `nobody` instead. */
export const GUEST_UID = 1000;

export const ETC_FILES = {
  passwd: `agent:x:${GUEST_UID}:${GUEST_UID}::${GUEST.home}:/bin/sh\n`,
  group: `agent:x:${GUEST_UID}:\n`,
  hosts: '127.0.0.1 localhost trialbox\n::1 localhost\n',
  'nsswitch.conf': 'hosts: files\n',
};

/** Returns a cached folder that holds `files`. */
export function prepareEtcFiles(files: Record<string, string> = ETC_FILES): Promise<string> {
  return cachedFolder('runtime', `etc-${sha256(JSON.stringify(files)).slice(0, 12)}`, async (dir) => {
    for (const [name, text] of Object.entries(files)) await writeReadable(path.join(dir, name), text);
  });
}

/** A hosts file with these further names. */
export async function hostsMount(entries: readonly { address: string; hostNames: string[] }[]): Promise<Mount> {
  const lines = entries.map(({ address, hostNames }) => `${address} ${hostNames.join(' ')}\n`);
  const dir = await prepareEtcFiles({ hosts: ETC_FILES.hosts + lines.join('') });
  return { source: path.join(dir, 'hosts'), target: HOSTS_FILE };
}
