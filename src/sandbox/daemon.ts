import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import path from 'node:path';
import Docker from 'dockerode';
import { z } from 'zod';
import { withDeadline } from '../common/clock.js';
import { codeOf, messageOf } from '../common/errors.js';
import { LIMITS, readLimited } from '../common/limited-read.js';
import { parseJson, sha256 } from '../common/text.js';

export type DaemonName = 'docker' | 'podman';

export interface Daemon {
  name: DaemonName;
  api: Docker;
  version: string;
  info: DaemonInfo;
}

const versionSchema = z.object({
  Version: z.string(),
  Components: z.array(z.object({ Name: z.string() })).default([]),
});
const infoSchema = z.object({
  NCPU: z.number(),
  OperatingSystem: z.string().default(''),
  MemoryLimit: z.boolean().default(true),
  SwapLimit: z.boolean().default(true),
  CpuCfsQuota: z.boolean().default(true),
  PidsLimit: z.boolean().default(true),
  /** Podman only. */
  Rootless: z.boolean().default(false),
  SecurityOptions: z.array(z.string()).nullish(),
  DefaultRuntime: z.string().optional(),
  Runtimes: z.record(z.string(), z.unknown()).nullish(),
});
export type DaemonInfo = z.output<typeof infoSchema>;

const START_IT: Record<DaemonName, string> = {
  docker: 'Install and start Docker, or set DOCKER_HOST to its socket.',
  podman: 'Run "systemctl --user start podman.socket", or set CONTAINER_HOST to its socket.',
};

/** The address that `docker context use` has chosen, if any. */
function dockerContextHost(): string | undefined {
  const dir = process.env.DOCKER_CONFIG ?? path.join(homedir(), '.docker');
  const read = (file: string): unknown =>
    existsSync(file) ? parseJson(readLimited(file, LIMITS.userText).toString()) : undefined;
  const config = z.object({ currentContext: z.string() }).safeParse(read(path.join(dir, 'config.json')));
  const context = process.env.DOCKER_CONTEXT ?? config.data?.currentContext;
  if (context === undefined) return undefined;
  const metaSchema = z.object({ Endpoints: z.object({ docker: z.object({ Host: z.string() }) }) });
  return metaSchema.safeParse(read(path.join(dir, 'contexts/meta', sha256(context), 'meta.json'))).data?.Endpoints
    .docker.Host;
}

/** An address that the user has set is the only one tried. */
function addressesOf(name: DaemonName): string[] {
  const { DOCKER_HOST, CONTAINER_HOST, XDG_RUNTIME_DIR = `/run/user/${process.getuid?.()}` } = process.env;
  if (name === 'docker') {
    const chosen = DOCKER_HOST || dockerContextHost();
    return chosen ? [chosen] : ['unix:///var/run/docker.sock', `unix://${XDG_RUNTIME_DIR}/docker.sock`];
  }
  const chosen = CONTAINER_HOST || DOCKER_HOST;
  return chosen ? [chosen] : [`unix://${XDG_RUNTIME_DIR}/podman/podman.sock`, 'unix:///run/podman/podman.sock'];
}

/** Rootless Podman claims every limit in Docker's API. Its own API says which controllers its user really has. */
async function withDelegatedLimits(api: Docker, info: DaemonInfo): Promise<DaemonInfo> {
  const answer = new Promise<unknown>((resolve) => {
    const request = { path: '/v4.0.0/libpod/info', method: 'GET', statusCodes: { 200: true } };
    api.modem.dial(request, (_error, body) => resolve(body));
  });
  const schema = z.object({ host: z.object({ cgroupControllers: z.array(z.string()).nullable() }) });
  const host = schema.safeParse(await withDeadline(answer, 30_000, 'Answering')).data?.host;
  if (host === undefined) return info;
  const has = (controller: string): boolean => host.cgroupControllers?.includes(controller) ?? false;
  return { ...info, MemoryLimit: has('memory'), CpuCfsQuota: has('cpu'), PidsLimit: has('pids') };
}

async function connectTo(name: DaemonName, address: string): Promise<Daemon> {
  const notHere =
    'Sandboxes need folders and sockets of this machine: run trialbox where the daemon runs, over a unix:// socket.';
  if (!address.startsWith('unix://')) throw new Error(`${address} is a remote daemon. ${notHere}`);
  // Without `host`, dockerode would mix in what DOCKER_HOST says.
  const api = new Docker({ socketPath: address.slice('unix://'.length), host: undefined, protocol: 'http' });
  const [rawVersion, rawInfo] = await withDeadline(
    Promise.all([api.version(), api.info() as Promise<unknown>]),
    30_000,
    'Answering',
  ).catch((error: unknown) => {
    if (codeOf(error) === 'EACCES') throw new Error(`this user may not open ${address}. Join the group that owns it.`);
    throw new Error(`nothing answers at ${address} (${codeOf(error) ?? messageOf(error)}). ${START_IT[name]}`);
  });
  const [version, info] = [versionSchema.parse(rawVersion), infoSchema.parse(rawInfo)];
  const actual = version.Components.some(({ Name }) => /podman/i.test(Name)) ? 'podman' : 'docker';
  if (actual !== name) throw new Error(`the daemon at ${address} is ${actual}. ${START_IT[name]}`);
  if (info.OperatingSystem === 'Docker Desktop') throw new Error(`Docker Desktop runs in a VM. ${notHere}`);
  return { name, api, version: version.Version, info: info.Rootless ? await withDelegatedLimits(api, info) : info };
}

export async function connectDaemon(name: DaemonName): Promise<Daemon> {
  const errors: unknown[] = [];
  for (const address of addressesOf(name)) {
    try {
      return await connectTo(name, address);
    } catch (error) {
      errors.push(error);
    }
  }
  throw errors[0];
}

export function statusOf(error: unknown): number | undefined {
  return z.object({ statusCode: z.number() }).safeParse(error).data?.statusCode;
}
