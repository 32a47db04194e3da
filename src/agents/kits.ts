import { readFile, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { execa } from 'execa';
import { cachedFolder } from '../common/cache.js';
import { HostError } from '../common/errors.js';
import { sha256 } from '../common/text.js';
import type { Status } from '../sandbox/engine.js';
import type { Agent, KitSpec } from './agent.js';
import { type OwnKitOptions, snapshotKit } from './own-kit.js';

export interface Kit {
  dir: string;
  /** Covers the exact version and integrity hash of every package. For a folder of the user's own, its files. */
  digest: string;
}

async function install(spec: KitSpec, version: string, dir: string): Promise<void> {
  await writeFile(
    path.join(dir, 'package.json'),
    JSON.stringify({ name: 'kit', dependencies: { [spec.package]: version } }),
  );
  const flags = [
    '--ignore-scripts',
    '--no-audit',
    '--no-fund',
    '--include=optional',
    '--omit-lockfile-registry-resolved',
  ];
  const npm = await execa('npm', ['install', '--prefix', dir, '--package-lock', '--loglevel=error', ...flags], {
    cwd: dir,
    stdin: 'ignore',
    reject: false,
  });
  if (npm.failed) {
    const cause = (npm.stderr || npm.shortMessage)?.split('\n').slice(0, 3).join('\n');
    throw new HostError(
      `${spec.package}@${version} cannot be installed.\n${cause}`,
      'Check the version, and run "trialbox agent install" while the npm registry can be reached.',
    );
  }
  await spec.finish?.(dir);
  await execa('chmod', ['-R', 'a+rX,go-w', dir]);
}

/** The folder to mount for this agent, installed if need be. Null if it needs none. */
export async function prepareKit(
  { name, kindName, kind, config, version, kitDigest }: Agent,
  onStatus: Status,
  own: Omit<OwnKitOptions, 'digest'> = { hide: [], mountsAsUid: undefined },
): Promise<Kit | null> {
  if (config.kit !== undefined) return snapshotKit(name, config.kit, { ...own, digest: kitDigest });
  const spec = kind.kit;
  if (spec === undefined || version === null) return null;
  const dir = await cachedFolder('kits', `${kindName}-${version}-${process.arch}`, (draft) => {
    onStatus(`Installing ${spec.package}@${version} (once)`);
    return install(spec, version, draft);
  });
  return { dir, digest: sha256(await readFile(path.join(dir, 'package-lock.json'))) };
}
