import { homedir } from 'node:os';
import { ANY, type Toolchain, answerOf, entriesIn } from '../toolchain.js';

/** rustup itself stays out: its programs only pass a call on, and lie beside Cargo's credentials. */
export const toolchain: Toolchain = {
  name: 'rust',
  usedBy: /(?<![\w./-])(?:cargo|rustc) [\w-]/,
  candidates: async () => [
    await answerOf('rustc', '--print', 'sysroot'),
    ...entriesIn(`${process.env.RUSTUP_HOME || `${homedir()}/.rustup`}/toolchains`).reverse(),
  ],
  versionIn: async (folder) => /^rustc ([\d.]+)/.exec((await answerOf(`${folder}/bin/rustc`, '-V')) ?? '')?.[1],
  parts: ['bin', 'lib'],
  // Without rustup, it may share its folder with all else, as in ~/.local.
  without: ['bin/!(cargo*|rust*|clippy*)', 'lib/!(rustlib|librustc*|libstd-*|libLLVM*)'],
  image: { name: 'rust', anyTag: '1', folder: '/usr/local/rustup/toolchains/*' },
};

/** From a rust-toolchain file. Cargo.toml's `rust-version` is only the oldest, which today's crates may not accept. */
export const versionAskedBy = (file: string): string =>
  /^\s*(?:channel\s*=\s*["'])?(1\.\d+(?:\.\d+)?)/m.exec(file)?.[1] ?? ANY;
