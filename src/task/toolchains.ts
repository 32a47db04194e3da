// Adds a task's toolchains to the default image: the host's own on bubblewrap, and elsewhere those of official images.
import { existsSync, realpathSync } from 'node:fs';
import { cp } from 'node:fs/promises';
import path from 'node:path';
import { buffer } from 'node:stream/consumers';
import { execa } from 'execa';
import { pack } from 'tar-stream';
import { cachedFolder } from '../common/cache.js';
import { HostError, InputError, messageOf } from '../common/errors.js';
import { sha256 } from '../common/text.js';
import type { SandboxConfig } from '../config/schema.js';
import { TOOLCHAINS } from '../ecosystems/ecosystems.js';
import { ANY, type Toolchain } from '../ecosystems/toolchain.js';
import { GUEST } from '../guest/protocol.js';
import { BuildError, type Engine, type Image, type ShowStatus } from '../sandbox/engine.js';
import type { ImageSource } from './dockerfile.js';
import { matcherFor } from './paths.js';
import type { TaskSpec } from './schema.js';

/** It has git, curl and the C compiler that linking needs. */
const BASE_IMAGE = 'buildpack-deps:bookworm';

type Limits = Pick<SandboxConfig, 'memory' | 'cpus'>;

interface Need {
  tool: Toolchain;
  version: string;
}

interface Install extends Need {
  folder: string;
}

/** The toolchains that the task names or that its commands use, and any that these run on. */
export function toolchainsOf({ toolchains = {}, setup, build, tests }: TaskSpec): Need[] {
  const commands = [...(setup?.commands ?? []), build, tests.public, tests.hidden, tests.lint].join('\n');
  const used = TOOLCHAINS.filter(({ name, usedBy }) => name in toolchains || usedBy.test(commands));
  return TOOLCHAINS.filter((tool) => used.some((one) => one === tool || one.runsOn === tool.name)).map((tool) => ({
    tool,
    version: toolchains[tool.name] ?? ANY,
  }));
}

const placeOf = ({ tool }: Need): string => `${GUEST.toolchains}/${tool.name}`;
const spell = ({ tool, version }: Need): string => (version === ANY ? tool.name : `${tool.name} ${version}`);

function variablesFor(needs: readonly Need[], searchPath: string | undefined): Record<string, string> {
  const homes = needs.flatMap((need) => (need.tool.homeVariable ? [[need.tool.homeVariable, placeOf(need)]] : []));
  const PATH = [...needs.map((need) => `${placeOf(need)}/bin`), searchPath].join(':');
  return { ...(Object.fromEntries(homes) as Record<string, string>), PATH };
}

/** The version that is asked for, or else the first that is later, or else the first. */
async function findOnHost({ tool, version: asked }: Need): Promise<Install | undefined> {
  const folders = (await tool.candidates()).flatMap((one) => (one && existsSync(one) ? realpathSync(one) : []));
  const found: Install[] = [];
  for (const folder of new Set(folders)) {
    const version = await tool.versionIn(folder);
    if (version === undefined) continue;
    if (asked === ANY || `${version}.`.startsWith(`${asked}.`)) return { tool, version, folder };
    found.push({ tool, version, folder });
  }
  return found.find(({ version }) => version.localeCompare(asked, 'en', { numeric: true }) > 0) ?? found[0];
}

/** A copy, since a sandbox's user may not enter the home folder. Links are followed: Debian's lead into /etc. */
async function copyOf(install: Install, onStatus: ShowStatus): Promise<string> {
  const { tool, folder } = install;
  const parts = tool.parts.filter((part) => existsSync(path.join(folder, part)));
  const { stdout } = await execa('find', ['-L', ...parts, '-printf', '%p %s %T@\n'], { cwd: folder, reject: false });
  const isLeftOut = matcherFor(tool.without ?? []);
  const filter = (file: string): boolean => existsSync(file) && !isLeftOut(path.relative(folder, file));
  return cachedFolder(
    'toolchains',
    `${tool.name}-${sha256(`${stdout}${tool.without?.join()}`).slice(0, 12)}`,
    async (draft) => {
      onStatus(`Copying ${spell(install)} from ${folder} (once)`);
      for (const part of parts)
        await cp(path.join(folder, part), path.join(draft, part), { recursive: true, dereference: true, filter });
      await execa('chmod', ['-R', 'a+rX', draft]);
    },
  );
}

