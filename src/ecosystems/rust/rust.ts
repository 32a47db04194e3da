import { GUEST } from '../../guest/protocol.js';
import type { Ecosystem, SuiteOutput } from '../ecosystem.js';
import { testsFor } from '../runner.js';
import { buildCache } from './build-cache.js';
import { canaries } from './canaries.js';
import { detector } from './detection.js';
import { exercises } from './exercises.js';
import { grammar } from './grammar.js';
import { testsIn, withTests } from './items.js';
import { runnerFiles } from './runner-files.js';
import { toolchain } from './toolchain.js';
import { RUNNERS } from './runners.js';

const loadErrorIn = ({ log, report }: SuiteOutput): string | undefined =>
  /^error(?:\[E\d+\])?: .*\n +--> .*(?:\n.+){0,40}/m.exec(`${report}\n${log}`)?.[0];

export const rust: Ecosystem = {
  extensions: ['rs'],
  tools: {
    inSetup: { CARGO_INSTALL_ROOT: GUEST.deps },
    homes: [{ name: 'CARGO_HOME', folder: 'cargo', offline: { CARGO_NET_OFFLINE: 'true' } }],
    caVariables: ['CARGO_HTTP_CAINFO'],
    kept: ['**/Cargo.lock'],
  },
  sweBench: {
    testsOf: ({ script, hidden }) => (/\bcargo test\b/.test(script) ? testsFor(RUNNERS.cargo, hidden) : undefined),
  },
  dependencyFiles: ['**/Cargo.{toml,lock}'],
  detector,
  toolchains: [toolchain],
  exercises,
  buildCache,
  rebuild: { folders: ['target/debug'], before: 'rm -rf "${CARGO_TARGET_DIR:-target}/tmp"' },
  grammar,
  canaries,
  loadErrorIn,
  runnerFiles,
  testSyntax: {
    named: /(?:async )?fn (\w+)/,
    declaration: /#\[(?:\w+::)?test[\](]/,
    assertion: /\bassert(?:_\w*)?!\s*\(/,
    skipDecorator: /#\[ignore/,
    definition: /fn\b/,
  },
  inlineTests: {
    extension: '.rs',
    sign: String.raw`#\s*\[.*test`,
    areRunBy: (format, commands) => format === 'cargo' || /\bcargo\b/.test(commands),
    isAllTests: (file) => /(^|\/)tests?(\.rs$|\/)/.test(file),
    testsIn,
    withTests,
  },
};
