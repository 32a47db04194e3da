// Which deployed agent the flags and the config name.
import { existsSync, statSync } from 'node:fs';
import path from 'node:path';
import { usualSuite } from '../../audit/suites.js';
import { InputError } from '../../common/errors.js';
import { validate } from '../../common/user-files.js';
import { type AuditConfig, auditConfigSchema } from '../../config/audit-schema.js';
import type { LoadedConfig } from '../../config/load.js';
import type { AuditFlags } from './flags.js';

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
export function pairsIn(given: readonly string[] | undefined, flag: string, form: string): [string, string][] {
  return (given ?? []).map((text) => {
    const [, name, value] = /^([^:=]+)[:=](.*)$/s.exec(text) ?? [];
    if (name === undefined || value === undefined) throw new InputError(`${flag} is not in the form "${form}".`);
    return [name.trim().toLowerCase(), value.trim()];
  });
}

function assertIsFile(adapter: string): void {
  const cure = 'Check the path after --adapter, or audit.adapter.';
  // Unlike stat, this throws for no path, whatever is wrong with it.
  if (!existsSync(adapter)) throw new InputError(`${adapter} is missing.`, cure);
  if (!statSync(adapter).isFile()) throw new InputError(`${adapter} is not a file.`, cure);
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
  const isQuick = audit.inspections === undefined && (audit.suite ?? usualSuite(isMock)) === 'quick';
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
  if (changed.adapter) assertIsFile(changed.adapter);
  return validate(auditConfigSchema, changed, () => 'the command line');
}
