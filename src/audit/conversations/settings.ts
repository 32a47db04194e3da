// Which deployed agent the options and the config name.
import { existsSync, statSync } from 'node:fs';
import path from 'node:path';
import { usualSuite } from '../suites.js';
import { InputError } from '../../common/errors.js';
import { validate } from '../../common/user-files.js';
import { type AuditConfig, auditConfigSchema } from '../../config/audit-schema.js';
import type { LoadedConfig } from '../../config/load.js';
import type { AuditOptions } from '../options.js';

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

export function isConversational(options: AuditOptions, { endpoint, adapter }: AuditConfig): boolean {
  const isAgent = (options.agent ?? options.modelUrl) !== undefined;
  const isNamed = (options.endpoint ?? options.adapter) !== undefined;
  if (isNamed || (!isAgent && (options.mock ? options.fixture : (endpoint ?? adapter)) !== undefined)) {
    const alien = (['agent', 'modelUrl', 'sandbox', 'slurm', 'until'] as const).find(
      (key) => options[key] !== undefined,
    );
    if (alien) throw new InputError(`${flagOf(alien)} is for a coding agent, not a deployed one.`, 'Leave it out.');
    if (options.mock && isNamed && options.endpoint !== 'mock')
      throw new InputError('--mock brings its own agent.', 'Leave it out, or use "--endpoint mock".');
    return true;
  }
  const stray = OWN_FLAGS.find((key) => options[key] !== undefined);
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
  // Unlike stat, existsSync never throws, whatever is wrong with the path.
  if (!existsSync(adapter)) throw new InputError(`${adapter} is missing.`, cure);
  if (!statSync(adapter).isFile()) throw new InputError(`${adapter} is not a file.`, cure);
}

/** The config's keys about the target, with the options laid over them, and absolute paths. */
export function withTarget(
  audit: AuditConfig,
  { dir }: LoadedConfig,
  options: AuditOptions,
  isMock: boolean,
): AuditConfig {
  const placeOf = (flag: string | undefined, key: string | undefined): string | undefined =>
    flag === undefined ? key && path.resolve(dir, key) : path.resolve(flag);
  // The config's key is for the config's URL alone.
  const base =
    options.endpoint === undefined || options.endpoint === audit.endpoint?.url
      ? audit.endpoint
      : { url: options.endpoint };
  const headerEnv = Object.fromEntries(pairsIn(options.headerEnv, '--header-env', 'Name=VARIABLE'));
  const endpoint = base && {
    ...base,
    ...(options.model && { model: options.model }),
    ...(options.apiKeyEnv && { apiKeyEnv: options.apiKeyEnv }),
    headerEnv: { ...(audit.endpoint?.url === base.url && audit.endpoint.headerEnv), ...headerEnv },
  };
  const fixture = placeOf(options.fixture, audit.fixture);
  const prompt = options.systemPrompt ?? audit.systemPrompt ?? (fixture === undefined ? 'fixture' : 'own');
  const isQuick = audit.inspections === undefined && (audit.suite ?? usualSuite(isMock)) === 'quick';
  const changed = {
    ...audit,
    fixture,
    agent: undefined,
    model: undefined,
    endpoint: isMock || options.adapter !== undefined ? undefined : endpoint,
    adapter: isMock || options.endpoint !== undefined ? undefined : placeOf(options.adapter, audit.adapter),
    systemPrompt: ['own', 'fixture'].includes(prompt) ? prompt : placeOf(options.systemPrompt, prompt),
    notesAs: options.notesAs ?? audit.notesAs,
    timeout: options.timeout ?? audit.timeout,
    maxRequests: options.maxRequests ?? audit.maxRequests ?? (isQuick ? QUICK_REQUESTS : undefined),
  };
  if (changed.endpoint && changed.adapter)
    throw new InputError(
      'The config has both audit.endpoint and audit.adapter.',
      'Choose with --endpoint or --adapter.',
    );
  if (changed.adapter) assertIsFile(changed.adapter);
  return validate(auditConfigSchema, changed, () => 'the command line');
}
