// The variables that lead package managers to the folder that is kept, and to the way out.
import { existsSync } from 'node:fs';
import path from 'node:path';
import type { Variables } from '../../config/variables.js';
import { TOOLS } from '../../ecosystems/ecosystems.js';
import { RELAY_URL } from '../../gateway/gateway.js';
import { GUEST } from '../../guest/protocol.js';

const HOMES = TOOLS.flatMap(({ homes = [] }) => homes);
const homeOf = ({ name, folder }: (typeof HOMES)[number]): Variables => ({ [name]: path.join(GUEST.deps, folder) });
const merged = (all: readonly Variables[]): Variables => Object.fromEntries(all.flatMap((one) => Object.entries(one)));
const allSetTo = (value: string, names: readonly string[]): Variables =>
  merged(names.map((name) => ({ [name]: value })));

const variablesIn = (place: 'inSetup' | 'inTrial'): Variables => ({
  TRIALBOX_DEPS: GUEST.deps,
  PATH: `${GUEST.deps}/bin:$PATH`,
  ...merged(TOOLS.map((tools) => ({ ...tools.inSetupAndTrial, ...tools[place] }))),
});

/** What a trial adds. `kept` is the host's copy of the kept folder: an image's own module cache stays unless setup made one. */
export function trialVariables(kept: string): Variables {
  const homes = HOMES.filter(({ folder }) => existsSync(path.join(kept, folder)));
  return merged([variablesIn('inTrial'), ...homes.map((home) => ({ ...homeOf(home), ...home.offline }))]);
}

export const SETUP_VARIABLES: Variables = merged([
  variablesIn('inSetup'),
  ...HOMES.map(homeOf),
  allSetTo(RELAY_URL, ['http_proxy', 'https_proxy', 'HTTP_PROXY', 'HTTPS_PROXY']),
  ...TOOLS.map(({ proxyVariables = [] }) => allSetTo(RELAY_URL, proxyVariables)),
  { CI: 'true', NO_COLOR: '1' },
]);

export const caVariables = (file: string): Variables =>
  allSetTo(file, [
    'SSL_CERT_FILE',
    'CURL_CA_BUNDLE',
    'GIT_SSL_CAINFO',
    ...TOOLS.flatMap((tools) => tools.caVariables ?? []),
  ]);
