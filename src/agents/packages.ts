// Packages from npm or PyPI, installed once into the cache. None of their code runs on the host.
import { existsSync } from 'node:fs';
import { readFile, rename, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { execa } from 'execa';
import { cachedFolder } from '../common/cache.js';
import { HostError } from '../common/errors.js';
import { sha256 } from '../common/text.js';
import type { ShowStatus } from '../sandbox/engine.js';
import type { KitSpec } from './agent.js';
import { PYTHON_LOCK, installFromPypi, pythonIdOf } from './python-kit.js';

export interface Kit {
  dir: string;
  /** Covers the exact version and integrity hash of every package. For a folder of the user's own, its files. */
  digest: string;
  isPython?: boolean;
}

type Package = Omit<KitSpec, 'shellCall'>;

async function installFromNpm(spec: Package, dir: string, arch: string): Promise<void> {
  const isForHere = process.platform === 'linux' && arch === process.arch;
  await writeFile(
    path.join(dir, 'package.json'),
    JSON.stringify({ name: 'kit', dependencies: { [spec.package]: spec.version } }),
  );
  const flags = [
    '--ignore-scripts',
    '--no-audit',
    '--no-fund',
    '--include=optional',
    '--omit-lockfile-registry-resolved',
    ...(isForHere ? [] : ['--os=linux', `--cpu=${arch}`, '--libc=glibc']),
  ];
  const npm = await execa('npm', ['install', '--prefix', dir, '--package-lock', '--loglevel=error', ...flags], {
    cwd: dir,
    stdin: 'ignore',
    reject: false,
  });
  if (npm.failed) {
    const cause = (npm.stderr || npm.shortMessage)?.split('\n').slice(0, 3).join('\n');
    throw new HostError(
      `${spec.package}@${spec.version} cannot be installed.\n${cause}`,
      'Check the version, and run "trialbox agent install" while the npm registry can be reached.',
    );
  }
}

/** Moves the first of `builds` that exists to `target`, as the install script of the package `name` would. */
export async function moveProgram(
  name: string,
  arch: string,
  builds: readonly string[],
  target: string,
): Promise<void> {
  const program = builds.find((file) => existsSync(file));
  if (program === undefined)
    throw new HostError(`This release of ${name} has no program for Linux on ${arch}.`, 'Choose another.');
  await rename(program, target);
}

/** `label` names its folder in the cache. It is for Linux on `arch`, which is the sandboxes' processor. */
export async function installPackage(
  label: string,
  spec: Package,
  onStatus: ShowStatus,
  arch: string = process.arch,
): Promise<Kit> {
  const isPython = spec.registry === 'pypi';
  const name = [label, spec.version, arch, ...(isPython ? [pythonIdOf(spec, arch)] : [])].join('-');
  const dir = await cachedFolder('kits', name, async (draft) => {
    onStatus(`Installing ${spec.package}@${spec.version} (once)`);
    await (isPython ? installFromPypi : installFromNpm)(spec, draft, arch);
    await spec.finish?.(draft, arch);
    await execa('chmod', ['-R', 'a+rX,go-w', draft]);
  });
  const lock = await readFile(path.join(dir, isPython ? PYTHON_LOCK : 'package-lock.json'));
  return { dir, digest: sha256(lock), isPython };
}

/** Takes NAME@VERSION, as a config spells it. */
export function installPinned(pinned: string, onStatus: ShowStatus, arch?: string): Promise<Kit> {
  const at = pinned.lastIndexOf('@');
  const name = pinned.slice(0, at);
  return installPackage(
    `npm+${name.replace('/', '+')}`,
    { package: name, version: pinned.slice(at + 1) },
    onStatus,
    arch,
  );
}

/** Starts `command` with the programs of the packages mounted at `folder` first on PATH. */
export const withProgramsOf = (folder: string, command: readonly string[]): string[] => [
  ...['/bin/sh', '-c', 'PATH="$0/node_modules/.bin:$PATH"; exec "$@"', folder],
  ...command,
];
