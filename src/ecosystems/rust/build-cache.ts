// Cargo builds the dependencies for empty targets, whose own results are then removed.
import path from 'node:path';
import type { BuildCache } from '../build-cache.js';

/** These decide how a dependency is compiled. */
const FLAGS =
  /(?<=\s)(?:--(?:release|workspace|all|all-features|no-default-features)|(?:-[pF]|--(?:package|features|profile|exclude|manifest-path))[= ][\w,./-]+)(?=\s|$)/g;

export const buildCache: BuildCache = {
  usedBy: /(?<![\w./-])cargo test\b[^;&|\n]*/,
  reads: /\.rs$|(^|\/)(Cargo\.(toml|lock)|\.cargo\/config(\.toml)?|rust-toolchain(\.toml)?)$/,
  plan({ files, dir, call, env }) {
    const settings = [...files].filter(([file]) => !file.endsWith('.rs'));
    const manifests = settings.flatMap(([file, text]) => (file.endsWith('Cargo.toml') ? text : [])).join('\n');
    if (!/^\[.*dependencies(\]\s+[^\s[]|\.)/m.test(manifests)) return null;
    const named = new Set(['lib', 'main', 'build', ...(manifests.match(/[\w-]+(?=(\.rs)?["'])/g) ?? [])]);
    const targets = [...files.keys()].filter((file) => file.endsWith('.rs') && named.has(path.basename(file, '.rs')));
    const own = [...manifests.matchAll(/^\[package\][^]*?^name\s*=\s*["']([\w-]+)/gm)].map(([, name]) => name);
    const flags = call.split(' -- ', 1).join().match(FLAGS)?.join(' ') ?? '';
    const cleaning = flags.match(/--release|--(?:profile|manifest-path)[= ]\S+/g)?.join(' ') ?? '';
    const target = env.CARGO_TARGET_DIR ?? 'target';
    return {
      files: Object.fromEntries([...settings, ...targets.map((file) => [file, 'fn main() {}\n'] as const)]),
      script: `CARGO_INCREMENTAL=0 cargo test --offline --no-run ${flags}
        for name in ${own.join(' ')}; do cargo clean --offline ${cleaning} -p $name; done`,
      folder: path.isAbsolute(target) ? target : path.join(dir, target),
    };
  },
};
