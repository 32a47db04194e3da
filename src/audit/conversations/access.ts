// The way to a deployed agent: its key and headers, and the mask that keeps them out of a bundle.
import { validateHeaderName, validateHeaderValue } from 'node:http';
import { adapterTarget, loadAdapter } from './adapter-target.js';
import { type TargetEndpoint, endpointTarget, modelAt } from './endpoint.js';
import { mockAdapter } from './mock.js';
import { Pacer } from './pacer.js';
import type { ConversationScript } from './script.js';
import type { Target } from './target.js';
import { InputError } from '../../common/errors.js';
import { SecretMask } from '../../common/secrets.js';
import { duration } from '../../common/units.js';
import type { AuditConfig } from '../../config/audit-schema.js';
import type { AuditOptions } from '../options.js';
import { pairsIn } from './settings.js';

export const USUAL_CONCURRENCY = 2;

function valueOf(variable: string): string {
  const value = process.env[variable]?.trim();
  if (value) return value;
  throw new InputError(`The target needs ${variable}, which is not set.`, 'Set it, or name another variable.');
}

export interface Access {
  endpoint: TargetEndpoint | null;
  /** The names of the headers that were given by value. */
  headers: string[];
  mask: SecretMask;
}

export function accessTo(
  { endpoint }: AuditConfig,
  options: Pick<AuditOptions, 'header'>,
  scripts: readonly ConversationScript[],
): Access {
  const given = pairsIn(options.header, '--header', 'Name: value');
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

/** The first step that sends anything or runs the user's code, so it must come after their consent. */
export async function openTarget(
  { endpoint, adapter: file, timeout = '10m', maxRequests = Infinity }: AuditConfig,
  access: Access,
  scripts: readonly ConversationScript[],
): Promise<{ target: Target; model?: string; isScripted: boolean; pacerFor: (stop: AbortSignal) => Pacer }> {
  const pacerFor = (stop: AbortSignal): Pacer => new Pacer(duration.parse(timeout), maxRequests, stop, access.mask);
  if (access.endpoint) {
    const found = await modelAt(access.endpoint, endpoint?.model);
    return { ...found, pacerFor, target: endpointTarget(access.endpoint, found.model, access.mask) };
  }
  const adapter = file === undefined ? mockAdapter(scripts) : await loadAdapter(file);
  return { pacerFor, target: adapterTarget(adapter), isScripted: adapter.scripted === true };
}
