import type { Ecosystem, SuiteOutput } from '../ecosystem.js';
import { canaries } from './canaries.js';
import { detector } from './detection.js';
import { exercises } from './exercises.js';
import { testsIn, withTests } from './items.js';
import { runnerFiles } from './runner-files.js';

const loadErrorIn = ({ log, report }: SuiteOutput): string | undefined =>
  /^error(?:\[E\d+\])?: .*\n +--> .*(?:\n.+){0,40}/m.exec(`${report}\n${log}`)?.[0];

export const rust: Ecosystem = {
  dependencyFiles: ['**/Cargo.{toml,lock}'],
  detector,
  exercises,
  canaries,
  loadErrorIn,
  runnerFiles,
  testSyntax: {
    declaration: /#\[(?:\w+::)?test\]/,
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
