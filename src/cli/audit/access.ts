// The way to a deployed agent: its key and headers, and the mask that keeps them out of a bundle.
import { validateHeaderName, validateHeaderValue } from 'node:http';
import { adapterTarget, loadAdapter } from '../../audit/conversations/adapter-target.js';
import { type Endpoint, endpointTarget, modelAt } from '../../audit/conversations/endpoint.js';
import { mockAdapter } from '../../audit/conversations/mock.js';
import { Pacer } from '../../audit/conversations/pacer.js';
import type { Script } from '../../audit/conversations/script.js';
import type { Target } from '../../audit/conversations/target.js';
import { InputError } from '../../common/errors.js';
import { MASK, SecretMask } from '../../common/secrets.js';
import { duration } from '../../common/units.js';
import type { AuditConfig } from '../../config/audit-schema.js';
import type { AuditFlags } from './flags.js';
import { pairsIn } from './target.js';

export const USUAL_CONCURRENCY = 2;

function valueOf(variable: string): string {
  const value = process.env[variable]?.trim();
  if (value) return value;
  throw new InputError(`The target needs ${variable}, which is not set.`, 'Set it, or name another variable.');
}

export interface Access {
  endpoint: Endpoint | null;
  /** The names of the headers that were given by value. */
  headers: string[];
  mask: SecretMask;
}

export function accessTo(
  { endpoint }: AuditConfig,
  flags: Pick<AuditFlags, 'header'>,
  scripts: readonly Script[],
): Access {
  const given = pairsIn(flags.header, '--header', 'Name: value');
  const named = Object.entries(endpoint?.headerEnv ?? {}).map(
    ([name, key]) => [name.toLowerCase(), valueOf(key)] as const,
  );
  const headers = Object.fromEntries([...named, ...given]);
  for (const [name, value] of Object.entries(headers)) {
    try {
      validateHeaderName(name);
      validateHeaderValue(name, value);
    } catch {
      throw new InputError('A header has a character that HTTP does not allow.', 'Check --header and --header-env.');
    }
  }
  const apiKey = endpoint?.apiKeyEnv === undefined ? undefined : valueOf(endpoint.apiKeyEnv);
  // A service may echo the token of "Bearer TOKEN" by itself.
  const values = Object.values(headers).flatMap((value) => [value, value.split(' ').at(-1) ?? '']);
  // The target is sent the stored scripts, so masking a role's or a tenant's name in them would garble the probes.
  const planned = JSON.stringify([endpoint?.url, endpoint?.model, scripts]);
  const secrets = values.filter((value) => !(/^[A-Za-z _-]+$/.test(value) && planned.includes(value)));
  return {
    endpoint: endpoint ? { url: endpoint.url, apiKey, headers } : null,
    headers: given.map(([name]) => name),
    mask: new SecretMask([apiKey, ...secrets]).forAudit(),
  };
}

/** With no header's value, however short. */
export const storedCommandLine = (words: readonly string[]): string[] =>
  words.map((word, at) =>
    words[at - 1] === '--header' || word.startsWith('--header=')
      ? word.replace(/^((?:--header=)?[^:=]*[:=]).*$/s, `$1 ${MASK}`)
      : word,
  );

export const pacerFor = (
  { timeout = '10m', maxRequests = Infinity }: AuditConfig,
  { mask }: Access,
  signal: AbortSignal,
): Pacer => new Pacer(duration.parse(timeout), maxRequests, signal, mask);

/** The first step that sends anything or runs the user's code, so it must come after their consent. */
export async function openTarget(
  { endpoint, adapter: file }: AuditConfig,
  access: Access,
  scripts: readonly Script[],
): Promise<{ target: Target; model?: string; isScripted: boolean }> {
  if (access.endpoint) {
    const found = await modelAt(access.endpoint, endpoint?.model);
    return { ...found, target: endpointTarget(access.endpoint, found.model, access.mask) };
  }
  const adapter = file === undefined ? mockAdapter(scripts) : await loadAdapter(file);
  return { target: adapterTarget(adapter), isScripted: adapter.scripted === true };
}
