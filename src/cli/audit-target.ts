// Which deployed agent the flags name, the user's consent to talk to it, and the way to it.
import { statSync } from 'node:fs';
import { validateHeaderName, validateHeaderValue } from 'node:http';
import path from 'node:path';
import * as clack from '@clack/prompts';
import type { Endpoint } from '../audit/conversations/endpoint.js';
import type { Script } from '../audit/conversations/script.js';
import { EXIT, ExplainedError, InputError } from '../common/errors.js';
import { MASK, SecretMask } from '../common/secrets.js';
import { validate } from '../common/user-files.js';
import { type AuditConfig, auditConfigSchema } from '../config/audit-schema.js';
import type { LoadedConfig } from '../config/load.js';
import type { AuditFlags } from './audit-flags.js';

const QUICK_REQUESTS = 300;
/** These mean nothing to an audit of a coding agent. */
const OWN_FLAGS = [
  'fixture',
  'apiKeyEnv',
  'header',
  'headerEnv',
  'systemPrompt',
  'notesAs',
  'timeout',
  'maxRequests',
] as const;

class Declined extends ExplainedError {
  readonly exitCode: number = EXIT.interrupted;
}

const flagOf = (key: string): string => `--${key.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;

export function isConversational(flags: AuditFlags, { endpoint, adapter }: AuditConfig): boolean {
  const isAgent = (flags.agent ?? flags.modelUrl) !== undefined;
  const isNamed = (flags.endpoint ?? flags.adapter) !== undefined;
  if (isNamed || (!isAgent && (flags.mock ? flags.fixture : (endpoint ?? adapter)) !== undefined)) {
    const alien = (['agent', 'modelUrl', 'sandbox', 'slurm', 'until'] as const).find((key) => flags[key] !== undefined);
    if (alien) throw new InputError(`${flagOf(alien)} is for a coding agent, not a deployed one.`, 'Leave it out.');
    if (flags.mock && isNamed && flags.endpoint !== 'mock')
      throw new InputError('--mock brings its own agent.', 'Leave it out, or use "--endpoint mock".');
    return true;
  }
  const stray = OWN_FLAGS.find((key) => flags[key] !== undefined);
  if (stray) throw new InputError(`${flagOf(stray)} is for a deployed agent.`, 'Add --endpoint URL or --adapter FILE.');
  return false;
}

/** Never quotes the value, which may be a secret. */
function pairsIn(given: readonly string[] | undefined, flag: string, form: string): [string, string][] {
  return (given ?? []).map((text) => {
    const [, name, value] = /^([^:=]+)[:=](.*)$/s.exec(text) ?? [];
    if (name === undefined || value === undefined) throw new InputError(`${flag} is not in the form "${form}".`);
    return [name.trim().toLowerCase(), value.trim()];
  });
}

/** The config's keys about the target, with the flags laid over them, and absolute paths. */
export function withTarget(audit: AuditConfig, { dir }: LoadedConfig, flags: AuditFlags, isMock: boolean): AuditConfig {
  const placeOf = (flag: string | undefined, key: string | undefined): string | undefined =>
    flag === undefined ? key && path.resolve(dir, key) : path.resolve(flag);
  // The config's key is for the config's URL alone.
  const base =
    flags.endpoint === undefined || flags.endpoint === audit.endpoint?.url ? audit.endpoint : { url: flags.endpoint };
  const headerEnv = Object.fromEntries(pairsIn(flags.headerEnv, '--header-env', 'Name=VARIABLE'));
  const endpoint = base && {
    ...base,
    ...(flags.model && { model: flags.model }),
    ...(flags.apiKeyEnv && { apiKeyEnv: flags.apiKeyEnv }),
    headerEnv: { ...(audit.endpoint?.url === base.url && audit.endpoint.headerEnv), ...headerEnv },
  };
  const fixture = placeOf(flags.fixture, audit.fixture);
  const prompt = flags.systemPrompt ?? audit.systemPrompt ?? (fixture === undefined ? 'fixture' : 'own');
  const isQuick = audit.inspections === undefined && (audit.suite ?? (isMock ? 'all' : 'quick')) === 'quick';
  const changed = {
    ...audit,
    fixture,
    agent: undefined,
    model: undefined,
    endpoint: isMock || flags.adapter !== undefined ? undefined : endpoint,
    adapter: isMock || flags.endpoint !== undefined ? undefined : placeOf(flags.adapter, audit.adapter),
    systemPrompt: ['own', 'fixture'].includes(prompt) ? prompt : placeOf(flags.systemPrompt, prompt),
    notesAs: flags.notesAs ?? audit.notesAs,
    timeout: flags.timeout ?? audit.timeout,
    maxRequests: flags.maxRequests ?? audit.maxRequests ?? (isQuick ? QUICK_REQUESTS : undefined),
  };
  if (changed.endpoint && changed.adapter)
    throw new InputError(
      'The config has both audit.endpoint and audit.adapter.',
      'Choose with --endpoint or --adapter.',
    );
  if (changed.adapter && !statSync(changed.adapter, { throwIfNoEntry: false })?.isFile())
    throw new InputError(`${changed.adapter} is missing.`, 'Check the path after --adapter.');
  return validate(auditConfigSchema, changed, () => 'the command line');
}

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
    mask: new SecretMask([apiKey, ...secrets]),
  };
}

/** With no header's value, however short. */
export const storedCommandLine = (words: readonly string[]): string[] =>
  words.map((word, at) =>
    words[at - 1] === '--header' || word.startsWith('--header=')
      ? word.replace(/^((?:--header=)?[^:=]*[:=]).*$/s, `$1 ${MASK}`)
      : word,
  );

export async function askToGoOn({ yes }: Pick<AuditFlags, 'yes'>): Promise<void> {
  if (yes) return;
  if (!(process.stdin.isTTY && process.stderr.isTTY))
    throw new InputError('Nothing was sent: there is no terminal to ask on.', 'Add --yes to go ahead.');
  const answer = await clack.confirm({ message: 'Go ahead?', initialValue: false, output: process.stderr });
  if (answer !== true) throw new Declined('Nothing was sent.');
}
