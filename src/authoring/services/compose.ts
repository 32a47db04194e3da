// Turns the containers of a Compose file into the `services` of task.yaml. It reads no file, and none of the host's variables.
import path from 'node:path';
import { z } from 'zod';
import { shellLine } from '../../common/shell.js';
import { escapeRegExp } from '../../common/text.js';
import { size } from '../../common/units.js';
import { check, parseUserYaml } from '../../common/user-files.js';
import { VARIABLE_NAME, scalarText } from '../../config/values.js';
import type { Variables } from '../../config/variables.js';
import { isReservedVariable } from '../../task/environment-schema.js';
import { type ServiceSettings, hostName, leadsTo, servicesSchema } from '../../task/services-schema.js';
import { asLiterals, interpolate, splitWords } from './words.js';

const words = z.union([z.array(scalarText), scalarText.transform(splitWords)]);
const namesOrKeys = z.union([z.array(z.string()), z.record(z.string(), z.unknown()).transform(Object.keys)]);
const listOf = <T extends z.ZodType>(item: T): z.ZodType<z.output<T>[]> => z.array(item).default([]);

const containerSchema = z.object({
  image: z.string().optional(),
  build: z
    .union([z.string().transform((context) => ({ context })), z.object({ context: z.string().default('.') }).loose()])
    .optional(),
  command: words.optional(),
  entrypoint: words.optional(),
  environment: z.union([z.array(scalarText), z.record(z.string(), scalarText.nullish())]).default([]),
  healthcheck: z
    .object({ test: z.union([z.array(scalarText), scalarText]).optional(), disable: z.unknown().optional() })
    .optional(),
  ports: listOf(z.union([scalarText, z.object({ target: scalarText, published: scalarText.optional() })])),
  expose: listOf(scalarText),
  depends_on: namesOrKeys.default([]),
  links: listOf(z.string()),
  container_name: z.string().optional(),
  hostname: z.string().optional(),
  volumes: listOf(z.union([z.string(), z.object({ source: z.string().optional(), target: z.string() })])),
  tmpfs: z.union([z.array(z.string()), z.string().transform((one) => [one])]).default([]),
  mem_limit: scalarText.optional(),
  profiles: listOf(z.string()),
  privileged: z.unknown().optional(),
  cap_add: listOf(z.string()),
  devices: listOf(z.unknown()),
  extends: z.unknown().optional(),
});
type Container = z.output<typeof containerSchema>;

const UNREAD = 'networks network_mode extra_hosts env_file secrets configs volumes_from working_dir'.split(' ');

export interface ComposeOptions {
  /** The Compose file's folder, which the paths under `dockerfile` and `files` start with. */
  dir?: string;
  /** The values of `${NAME}`. */
  variables?: Variables;
  /** Containers that are no service, such as the one that the agent works in. No service needs these. */
  except?: readonly string[];
}

export interface ComposeService {
  name: string;
  settings: ServiceSettings;
  /** Why it cannot be a service, as the end of a sentence that starts with its name. Null if it can. */
  refusal: string | null;
  /** The variables that it takes from whoever starts it, and that have no value here. */
  unset: string[];
  /** Its keys that change what it is given or who reaches it, and that no service has. */
  unread: string[];
  /** The named volumes that it mounts. */
  volumes: string[];
  /** It starts only if one of these is asked for. */
  profiles: string[];
}

function environmentOf({ environment }: Container, variables: Variables, unset: Set<string>): Variables {
  const entries = Array.isArray(environment)
    ? environment.map((line) => line.split(/=([^]*)/, 2))
    : Object.entries(environment);
  const env: Variables = {};
  for (const [name = '', written] of entries) {
    const value = written ?? (Object.hasOwn(variables, name) ? variables[name] : undefined);
    if (value === undefined) unset.add(name);
    else if (VARIABLE_NAME.test(name) && !isReservedVariable(name)) env[name] = value;
  }
  return env;
}

function readyOf({ healthcheck }: Container): string | undefined {
  const { test, disable = false } = healthcheck ?? {};
  if (String(disable) === 'true') return undefined;
  if (!Array.isArray(test)) return test;
  const [kind, ...rest] = test;
  return kind === 'CMD' ? shellLine(rest) : kind === 'CMD-SHELL' ? rest.join(' ') : undefined;
}

/** Only a port that is published under another number has to be named: the others are found when it runs. */
function portsOf({ ports, expose }: Container): ServiceSettings['ports'] {
  const pairs = [...ports, ...expose].flatMap((one) => {
    const written = typeof one === 'string' ? one : `${one.published ?? ''}:${one.target}`;
    const [, outer, inner] = /(?:^|:)(?:(\d+):)?(\d+)(?:\/tcp)?$/.exec(written) ?? [];
    return inner === undefined ? [] : [{ inner: Number(inner), outer: Number(outer) || Number(inner) }];
  });
  if (pairs.every(({ inner, outer }) => inner === outer)) return undefined;
  return [...new Set(pairs.map(({ inner, outer }) => (inner === outer ? inner : `${outer}:${inner}`)))];
}

