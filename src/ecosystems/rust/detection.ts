import { type Detector, inFolder, needsImage, suiteOf } from '../detection.js';
import { CARGO_HOSTS } from './hosts.js';
import { RUNNERS } from './runners.js';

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
    return {
      suites: [suiteOf('cargo', RUNNERS.cargo, dir, files, true)],
      ...(needsCrates && { setup }),
      warnings: needsImage('cargo'),
    };
  },
};
