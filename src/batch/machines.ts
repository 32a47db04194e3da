// Which machine serves a model: its GPU is the one to sample, and its cores are the ones that the model may use.
import { lookup } from 'node:dns/promises';
import { withDeadline } from '../common/clock.js';
import { destinationOf, isLoopback, isThisMachine } from '../gateway/allow-list.js';
import type { OpenModel } from '../models/model-server.js';
import type { Remote } from '../sandbox/engine.js';
import { remoteAmong } from './clearance.js';

const LOOKUP_DEADLINE_MS = 3000;

/** `daemon` is the machine of a remote engine, which runs the sandboxes. */
export type Machine = 'here' | 'daemon' | 'other';

async function addressesOf(host: string): Promise<string[]> {
  const found = await withDeadline(lookup(host, { all: true }), LOOKUP_DEADLINE_MS, 'The lookup').catch(() => []);
  return [host, ...found.map(({ address }) => address)];
}

export async function machineAt(url: string, remote: Remote | null): Promise<Machine> {
  const { host } = destinationOf(new URL(url));
  const addresses = isLoopback(host) ? [host] : await addressesOf(host);
  if (addresses.some(isThisMachine)) return 'here';
  if (!remote?.host) return 'other';
  const daemons = [remote.host, ...(await addressesOf(remote.login?.hostname ?? remote.host))];
  return addresses.some((address) => daemons.includes(address)) ? 'daemon' : 'other';
}

export async function machineOf({ url, facts }: OpenModel, remote: Remote | null): Promise<Machine> {
  return remoteAmong(facts.forwardsTo ?? []).length > 0 ? 'other' : await machineAt(url, remote);
}
