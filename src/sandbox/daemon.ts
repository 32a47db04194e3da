import { existsSync } from 'node:fs';
import { homedir, release } from 'node:os';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import Docker from 'dockerode';
import { z } from 'zod';
import { withDeadline } from '../common/clock.js';
import { codeOf, messageOf } from '../common/errors.js';
import { LIMITS, readLimited } from '../common/limited-read.js';
import { parseJson, sha256 } from '../common/text.js';
import { Dialer, type DaemonRoute } from './remote/dialer.js';
import { sshRoute } from './remote/ssh.js';
import { tcpRoute, unixRoute } from './remote/sockets.js';

/** Every container has this label. Its value is the container's name. */
export const SANDBOX_LABEL = 'trialbox.sandbox';

export type DaemonName = 'docker' | 'podman';

export interface Daemon {
  name: DaemonName;
  api: Docker;
  version: string;
  info: DaemonInfo;
  /** Null if it shares this machine's files and sockets. */
  dialer: Dialer | null;
}

interface Address {
  url: string;
  /** The folder of its TLS files, or null for no TLS. */
  certificates: string | null;
}

const versionSchema = z.object({
  Version: z.string(),
  Components: z.array(z.object({ Name: z.string() })).default([]),
});
const infoSchema = z.object({
  NCPU: z.number(),
  MemTotal: z.number().default(0),
  OSType: z.string().default('linux'),
  Architecture: z.string().default(''),
  KernelVersion: z.string().optional(),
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

const dockerConfigDir = (): string => process.env.DOCKER_CONFIG ?? path.join(homedir(), '.docker');

/** The address that `docker context use` has chosen, if any. */
function dockerContextAddress(): Address | undefined {
  const dir = dockerConfigDir();
  const read = (file: string): unknown =>
    existsSync(file) ? parseJson(readLimited(file, LIMITS.userText).toString()) : undefined;
  const config = z.object({ currentContext: z.string() }).safeParse(read(path.join(dir, 'config.json')));
  const context = process.env.DOCKER_CONTEXT ?? config.data?.currentContext;
  if (context === undefined) return undefined;
  const metaSchema = z.object({ Endpoints: z.object({ docker: z.object({ Host: z.string() }) }) });
  const meta = metaSchema.safeParse(read(path.join(dir, 'contexts/meta', sha256(context), 'meta.json'))).data;
  const certificates = path.join(dir, 'contexts/tls', sha256(context), 'docker');
  return meta && { url: meta.Endpoints.docker.Host, certificates: existsSync(certificates) ? certificates : null };
}

/** An address that the user has set is the only one tried. */
function addressesOf(name: DaemonName): Address[] {
  const { DOCKER_HOST, CONTAINER_HOST, XDG_RUNTIME_DIR = `/run/user/${process.getuid?.()}` } = process.env;
  const { DOCKER_TLS_VERIFY, DOCKER_TLS, DOCKER_CERT_PATH } = process.env;
  const certificates = DOCKER_TLS_VERIFY || DOCKER_TLS ? DOCKER_CERT_PATH || dockerConfigDir() : null;
  const url = (name === 'podman' && CONTAINER_HOST) || DOCKER_HOST;
  const chosen = url ? { url, certificates } : name === 'docker' && dockerContextAddress();
  const usual =
    name === 'docker'
      ? ['/var/run/docker.sock', `${XDG_RUNTIME_DIR}/docker.sock`]
      : [`${XDG_RUNTIME_DIR}/podman/podman.sock`, '/run/podman/podman.sock'];
  return chosen ? [chosen] : usual.map((file) => ({ url: `unix://${file}`, certificates: null }));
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

/** dockerode would mix in what DOCKER_HOST says, and throws on what it does not understand there. */
function clientOf(options: Docker.DockerOptions & { agent?: Dialer }): Docker {
  const { DOCKER_HOST } = process.env;
  delete process.env.DOCKER_HOST;
  try {
    return new Docker(options);
  } finally {
    if (DOCKER_HOST !== undefined) process.env.DOCKER_HOST = DOCKER_HOST;
  }
}

async function routeTo({ url, certificates }: Address): Promise<DaemonRoute> {
  const parsed = URL.parse(url.includes('://') ? url : `tcp://${url}`);
  if (parsed?.protocol === 'ssh:') return sshRoute(parsed);
  if (parsed?.protocol === 'tcp:' && parsed.hostname) return tcpRoute(parsed, certificates);
  throw new Error('its address is not one of unix:///PATH, ssh://USER@HOST and tcp://HOST:PORT. Check DOCKER_HOST.');
}

/** A socket of this machine may lead into a virtual one, as Docker Desktop's, Colima's and OrbStack's do. */
function sharesFiles({ OperatingSystem, KernelVersion = release() }: DaemonInfo): boolean {
  const { TRIALBOX_TRANSPORT: asked } = process.env;
  if (asked && asked !== 'stream') throw new Error('TRIALBOX_TRANSPORT can only be "stream". Unset it.');
  return !asked && process.platform === 'linux' && OperatingSystem !== 'Docker Desktop' && KernelVersion === release();
}

async function connectTo(name: DaemonName, address: Address): Promise<Daemon> {
  const { url } = address;
  const socketPath = /^unix:\/\/(.*)/s.exec(url)?.[1];
  const onlyHere = 'only Docker is used on another machine or in a virtual one. Podman must share this one.';
  if (socketPath === undefined && name === 'podman') throw new Error(onlyHere);
  const dialer = new Dialer(socketPath === undefined ? await routeTo(address) : unixRoute(socketPath));
  // The dialer ignores this path.
  const dialed = clientOf({ socketPath: '/', agent: dialer });
  const api = socketPath === undefined ? dialed : clientOf({ socketPath });
  const ask = async (): Promise<unknown[]> => {
    // A login may wait for the user, and has a deadline of its own.
    await dialer.route.open?.();
    return withDeadline(Promise.all([api.version(), api.info() as Promise<unknown>]), 30_000, 'Answering');
  };
  const [rawVersion, rawInfo] = await ask().catch((error: unknown) => {
    dialer.destroy();
    if (socketPath === undefined) throw new Error(`${url} cannot be used: ${dialer.route.explain(error)}`);
    if (codeOf(error) === 'EACCES') throw new Error(`this user may not open ${url}. Join the group that owns it.`);
    throw new Error(`nothing answers at ${url} (${codeOf(error) ?? messageOf(error)}). ${START_IT[name]}`);
  });
  const [version, info] = [versionSchema.parse(rawVersion), infoSchema.parse(rawInfo)];
  const actual = version.Components.some(({ Name }) => /podman/i.test(Name)) ? 'podman' : 'docker';
  if (actual !== name) throw new Error(`the daemon at ${url} is ${actual}. ${START_IT[name]}`);
  const common = { name, version: version.Version };
  if (socketPath !== undefined && sharesFiles(info))
    return { ...common, api, dialer: null, info: info.Rootless ? await withDelegatedLimits(api, info) : info };
  if (name === 'podman') throw new Error(onlyHere);
  return { ...common, api: dialed, dialer, info };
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

export async function removeContainer(container: Docker.Container): Promise<void> {
  for (let attempt = 1; ; attempt++) {
    try {
      await container.remove({ force: true, v: true });
      return;
    } catch (error) {
      if (statusOf(error) === 404) return;
      // A container that is just exiting by itself can refuse once.
      if (attempt === 5 || statusOf(error) === undefined) throw error;
      await sleep(100 * attempt);
    }
  }
}
