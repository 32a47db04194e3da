import { lookup } from 'node:dns/promises';
import { isIP } from 'node:net';
import { networkInterfaces } from 'node:os';
import ipaddr from 'ipaddr.js';

export interface Destination {
  host: string;
  port: number;
}

export type Refusal = 'not_listed' | 'private_address' | 'model_server' | 'unresolved';
export type Resolver = (host: string) => Promise<string[]>;

export const systemResolver: Resolver = async (host) =>
  (await lookup(host, { all: true })).map(({ address }) => address);

/** One spelling for each host: `0x7f.1`, `::ffff:127.0.0.1` and `127.0.0.1` are the same. */
function normalHost(host: string): string {
  const name = new URL(`http://${host}`).hostname.replace(/^\[|\]$|\.$/g, '');
  return isIP(name) ? ipaddr.process(name).toString() : name;
}

/** Reads `host:port`. Null if it is anything else. */
export function parseDestination(authority: string): Destination | null {
  const [, host, port] = /^(\[[^\]]+\]|[^\s:/@\\?#]+):(\d{1,5})$/.exec(authority) ?? [];
  if (host === undefined || Number(port) < 1 || Number(port) > 65_535) return null;
  try {
    return { host: normalHost(host), port: Number(port) };
  } catch {
    return null;
  }
}

export function destinationOf(url: URL): Destination {
  return { host: normalHost(url.hostname), port: Number(url.port || (url.protocol === 'https:' ? 443 : 80)) };
}

export function isLoopback(host: string): boolean {
  return (
    host === 'localhost' || (ipaddr.isValid(host) && ['loopback', 'unspecified'].includes(ipaddr.process(host).range()))
  );
}

export function isThisMachine(address: string): boolean {
  const own = Object.values(networkInterfaces()).flatMap((addresses) => addresses ?? []);
  return isLoopback(address) || own.some((entry) => ipaddr.process(entry.address).toString() === address);
}

/** `*.example.com` covers every subdomain, and not example.com itself. */
export function hostMatches(pattern: string, host: string): boolean {
  return pattern.startsWith('*.') ? host.endsWith(pattern.slice(1)) && !ipaddr.isValid(host) : host === pattern;
}

export class AllowList {
  private readonly entries: (Destination & { text: string })[];
  private readonly modelServers: Destination[];

  constructor(
    entries: readonly string[],
    modelUrls: readonly string[],
    private readonly resolve: Resolver = systemResolver,
  ) {
    this.entries = entries.flatMap((text) => {
      const destination = parseDestination(text);
      return destination ? [{ ...destination, text }] : [];
    });
    this.modelServers = modelUrls.map((url) => destinationOf(new URL(url)));
  }

  /** The addresses to connect to. Connecting by address leaves no room for a second, different lookup. */
  async vet(destination: Destination): Promise<string[] | Refusal> {
    // Before any lookup, since a name can carry data out by itself.
    if (!this.entryFor(destination)) return 'not_listed';
    const { port } = destination;
    const addresses = await this.addressesOf(destination.host);
    if (addresses.length === 0) return 'unresolved';

    for (const server of this.modelServers.filter((candidate) => candidate.port === port)) {
      const serverAddresses = await this.addressesOf(server.host);
      const isSame = (address: string): boolean =>
        serverAddresses.includes(address) || (isThisMachine(address) && serverAddresses.some(isThisMachine));
      if (server.host === destination.host || addresses.some(isSame)) return 'model_server';
    }
    const isPublic = (address: string): boolean =>
      ipaddr.process(address).range() === 'unicast' && !isThisMachine(address);
    const permitted = addresses.filter((host) => isPublic(host) || this.entryFor({ host, port }));
    return permitted.length > 0 ? permitted : 'private_address';
  }

  /** The entry that lists this destination. */
  entryFor({ host, port }: { host: string; port: number | null }): string | undefined {
    return this.entries.find((entry) => entry.port === port && hostMatches(entry.host, host))?.text;
  }

  private async addressesOf(host: string): Promise<string[]> {
    const addresses = ipaddr.isValid(host) ? [host] : await this.resolve(host).catch(() => []);
    return addresses.map((address) => ipaddr.process(address).toString());
  }
}
