import { existsSync } from 'node:fs';
import { readFile, readdir, stat, symlink } from 'node:fs/promises';
import path from 'node:path';
import { execa } from 'execa';
import { cachedFolder } from '../common/cache.js';
import { HostError } from '../common/errors.js';
import { shipped } from '../common/package.js';
import { sha256 } from '../common/text.js';
import { GUEST, NEEDS_YAMA } from '../guest/protocol.js';
import type { Arch, Engine, Mount, ShowStatus } from './engine.js';
import { PINNED_NODE, installPinnedNode, pinnedNodeId } from './remote/pinned-node.js';
import { SYSTEM_LIBRARY, copyWithMode, writeReadable } from './runtime-files.js';

/** Node and trialbox's own programs, as every sandbox gets them. */
export interface Runtime {
  mounts: Mount[];
  /** Changes whenever the code that runs in a sandbox does. */
  id: string;
}

const throughLoader = (loader: string): string[] => [
  `${GUEST.runtime}/system/${loader}`,
  ...['--library-path', `${GUEST.runtime}/system:${GUEST.runtime}/lib`],
  `${GUEST.runtime}/system/js`,
];

/** Starts Node on the libraries that came with it, so that it runs in any image. */
export const PORTABLE_NODE: readonly string[] = throughLoader('loader');

/**
 * The sealed copy of the loader cannot be read. The kernel then bars other processes of the same user from the
 * supervisor's memory and descriptors. Where such a file cannot be run, the supervisor insists on Yama for the same.
 */
export function supervisorArgv(canSeal: boolean, nodeFlags: readonly string[] = []): string[] {
  // Each idle thread takes time to start, and counts against the sandbox's limit on processes.
  const program = ['--v8-pool-size=1', ...nodeFlags, `${GUEST.code}/supervisor.cjs`];
  return canSeal ? [...throughLoader('sealed-loader'), ...program] : [...PORTABLE_NODE, ...program, NEEDS_YAMA];
}

/** Debian's and Ubuntu's builds of Node load parts of themselves from here. */
const DISTRO_BUILTINS = '/usr/share/nodejs';

async function copyNode(dir: string): Promise<void> {
  const { stdout } = await execa('ldd', [process.execPath], { reject: false, env: { LC_ALL: 'C' } });
  const loader = /^\s*(\/\S*\/ld[^/\s]*) /m.exec(stdout ?? '')?.[1];
  if (loader === undefined) {
    throw new HostError(
      `The libraries of ${process.execPath} cannot be listed with ldd, so it cannot be taken into a sandbox.`,
      'Run trialbox on Linux, with a Node.js build from nodejs.org.',
    );
  }
  await copyWithMode(process.execPath, path.join(dir, 'bin/node'), 0o755);
  await copyWithMode(loader, path.join(dir, 'system/loader'), 0o755);
  await copyWithMode(loader, path.join(dir, 'system/sealed-loader'), 0o111);
  // Under another name, so that an agent's `pkill -f node` spares the supervisor.
  await symlink('../bin/node', path.join(dir, 'system/js'));
  for (const [, name = '', file = ''] of stdout.matchAll(/^\s*([^/\s]+) => (\/.+) \(0x/gm)) {
    await copyWithMode(file, path.join(dir, SYSTEM_LIBRARY.test(name) ? 'system' : 'lib', name), 0o755);
  }
}

async function hostNode(): Promise<Runtime> {
  const { size, mtimeMs } = await stat(process.execPath);
  const id = `node-${process.version}-${sha256(`${process.execPath}:${size}:${mtimeMs}`).slice(0, 12)}`;
  const mounts: Mount[] = [{ source: await cachedFolder('runtime', id, copyNode), target: GUEST.runtime }];
  const isDistroBuild =
    process.execPath.startsWith('/usr/') && Boolean(Reflect.get(process.config.variables, 'node_shared'));
  if (isDistroBuild && existsSync(DISTRO_BUILTINS)) mounts.push({ source: DISTRO_BUILTINS, target: DISTRO_BUILTINS });
  return { mounts, id };
}

async function pinnedNode(arch: Arch, onStatus?: ShowStatus): Promise<Runtime> {
  const id = pinnedNodeId(arch);
  const source = await cachedFolder('runtime', id, (draft) => {
    onStatus?.(`Getting Node ${PINNED_NODE} for Linux on ${arch} (once)`);
    return installPinnedNode(arch, draft);
  });
  return { mounts: [{ source, target: GUEST.runtime }], id };
}

/** A remote engine gets the pinned Node. Any other, or none, gets a copy of the host's. */
export async function prepareRuntime(engine?: Engine, onStatus?: ShowStatus): Promise<Runtime> {
  const built = shipped('dist/guest-programs');
  if (!existsSync(built)) throw new HostError('trialbox is not built.', 'Run "npm run build".');
  const programs = await Promise.all(
    (await readdir(built)).sort().map(async (name) => ({ name, code: await readFile(path.join(built, name), 'utf8') })),
  );
  const codeId = `guest-${sha256(JSON.stringify(programs)).slice(0, 12)}`;
  const copyPrograms = async (dir: string): Promise<void> => {
    for (const { name, code } of programs) await writeReadable(path.join(dir, name), code);
  };

  const node = await (engine?.remote ? pinnedNode(engine.remote.arch, onStatus) : hostNode());
  const code = { source: await cachedFolder('runtime', codeId, copyPrograms), target: GUEST.code };
  return { mounts: [...node.mounts, code], id: `${node.id}/${codeId}` };
}
