// The variables that lead package managers to the folder that is kept, and to the way out.
import { existsSync } from 'node:fs';
import path from 'node:path';
import type { Variables } from '../../config/variables.js';
import { RELAY_URL } from '../../gateway/gateway.js';
import { GUEST } from '../../guest/protocol.js';

/** For each tool, the part of the kept folder that it fills, and what it then needs in a trial. */
const HOMES: readonly { name: string; folder: string; offline?: Variables }[] = [
  { name: 'COREPACK_HOME', folder: 'corepack' },
  { name: 'PNPM_HOME', folder: 'bin' },
  { name: 'PYTHONUSERBASE', folder: '' },
  { name: 'UV_PYTHON_INSTALL_DIR', folder: 'uv-python' },
  { name: 'GOMODCACHE', folder: 'go', offline: { GOPROXY: 'off' } },
  { name: 'CARGO_HOME', folder: 'cargo', offline: { CARGO_NET_OFFLINE: 'true' } },
];

const homeOf = ({ name, folder }: (typeof HOMES)[number]): Variables => ({ [name]: path.join(GUEST.deps, folder) });

const SHARED: Variables = {
  TRIALBOX_DEPS: GUEST.deps,
  PATH: `${GUEST.deps}/bin:$PATH`,
  // Compiled files then lie beside the installed packages, and are kept with them.
  PYTHONPYCACHEPREFIX: '',
  YARN_ENABLE_GLOBAL_CACHE: 'false',
  YARN_ENABLE_TELEMETRY: 'false',
};

/** What a trial adds. `kept` is the host's copy of the kept folder: an image's own module cache stays unless setup made one. */
export function trialVariables(kept: string): Variables {
  const homes = HOMES.filter(({ folder }) => existsSync(path.join(kept, folder)));
  return {
    ...SHARED,
    UV_NO_SYNC: '1',
    pnpm_config_verify_deps_before_run: 'false',
    ...Object.fromEntries(homes.flatMap((home) => Object.entries({ ...homeOf(home), ...home.offline }))),
  };
}

const PROXY_NAMES = ['http_proxy', 'https_proxy', 'HTTP_PROXY', 'HTTPS_PROXY', 'YARN_HTTP_PROXY', 'YARN_HTTPS_PROXY'];
const CA_NAMES = [
  ...['NODE_EXTRA_CA_CERTS', 'SSL_CERT_FILE', 'REQUESTS_CA_BUNDLE', 'PIP_CERT'],
  ...['CURL_CA_BUNDLE', 'GIT_SSL_CAINFO', 'CARGO_HTTP_CAINFO'],
];
const allSetTo = (names: readonly string[], value: string): Variables =>
  Object.fromEntries(names.map((name) => [name, value]));

export const SETUP_VARIABLES: Variables = {
  ...SHARED,
  ...Object.fromEntries(HOMES.flatMap((home) => Object.entries(homeOf(home)))),
  ...allSetTo(PROXY_NAMES, RELAY_URL),
  NODE_USE_ENV_PROXY: '1',
  CI: 'true',
  NO_COLOR: '1',
  npm_config_prefix: GUEST.deps,
  npm_config_audit: 'false',
  npm_config_fund: 'false',
  GOBIN: `${GUEST.deps}/bin`,
  CARGO_INSTALL_ROOT: GUEST.deps,
  PIP_DISABLE_PIP_VERSION_CHECK: '1',
  // The system's own packages are read-only anyway.
  PIP_BREAK_SYSTEM_PACKAGES: '1',
};

export const caVariables = (file: string): Variables => allSetTo(CA_NAMES, file);
