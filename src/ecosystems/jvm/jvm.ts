import type { Ecosystem, SuiteOutput } from '../ecosystem.js';
import { exercises } from './exercises.js';

/** As javac prints it, with the line and a caret, or as Maven does. */
const loadErrorIn = ({ log }: SuiteOutput): string | undefined =>
  /^(?:\S+\.java:\d+: error: |\[ERROR\] \S+\.java:\[\d).*(?:\n .*){0,6}/m.exec(log)?.[0];

export const jvm: Ecosystem = {
  extensions: ['java', 'kt', 'scala'],
  exercises,
  loadErrorIn,
  testSyntax: {
    declaration: /@Test\b/,
    assertion: /\bassert[A-Z]\w*\s*\(/,
    skipDecorator: /@Disabled/,
    definition: /(?:class|void)\b/,
  },
};
