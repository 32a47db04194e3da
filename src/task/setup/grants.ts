// What a setup may have of this host. A task may come from a stranger, so only the user's config gives anything.
import { existsSync, realpathSync } from 'node:fs';
import path from 'node:path';
import ipaddr from 'ipaddr.js';
import { InputError } from '../../common/errors.js';
import { listSome } from '../../common/text.js';
import { readUserText } from '../../common/user-files.js';
import { resolvePlace } from '../../config/load.js';
import type { SetupConfig } from '../../config/setup-schema.js';
import { type Variables, expand, namesIn } from '../../config/variables.js';
import { AllowList, isLoopback, parseDestination } from '../../gateway/allow-list.js';
import type { SetupSpec } from '../environment-schema.js';
import { isWithin } from '../links.js';
import { STORED_REPO, type TaskSource, fileOfTask } from '../load.js';

export interface Grantor {
  config: SetupConfig;
  configDir: string;
}

/** Read only when a setup really runs. */
export interface Credentials {
  secrets: Variables;
  /** Certificates in PEM form, with nothing else that their files held. */
  certificates: string[];
  proxy: URL | null;
}

/** The granted secrets that the task asks for, or that the config's own variables use. */
export function secretNames(setup: SetupSpec, config: SetupConfig): string[] {
  const used = Object.values(config.env).flatMap(namesIn);
  return config.secrets.filter((name) => setup.secrets.includes(name) || used.includes(name));
}

function hasForeignRepo({ dir, spec, snapshotFile }: TaskSource): boolean {
  const stored = path.join(dir, STORED_REPO);
  const folder = path.resolve(dir, spec.repo?.git ?? 'repo');
  if (snapshotFile !== undefined) return false;
  // A git folder can borrow the objects of any other.
  if (!existsSync(stored) && spec.repo) return true;
  return !isWithin(realpathSync(existsSync(stored) ? stored : folder), realpathSync(dir));
}

/** The entries of the task's `allow` that the config does not cover. */
export function ownHosts(setup: SetupSpec, config: SetupConfig): string[] {
  const granted = new AllowList(config.allow, []);
  return setup.allow.filter((entry) => {
    const destination = parseDestination(entry);
    return destination === null || granted.entryFor(destination) === undefined;
  });
}

/** Throws if the task asks for more than the config gives. */
export function assertGranted(source: TaskSource, setup: SetupSpec, config: SetupConfig): void {
  const file = path.join(source.dir, 'task.yaml');
  const refused = setup.secrets.filter((name) => !config.secrets.includes(name));
  if (refused.length > 0) {
    throw new InputError(
      `${file} asks for the secret ${listSome(refused)}, which your config does not grant.`,
      `If you trust the task, add "setup: { secrets: [${refused.join(', ')}] }" to trialbox.yaml.`,
    );
  }
  const hosts = ownHosts(setup, config);
  const refuse = (entries: string[], why: string): void => {
    if (entries.length === 0) return;
    throw new InputError(
      `${file} lets its setup reach ${listSome(entries)}, but ${why}.`,
      `If you trust the task, add "setup: { allow: ${JSON.stringify(entries)} }" to trialbox.yaml.`,
    );
  };
  const isAddress = (entry: string): boolean => {
    const host = parseDestination(entry)?.host ?? '';
    return ipaddr.isValid(host) || isLoopback(host);
  };
  refuse(hosts.filter(isAddress), 'only your config can list an address');
  if (secretNames(setup, config).length > 0) refuse(hosts, 'a setup with secrets reaches only what your config lists');
  if (hasForeignRepo(source))
    refuse(hosts, "a setup whose repo lies outside the task's folder reaches only what your config lists");
}

async function readCertificates(file: string, key: string): Promise<string[]> {
  const text = await readUserText(file);
  const blocks = text?.match(/-----BEGIN CERTIFICATE-----[\w+/=\s]+-----END CERTIFICATE-----/g);
  if (blocks) return blocks;
  const problem = text === null ? 'is missing' : 'holds no certificate';
  throw new InputError(`${file} ${problem}.`, `Set setup.caFile in ${key} to a file of certificates in PEM form.`);
}

function fromHost(names: readonly string[], user: string): Variables {
  const values = names.map((name) => [name, process.env[name]?.trim() ?? ''] as const);
  const missing = values.filter(([, value]) => value === '').map(([name]) => name);
  if (missing.length > 0) throw new InputError(`${user} needs ${listSome(missing)}, which is not set.`, 'Export it.');
  return Object.fromEntries(values);
}

function proxyOf({ proxy }: SetupConfig): URL | null {
  if (proxy === undefined) return null;
  const text = expand(proxy, fromHost(namesIn(proxy), 'setup.proxy in trialbox.yaml'));
  const url = URL.parse(text.includes('://') ? text : `http://${text}`);
  if (url?.protocol === 'http:') return url;
  throw new InputError('setup.proxy in trialbox.yaml is no http:// URL.', 'Write it as "http://proxy:3128".');
}

export async function readCredentials(
  source: TaskSource,
  setup: SetupSpec,
  { config, configDir }: Grantor,
): Promise<Credentials> {
  const certificates: string[] = [];
  if (config.caFile !== undefined) {
    const file = resolvePlace(configDir, config.caFile);
    certificates.push(...(await readCertificates(file, 'trialbox.yaml')));
  }
  // A bundle does not store the task's file, so the config's stands in for it there.
  if (setup.caFile !== undefined && (certificates.length === 0 || existsSync(path.join(source.dir, setup.caFile))))
    certificates.push(...(await readCertificates(fileOfTask(source, setup.caFile), 'task.yaml or trialbox.yaml')));
  const secrets = fromHost(secretNames(setup, config), `The setup of ${source.dir}`);
  return { secrets, certificates, proxy: proxyOf(config) };
}
