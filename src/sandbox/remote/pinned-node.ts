// The Node of a sandbox on another machine. The host's own may be for another system or processor.
// conda-forge has it for Linux with all of its libraries, down to the C library, so it needs nothing of an image.
import { readdir, symlink } from 'node:fs/promises';
import path from 'node:path';
import { execa } from 'execa';
import { HostError } from '../../common/errors.js';
import { findProgram } from '../../common/find-program.js';
import { withTempDir } from '../../common/temp-dir.js';
import { clip, sha256 } from '../../common/text.js';
import { GUEST } from '../../guest/protocol.js';
import type { Arch } from '../engine.js';
import { SYSTEM_LIBRARY, copyWithMode } from '../runtime-files.js';

export const PINNED_NODE = '22.22.3';
/** conda-forge's later builds of the C library do not run on the processors that some virtual machines show. */
const GLIBC = '2.28';
const LIBRARIES = ['icu=78.3', 'libuv=1.52.1', 'openssl=3.6.5', 'libzlib=1.3.2', 'libgcc=16.2.0', 'libstdcxx=16.2.0'];
const OWN_LIBRARY = /^lib(node|icu(uc|i18n|data)|uv|ssl|crypto|z|gcc_s|stdc\+\+|atomic)\.so\.\d+$/;

const PLATFORMS: Record<Arch, { name: string; triple: string; loader: string }> = {
  x64: { name: 'linux-64', triple: 'x86_64-conda-linux-gnu', loader: 'lib64/ld-linux-x86-64.so.2' },
  arm64: { name: 'linux-aarch64', triple: 'aarch64-conda-linux-gnu', loader: 'lib/ld-linux-aarch64.so.1' },
};

export const pinnedNodeId = (arch: Arch): string =>
  `node-v${PINNED_NODE}-linux-${arch}-${sha256([GLIBC, ...LIBRARIES].join()).slice(0, 12)}`;

async function download(arch: Arch, scratch: string, prefix: string): Promise<void> {
  const problem = `A daemon elsewhere needs Node ${PINNED_NODE} for Linux on ${arch}, which comes from conda-forge`;
  const micromamba = findProgram('micromamba', process.env);
  if (micromamba === undefined)
    throw new HostError(`${problem} through micromamba.`, 'Install micromamba, as with "brew install micromamba".');
  const { name } = PLATFORMS[arch];
  const args = [
    ...['create', '--quiet', '--yes', '--no-deps', '--override-channels', '--channel', 'conda-forge'],
    ...['--root-prefix', path.join(scratch, 'root'), '--prefix', prefix, '--relocate-prefix', GUEST.runtime],
    ...['--platform', name, `nodejs=${PINNED_NODE}`, `sysroot_${name}=${GLIBC}`, ...LIBRARIES],
  ];
  // They bring their own C library, so the host's does not matter.
  const env = { CONDA_OVERRIDE_GLIBC: GLIBC };
  const { failed, all } = await execa(micromamba, args, { env, stdin: 'ignore', all: true, reject: false });
  if (failed)
    throw new HostError(`${problem}: ${clip(all.trim(), 600)}`, 'Try again while conda-forge can be reached.');
}

/** Lays it out in `dir` as a copy of the host's Node is laid out. */
export function installPinnedNode(arch: Arch, dir: string): Promise<void> {
  return withTempDir(async (scratch) => {
    const prefix = path.join(scratch, 'prefix');
    await download(arch, scratch, prefix);
    const sysroot = path.join(prefix, PLATFORMS[arch].triple, 'sysroot');
    const loader = path.join(sysroot, PLATFORMS[arch].loader);
    await copyWithMode(path.join(prefix, 'bin/node'), path.join(dir, 'bin/node'), 0o755);
    await copyWithMode(loader, path.join(dir, 'system/loader'), 0o755);
    // Its owner must read it to send it. In the volume that is root, and the sandbox's user can only run it.
    await copyWithMode(loader, path.join(dir, 'system/sealed-loader'), 0o511);
    await symlink('../bin/node', path.join(dir, 'system/js'));
    for (const [from, to, wanted] of [
      [path.join(prefix, 'lib'), 'lib', OWN_LIBRARY],
      [path.join(sysroot, 'lib64'), 'system', SYSTEM_LIBRARY],
    ] as const) {
      for (const name of (await readdir(from)).filter((one) => wanted.test(one)))
        await copyWithMode(path.join(from, name), path.join(dir, to, name), 0o755);
    }
  });
}
