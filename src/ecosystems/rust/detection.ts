import { type Detector, inFolder, suiteOf } from '../detection.js';
import { CARGO_HOSTS } from './hosts.js';
import { CARGO_WITH_LIBRARY, RUNNERS } from './runners.js';
import { versionAskedBy } from './toolchain.js';

export const detector: Detector = {
  source: /\.rs$/,
  isTestFile: (file) => file.endsWith('.rs'),
  async detect(project, files, anchor) {
    const dir = project.foldersWith(['Cargo.toml'], files[0] ?? anchor).at(-1);
    if (dir === undefined) return null;
    const setup = { commands: [inFolder(dir, 'cargo fetch')], allow: CARGO_HOSTS };
    const needsCrates = /^\[(.*dependencies\]\s+[^\s[]|.*dependencies\.|workspace\])/m.test(
      await project.read(dir, 'Cargo.toml'),
    );
    const pins = ['rust-toolchain', 'rust-toolchain.toml'];
    const [pinDir = '.'] = project.foldersWith(pins, `${dir}/Cargo.toml`);
    const pinned = (await Promise.all(pins.map((name) => project.read(pinDir, name)))).join('\n');
    const runner = project.hadFile(dir, /(^|\/)src\/lib\.rs$/) ? CARGO_WITH_LIBRARY : RUNNERS.cargo;
    return {
      suites: [suiteOf('cargo', runner, dir, files, true)],
      ...(needsCrates && { setup }),
      toolchains: { rust: versionAskedBy(pinned) },
      warnings: [],
    };
  },
};
