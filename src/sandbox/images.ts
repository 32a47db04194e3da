import { createReadStream, existsSync, readFileSync } from 'node:fs';
import { machine } from 'node:os';
import path from 'node:path';
import { Readable } from 'node:stream';
import { stripVTControlCharacters } from 'node:util';
import { execa } from 'execa';
import tar from 'tar-fs';
import { z } from 'zod';
import { withDeadline } from '../common/clock.js';
import { HostError, codeOf, messageOf } from '../common/errors.js';
import { shipped } from '../common/package.js';
import { withTempDir } from '../common/temp-dir.js';
import { clip, sha256 } from '../common/text.js';
import { TOOLS } from '../ecosystems/ecosystems.js';
import { type Daemon, statusOf } from './daemon.js';
import { BuildError, type BuildOptions, type Image, type ShowStatus, type TaskImageRecipe } from './engine.js';
import { defaultsOf } from './image-defaults.js';

const ROOTFS_PACKAGES = [
  'ca-certificates,git,libatomic1,libstdc++6,procps',
  ...TOOLS.flatMap(({ builtIn }) => builtIn?.debianPackages ?? []),
].join();
const ROOTFS_IMAGE = { repo: 'localhost/trialbox-rootfs', tag: 'latest' };
const PULL_DEADLINE_MS = 1_800_000;
const BUILD_DEADLINE_MS = 3_600_000;
const OUTPUT_LINES = 15;

const readDockerfile = (): string => readFileSync(shipped('images/Dockerfile'), 'utf8');

/** Tagged by the Dockerfile's digest, so that a changed one is built anew. */
export function defaultImageName(): string {
  return `localhost/trialbox-default:${sha256(readDockerfile()).slice(0, 12)}`;
}

/** Waits for a pull, an import or a build. They report failure inside a successful response. */
async function finish(daemon: Daemon, started: Promise<NodeJS.ReadableStream>): Promise<void> {
  const stream = await started;
  const lines = await new Promise<unknown[]>((resolve, reject) => {
    daemon.api.modem.followProgress(stream, (error, output) => (error ? reject(error) : resolve(output)));
  });
  const failure = lines.map((line) => z.object({ error: z.string() }).safeParse(line).data).find(Boolean);
  if (!failure) return;
  const output = lines.map((line) => z.object({ stream: z.string() }).safeParse(line).data?.stream ?? '').join('');
  const said = stripVTControlCharacters(output)
    .split('\n')
    .filter((line) => /\S/.test(line) && !/^ ---> |^Removing intermediate/.test(line));
  throw new BuildError(
    failure.error.trim(),
    said.slice(-OUTPUT_LINES).map((line) => clip(line, 300)),
  );
}

function pull(daemon: Daemon, name: string): Promise<void> {
  // With no tag, the API would pull every tag.
  const tagged = /[:@][^/]+$/.test(name) ? name : `${name}:latest`;
  return withDeadline(finish(daemon, daemon.api.pull(tagged)), PULL_DEADLINE_MS, 'The pull');
}

async function makeRootfs(file: string): Promise<void> {
  // On Debian, the host's own release and mirrors: its Node is sure to run there.
  const release = existsSync('/etc/os-release') ? readFileSync('/etc/os-release', 'utf8') : '';
  const codename = /^ID=debian$/m.test(release) ? /^VERSION_CODENAME=(\w+)/m.exec(release)?.[1] : undefined;
  const sources = ['/etc/apt/sources.list.d/debian.sources', '/etc/apt/sources.list'].find((list) => existsSync(list));
  const args = ['--variant=essential', `--include=${ROOTFS_PACKAGES}`, codename ?? 'stable', file];
  await execa('mmdebstrap', codename && sources ? [...args, sources] : args, { stdin: 'ignore' }).catch(
    (error: unknown) => {
      const why = codeOf(error) === 'ENOENT' ? 'is not installed' : `failed: ${messageOf(error).slice(-400)}`;
      throw new Error(`mmdebstrap, which makes a root filesystem, ${why}`);
    },
  );
}

function importRootfs(daemon: Daemon, { rootfs, onStatus }: BuildOptions): Promise<string> {
  return withTempDir(async (dir) => {
    const file = typeof rootfs === 'string' ? rootfs : path.join(dir, 'rootfs.tar');
    if (typeof rootfs !== 'string') {
      if (daemon.dialer && daemon.info.Architecture !== machine())
        throw new Error(
          `mmdebstrap would make a root filesystem for this machine, and the daemon is on ${daemon.info.Architecture}`,
        );
      onStatus('Making a Debian root filesystem with mmdebstrap (once; about a minute)');
      await makeRootfs(file);
    }
    await finish(daemon, daemon.api.importImage(createReadStream(file), ROOTFS_IMAGE));
    return `${ROOTFS_IMAGE.repo}:${ROOTFS_IMAGE.tag}`;
  });
}

/** Podman gives build steps the same too-high default limits as containers. */
const buildLimits = ({ name }: Daemon): object =>
  name === 'podman' ? { ulimits: '["nofile=4096:4096","nproc=4096:4096"]' } : {};

