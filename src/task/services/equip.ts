// Gives each of a task's services its image, its files and its limits.
import { InputError, messageOf } from '../../common/errors.js';
import { Once } from '../../common/once.js';
import { extend } from '../../config/variables.js';
import type { Image } from '../../sandbox/engine.js';
import { hostsMount } from '../../sandbox/etc-files.js';
import { type SandboxSpec, baseEnv } from '../../sandbox/sandbox.js';
import type { Service, ServiceSet } from '../../sandbox/services/service.js';
import type { ImageSource } from '../dockerfile.js';
import type { ServiceConfig } from '../services-schema.js';
import type { Task } from '../task.js';
import { type HostServer, hostServerFor } from './host-servers.js';
import { imageSourceOf } from './image-sources.js';
import { type WritableFolders, filesFor, findWritable, scriptOf, scriptsFor, unpackAll } from './own-image.js';

type Start = Pick<Service, 'spec' | 'putFiles' | 'start' | 'ready' | 'laterPorts' | 'ignoresLoopback'>;

export interface EquipOptions {
  imageOf(source: ImageSource): Promise<Image>;
  /** Throws if a boundary does not hold in such a sandbox. */
  probe(spec: SandboxSpec, task: Task): Promise<void>;
  onWarning(message: string): void;
}

/** The starting repo, never an agent's copy: a start script that a patch has changed does not run. */
function fromTaskImage({ repo }: Task, config: ServiceConfig, spec: SandboxSpec): Start {
  return {
    spec: { ...spec, env: extend({ ...baseEnv(spec.image), ...spec.env }, config.env) },
    putFiles: (sandbox) => sandbox.load(repo.files, repo.gitFolder),
    start: scriptOf(config.command ?? ''),
    ready: config.ready ?? null,
    laterPorts: [],
    ignoresLoopback: false,
  };
}

/** Like the image that it stands for, it gets none of the task's variables or dependencies, and the repo only for its `files`. */
function fromHost(
  task: Task,
  config: ServiceConfig,
  server: HostServer,
  { engine, runtime, limits, hide, image }: SandboxSpec,
): Start {
  const bare = { engine, runtime, limits, hide, image: { ...image, name: `host:${server.program}`, id: server.id } };
  const start = fromTaskImage(task, { ...config, command: server.start, env: { ...config.env, ...server.env } }, bare);
  return Object.keys(config.files).length > 0 ? start : { ...start, putFiles: () => Promise.resolve() };
}

export class ServiceProvider {
  private readonly writable = new Once<WritableFolders>();
  private readonly warned = new Set<string>();

  constructor(private readonly options: EquipOptions) {}

  /** `spec`, which is the task's own, with its services if it has any. */
  async provide(task: Task, spec: SandboxSpec): Promise<SandboxSpec> {
    const configs = Object.entries(task.spec.services ?? {});
    if (configs.length === 0) return spec;
    const named = configs.map(([name, config], at) => ({
      name,
      config,
      hostNames: [...new Set([name, ...config.aliases])],
      address: `127.0.0.${at + 2}`,
    }));
    const members: ServiceSet['members'] = [];
    for (const { config, ...own } of named) {
      const start = await this.startOf(task, own.name, config, spec);
      const needed = named.filter(({ name }) => config.needs.includes(name));
      const mounts = [await hostsMount([{ ...own, address: '127.0.0.1' }, ...needed])];
      const limits = { ...spec.limits, memoryBytes: Math.min(config.memory, spec.limits.memoryBytes) };
      const { needs, ports = null, timeout: timeoutMs } = config;
      members.push({ ...own, ...start, spec: { ...start.spec, mounts, limits }, needs, ports, timeoutMs });
    }
    for (const member of members) await this.options.probe(member.spec, task);
    return { ...spec, services: { members, hosts: await hostsMount(named) } };
  }

  private async startOf(task: Task, name: string, config: ServiceConfig, spec: SandboxSpec): Promise<Start> {
    const source = imageSourceOf(task, name);
    if (source === null) return fromTaskImage(task, config, spec);
    const server = hostServerFor(spec.engine, config);
    if (server === null) return this.fromOwnImage(task, name, config, source, spec);
    const warning = `${spec.engine.name} runs no images, so this host's ${server.program} stands in for ${config.image}. Its version and locale may differ.`;
    if (!this.warned.has(warning)) this.options.onWarning(warning);
    this.warned.add(warning);
    return fromHost(task, config, server, spec);
  }

  /** It gets nothing of the task but its `files`. */
  private async fromOwnImage(
    task: Task,
    name: string,
    config: ServiceConfig,
    source: ImageSource,
    { engine, runtime, limits, hide }: SandboxSpec,
  ): Promise<Start> {
    const image = await this.options.imageOf(source);
    const bare = { engine, runtime, limits, hide, image };
    const files = await filesFor(task, name, config);
    const asked = [...config.writable, ...files.folders];
    const { folders, content } = await this.writable
      .of(JSON.stringify([image.id, asked]), () => findWritable(bare, asked))
      .catch((error: unknown) => {
        throw new InputError(
          `The service "${name}" of the task ${task.id} cannot run on ${image.name}: ${messageOf(error).trim()}`,
          'If that names no cause: its image needs /bin/sh and mkfifo.',
        );
      });
    return {
      spec: {
        ...bare,
        env: extend(baseEnv(image), config.env),
        dependencies: { id: null, mounts: [], scratch: folders, seed: null },
      },
      putFiles: (sandbox) => unpackAll(sandbox, [content, files.content]),
      ...scriptsFor(image, config),
      laterPorts: image.defaults?.ports ?? [],
      ignoresLoopback: true,
    };
  }
}
