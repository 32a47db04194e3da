import { type Detector, groupByFolder, inFolder, suiteOf } from '../detection.js';
import { missingManifest } from './module-file.js';
import { RUNNERS } from './runners.js';
import { versionAskedBy } from './toolchain.js';

const GO_HOSTS = ['proxy.golang.org:443', 'sum.golang.org:443', 'storage.googleapis.com:443'];

export const detector: Detector = {
  source: /\.go$/,
  isTestFile: (file) => file.endsWith('_test.go'),
  missingManifest,
  async detect(project, files, anchor) {
    const groups = await groupByFolder(files, anchor, (file) => project.foldersWith(['go.mod'], file)[0] ?? '.');
    const [dir = '.'] = groups[0] ?? [];
    const setup = {
      commands: [inFolder(dir, 'go mod download')],
      allow: GO_HOSTS,
      inputs: ['**/go.{mod,sum,work,work.sum}'],
    };
    const needsModules =
      /^require\b/m.test(await project.read(dir, 'go.mod')) && !project.has(dir, 'vendor/modules.txt');
    return {
      suites: groups.map(([folder, own]) =>
        suiteOf('go', RUNNERS.go, folder, own, project.hadFile(folder, /_test\.go$/)),
      ),
      ...(needsModules && { setup }),
      toolchains: { go: versionAskedBy(await project.read(dir, 'go.mod')) },
      warnings: [],
    };
  },
};