/** Builds images/Dockerfile, on its base from the registry or else on a Debian root filesystem. */
export async function buildDefaultImage(daemon: Daemon, options: BuildOptions): Promise<void> {
  const build = async (base: string, networkmode?: string): Promise<void> => {
    options.onStatus(`Building ${defaultImageName()}`);
    const settings = {
      t: defaultImageName(),
      buildargs: { BASE: base },
      forcerm: true,
      ...(networkmode && { networkmode }),
    };
    await finish(
      daemon,
      daemon.api.buildImage(Readable.from(tar.pack(shipped('images'))), { ...settings, ...buildLimits(daemon) }),
    );
  };
  const failures: string[] = [];
  const succeeds = async (work: Promise<void>): Promise<boolean> => {
    try {
      await work;
      return true;
    } catch (error) {
      failures.push(clip(messageOf(error).trim(), 500));
      return false;
    }
  };

  if (options.rootfs === undefined) {
    const base = /^ARG BASE=(\S+)/m.exec(readDockerfile())?.[1] ?? '';
    options.onStatus(`Pulling ${base}`);
    if (await succeeds(pull(daemon, base).then(() => build(base)))) return;
  }
  if (await succeeds(importRootfs(daemon, options).then((base) => build(base, 'none')))) return;
  throw new HostError(
    `The default image cannot be built.\n${failures.map((failure) => `  ${failure}`).join('\n')}`,
    'With no registry, install mmdebstrap or run "trialbox image build --rootfs FILE.tar". "--sandbox bubblewrap" needs no image.',
  );
}

async function inspect(daemon: Daemon, name: string): Promise<Image | null> {
  try {
    const { Id, Config } = await daemon.api.getImage(name).inspect();
    const entries = (Config?.Env ?? []).map((entry) => [entry.split('=', 1)[0], entry.slice(entry.indexOf('=') + 1)]);
    return { name, id: Id, env: Object.fromEntries(entries) as Record<string, string>, defaults: defaultsOf(Config) };
  } catch (error) {
    if (statusOf(error) === 404) return null;
    throw error;
  }
}

/** Podman ignores Docker's names for a build's network. It wants a namespace, and 1 for "disabled". */
function buildNetwork({ name }: Daemon, network: TaskImageRecipe['network']): object {
  if (network === 'default') return {};
  if (name === 'docker') return { networkmode: network };
  const nsoptions = JSON.stringify([{ Name: 'network', Host: network === 'host' }]);
  return { nsoptions, ...(network === 'none' && { networkmode: '1' }) };
}

async function buildTaskImage(daemon: Daemon, name: string, recipe: TaskImageRecipe): Promise<Image> {
  const present = await inspect(daemon, name);
  if (present) return present;
  recipe.onBuild();
  const settings = {
    t: name,
    dockerfile: recipe.dockerfile,
    forcerm: true,
    abortSignal: recipe.signal,
    ...buildNetwork(daemon, recipe.network),
    ...buildLimits(daemon),
    // Podman would pass on its own proxy variables, passwords and all.
    ...(daemon.name === 'podman' && { httpproxy: recipe.network !== 'none', layers: true }),
  };
  const started = daemon.api.buildImage(Readable.from([recipe.archive]), settings).catch((error: unknown) => {
    // A Dockerfile that does not parse is refused at once.
    throw statusOf(error) === undefined ? error : new BuildError(messageOf(error).trim());
  });
  await withDeadline(finish(daemon, started), BUILD_DEADLINE_MS, 'The build');
  const built = await inspect(daemon, name);
  if (built === null) throw new BuildError('it left no image');
  return built;
}

/** Images are tagged by the digest of their context, so tasks with the same one share a build. */
export function taskImageBuilder(daemon: Daemon): (recipe: TaskImageRecipe) => Promise<Image> {
  const builds = new Map<string, Promise<Image>>();
  return (recipe) => {
    const name = `localhost/trialbox-task:${sha256(`${recipe.digest}/${recipe.dockerfile}`).slice(0, 32)}`;
    const build = builds.get(name) ?? buildTaskImage(daemon, name, recipe);
    builds.set(name, build);
    return build;
  };
}

export async function findImage(daemon: Daemon, wanted: string | undefined, onStatus?: ShowStatus): Promise<Image> {
  const name = wanted ?? defaultImageName();
  try {
    const present = await inspect(daemon, name);
    if (present) return present;
    if (onStatus === undefined) {
      throw new HostError(
        `${daemon.name} has no image "${name}" yet.`,
        `Run "trialbox image build --sandbox ${daemon.name}".`,
      );
    }
    if (wanted === undefined) await buildDefaultImage(daemon, { onStatus });
    else {
      onStatus(`Pulling ${name}`);
      await pull(daemon, name);
    }
    const fetched = await inspect(daemon, name);
    if (fetched) return fetched;
    throw new Error('it is still missing');
  } catch (error) {
    if (error instanceof HostError) throw error;
    throw new HostError(
      `${daemon.name} has no image "${name}", and cannot pull it: ${clip(messageOf(error).trim(), 300)}`,
      `Check the name, or build, load or pull it with ${daemon.name} first.`,
    );
  }
}
