// unix:// addresses, and tcp:// ones with the TLS settings that Docker's own client reads.
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import tls from 'node:tls';
import ipaddr from 'ipaddr.js';
import { codeOf, messageOf } from '../../common/errors.js';
import { LIMITS, readLimited } from '../../common/limited-read.js';
import type { DaemonRoute } from './dialer.js';

const [PLAIN_PORT, TLS_PORT] = [2375, 2376];
const CONNECT_DEADLINE_MS = 20_000;
const QUIET_BEFORE_PROBES_MS = 10_000;

const isLoopback = (host: string): boolean =>
  host === 'localhost' || (ipaddr.isValid(host) && ipaddr.process(host).range() === 'loopback');

export async function connectToFile(file: string): Promise<net.Socket> {
  const socket = net.connect(file);
  await once(socket, 'connect');
  return socket;
}

export const unixRoute = (file: string): DaemonRoute => ({
  host: null,
  connect: () => connectToFile(file),
  explain: messageOf,
});

function cureFor(error: unknown, certificates: string | null): string {
  const said = `${codeOf(error)} ${messageOf(error)}`;
  if (certificates === null && /HTTPS server|HPE_/.test(said)) return 'Set DOCKER_TLS_VERIFY=1 and DOCKER_CERT_PATH.';
  if (/WRONG_VERSION_NUMBER/.test(said)) return 'That port speaks no TLS.';
  if (/CERT|VERIFY|ALERT/i.test(said))
    return `Check the host's name, and ca.pem, cert.pem and key.pem in ${certificates}.`;
  return 'Check DOCKER_HOST, and that the daemon listens there.';
}

/** A daemon that asks for no certificate needs only ca.pem, and one with a public certificate not even that. */
function secureContextOf(dir: string): tls.SecureContext {
  const [ca, cert, key] = ['ca.pem', 'cert.pem', 'key.pem']
    .map((name) => path.join(dir, name))
    .map((file) => (existsSync(file) ? readLimited(file, LIMITS.userText) : undefined));
  if (!ca && !cert) throw new Error(`${dir} has no ca.pem or cert.pem. Set DOCKER_CERT_PATH to their folder.`);
  if (!cert !== !key) throw new Error(`${dir} has only one of cert.pem and key.pem. Add the other.`);
  try {
    return tls.createSecureContext({ ca, cert, key });
  } catch (error) {
    throw new Error(`the certificates in ${dir} cannot be used: ${messageOf(error)}.`, { cause: error });
  }
}

/** `certificates` is their folder, or null for no TLS. The daemon's certificate is always checked. */
export function tcpRoute(url: URL, certificates: string | null): DaemonRoute {
  const host = url.hostname.replace(/^\[(.*)\]$/, '$1').toLowerCase();
  if (certificates === null && !isLoopback(host)) {
    throw new Error(
      `tcp://${url.host} would get your code unencrypted, and anyone on the way could take the daemon over. ` +
        'Use ssh://, or set DOCKER_TLS_VERIFY=1 and DOCKER_CERT_PATH.',
    );
  }
  const secureContext = certificates === null ? null : secureContextOf(certificates);
  const port = Number(url.port) || (secureContext ? TLS_PORT : PLAIN_PORT);
  const servername = net.isIP(host) ? undefined : host;
  return {
    host,
    // OpenSSL's own messages are mostly the names of its files.
    explain: (error) =>
      `${/^ERR_SSL/.test(codeOf(error) ?? '') ? codeOf(error) : messageOf(error).trim().replace(/\.$/, '')}. ${cureFor(error, certificates)}`,
    connect: async () => {
      // NODE_TLS_REJECT_UNAUTHORIZED must not switch the check off.
      const socket = secureContext
        ? tls.connect({ host, port, servername, secureContext, rejectUnauthorized: true })
        : net.connect({ host, port });
      const signal = AbortSignal.timeout(CONNECT_DEADLINE_MS);
      await once(socket, secureContext ? 'secureConnect' : 'connect', { signal }).catch((error: unknown) => {
        socket.destroy();
        throw signal.aborted ? new Error(`no connection within ${CONNECT_DEADLINE_MS / 1000} s`) : error;
      });
      return socket.setNoDelay().setKeepAlive(true, QUIET_BEFORE_PROBES_MS);
    },
  };
}