async function withHostToolchains(
  host: Image,
  source: ImageSource,
  limits: Limits,
  onStatus: ShowStatus,
): Promise<Image> {
  const installs: Install[] = [];
  const mounts = [];
  for (const need of toolchainsOf(source.spec)) {
    const install = await findOnHost(need);
    // One that only a command speaks of may be what the task's setup installs.
    if (install === undefined && source.spec.toolchains?.[need.tool.name] === undefined) continue;
    if (install === undefined) {
      const cure = 'Install it and put it on PATH, or use "--sandbox docker" or "--sandbox podman".';
      throw new InputError(`The task ${source.id} needs ${spell(need)}, which is not on this host.`, cure);
    }
    installs.push(install);
    // The sandbox already sees the host's /usr.
    if (install.folder !== '/usr') mounts.push({ source: await copyOf(install, onStatus), target: placeOf(install) });
  }
  if (installs.length === 0) return host;
  const sized = installs.flatMap(({ tool }) => Object.entries(tool.variablesWithin?.(limits) ?? {}));
  const facts = [host.id, installs.map(spell), mounts.map((mount) => path.basename(mount.source))];
  return {
    name: `${host.name} with ${installs.map(spell).join(', ')}`,
    id: `host:${sha256(JSON.stringify(facts)).slice(0, 12)}`,
    env: { ...host.env, ...variablesFor(installs, host.env.PATH), ...Object.fromEntries(sized) },
    mounts,
  };
}

/** It has no step that runs, and so needs no network of its own. */
export function dockerfileFor(needs: readonly Need[]): string {
  const copies = needs.map((need) => {
    const { name, anyTag, folder } = need.tool.image;
    const tag = need.version === ANY ? anyTag : need.version;
    return `COPY --from=docker.io/library/${name}:${tag} ${folder} ${placeOf(need)}/`;
  });
  const variables = Object.entries(variablesFor(needs, '$PATH')).map(([name, value]) => `ENV ${name}=${value}`);
  return [`FROM docker.io/library/${BASE_IMAGE}`, ...copies, ...variables, ''].join('\n');
}

/** The image of a task that names none. */
export async function imageWithToolchains(
  source: ImageSource,
  engine: Engine,
  limits: Limits,
  onStatus: ShowStatus,
  signal: AbortSignal,
): Promise<Image> {
  const needs = toolchainsOf(source.spec);
  if (needs.length === 0) return engine.image(undefined, onStatus);
  if (engine.buildTaskImage === null)
    return withHostToolchains(await engine.image(undefined), source, limits, onStatus);
  const [text, tar, names] = [dockerfileFor(needs), pack(), needs.map(spell).join(', ')];
  tar.entry({ name: 'Dockerfile' }, text);
  tar.finalize();
  const onBuild = (): void => onStatus(`Building an image with ${names} (once)`);
  const context = { archive: await buffer(tar), digest: sha256(text), dockerfile: 'Dockerfile' };
  return engine.buildTaskImage({ ...context, network: 'none', onBuild, signal }).catch((error: unknown) => {
    signal.throwIfAborted();
    if (!(error instanceof BuildError)) throw error;
    throw new HostError(
      `${engine.name} cannot build an image with ${names} for the task ${source.id}: ${messageOf(error)}`,
      'Check "toolchains" in its task.yaml, set "image" there, or use "--sandbox bubblewrap" for the tools of this host.',
    );
  });
}