function mountsOf(
  { volumes, tmpfs }: Container,
  dir: string,
): { files: Variables; writable: string[]; host: string[]; named: string[] } {
  const mounts = {
    files: {} as Variables,
    writable: tmpfs.map((one) => one.replace(/:.*/, '')),
    host: [] as string[],
    named: [] as string[],
  };
  for (const volume of volumes) {
    const [first = '', second] = typeof volume === 'string' ? volume.split(':') : [volume.source, volume.target];
    const [source, target] = second === undefined ? ['', first] : [first, second];
    const place = path.posix.join(target, '.').replace(/(?<=.)\/$/, '');
    if (/^\w/.test(source)) mounts.named.push(source);
    if (source.startsWith('.')) mounts.files[place] = path.posix.join(dir, source, '.').replace(/\/$/, '');
    else if (/\.sock$/.test(source)) mounts.host.push(source);
    else if (!/^\/(etc|dev|sys|proc)\//.test(place)) mounts.writable.push(place);
  }
  return mounts;
}

function refusalOf({ build, privileged = false, cap_add, devices, ...rest }: Container, host: string[]): string | null {
  const { dockerfile = '', args, target } = (build ?? {}) as Record<string, unknown>;
  if (String(privileged) === 'true' || cap_add.length + devices.length > 0) return 'needs privileges';
  if (host.length > 0) return `needs ${host.join(', ')} of the host`;
  if (rest.extends !== undefined) return 'extends another service';
  if (args !== undefined || target !== undefined) return 'is built with arguments or a target';
  return /^(\.\/)?[^/]*$/.test(String(dockerfile)) ? null : "has a Dockerfile outside its build's own folder";
}

function serviceOf(name: string, written: unknown, { dir = '.', variables = {} }: ComposeOptions): ComposeService {
  const unset = new Set<string>();
  const filled: unknown = JSON.parse(JSON.stringify(written ?? {}), (_, value: unknown) =>
    typeof value === 'string' ? interpolate(value, variables, (one) => unset.add(one)) : value,
  );
  const { data: container, error } = containerSchema.safeParse(filled);
  if (container === undefined) {
    const refusal = `has something under "${String(error.issues[0]?.path[0] ?? name)}" that cannot be read`;
    return { name, settings: {}, refusal, unset: [], unread: [], volumes: [], profiles: [] };
  }
  const { image, build, command, entrypoint, mem_limit: memory, profiles } = container;
  const { files, writable, host, named } = mountsOf(container, dir);
  const isName = (one: string | undefined): one is string => one !== name && hostName.safeParse(one).success;
  const dockerfile =
    build && path.posix.join(dir, build.context, String(Reflect.get(build, 'dockerfile') ?? 'Dockerfile'));
  const all: ServiceSettings = {
    ...(dockerfile === undefined ? { image } : { dockerfile }),
    entrypoint,
    command,
    env: asLiterals(environmentOf(container, variables, unset)),
    ready: readyOf(container),
    ports: portsOf(container),
    aliases: [...new Set([container.container_name, container.hostname].filter(isName))],
    needs: [...new Set([...container.depends_on, ...container.links.map((link) => link.replace(/:.*/, ''))])],
    writable,
    files,
    memory: size.safeParse(memory).success ? memory : undefined,
  };
  // An empty entrypoint takes the image's away.
  const says = ([key, value]: [string, unknown]): boolean =>
    value !== undefined && (typeof value !== 'object' || key === 'entrypoint' || Object.keys(value ?? {}).length > 0);
  const settings: ServiceSettings = Object.fromEntries(Object.entries(all).filter(says));
  const [issue] = check(servicesSchema, { [name]: { ...settings, needs: [] } }).error?.issues ?? [];
  const misfit = issue && `cannot be a service: ${[...issue.path.slice(1), issue.message].join(' ')}`;
  const refusal = refusalOf(container, host) ?? misfit ?? null;
  const unread = UNREAD.filter((key) => Object.hasOwn(filled as object, key));
  return { name, settings, refusal, unset: [...unset], unread, volumes: named, profiles };
}

/** In Compose each container reaches all others, so one whose settings name another needs it too, unless that makes a circle. */
function settleNeeds(services: readonly ComposeService[], except: readonly string[]): void {
  const settled: Record<string, { needs: string[] }> = Object.fromEntries(
    services.map(({ name }) => [name, { needs: [] }]),
  );
  const add = (name: string, other: string): void => {
    const isService = Object.hasOwn(settled, other) && !except.includes(other);
    if (isService && other !== name && !leadsTo(settled, other, name)) settled[name]?.needs.push(other);
  };
  for (const { name, settings } of services) for (const other of settings.needs ?? []) add(name, other);
  for (const { name, settings } of services) {
    const said = JSON.stringify([Object.values(settings.env ?? {}), settings.command]);
    for (const other of services)
      if (new RegExp(`(//|@|["= ])${escapeRegExp(other.name)}(:\\d|/)`).test(said)) add(name, other.name);
    delete settings.needs;
    if (settled[name]?.needs.length) settings.needs = [...new Set(settled[name].needs)];
  }
}

/** Each of `containers`, which are written as under `services` in a Compose file. */
export function servicesOf(containers: Record<string, unknown>, options: ComposeOptions = {}): ComposeService[] {
  const services = Object.entries(containers).map(([name, written]) => serviceOf(name, written, options));
  settleNeeds(services, options.except ?? []);
  return services;
}

/** Every container of a Compose file, those in `except` too. Throws an InputError that names `file` if it is not one. */
export function readCompose(text: string, file: string, options: ComposeOptions = {}): ComposeService[] {
  const schema = z.object({ services: z.record(z.string(), z.unknown()).default({}) });
  return servicesOf(parseUserYaml(text.replace(/^\ufeff/, ''), file, schema).services, options);
}
