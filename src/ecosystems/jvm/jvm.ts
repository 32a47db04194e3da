import type { Ecosystem, SuiteOutput } from '../ecosystem.js';
import { canaries } from './canaries.js';
import { detector } from './detection.js';
import { exercises } from './exercises.js';
import { grammar } from './grammar.js';
import { runnerFiles } from './runner-files.js';
import { toolchains } from './toolchains.js';
import { tools } from './tools.js';

/** As javac prints it, with the line and a caret, or as Maven does. */
const loadErrorIn = ({ log }: SuiteOutput): string | undefined =>
  /^(?:\S+\.java:\d+: error: |\[ERROR\] \S+\.java:\[\d).*(?:\n .*){0,6}/m.exec(log)?.[0];

export const jvm: Ecosystem = {
  extensions: ['java', 'kt', 'scala'],
  tools,
  rebuild: {
    folders: ['target/classes', 'target/test-classes', 'target/maven-status'],
    before: [
      // Despite its name, Maven's incremental build compiles a whole module after any change.
      'export MAVEN_OPTS="$MAVEN_OPTS -Dmaven.compiler.useIncrementalCompilation=false"',
      // A few test classes end before the optimizing compiler pays off.
      'export JAVA_TOOL_OPTIONS="$JAVA_TOOL_OPTIONS -XX:TieredStopAtLevel=1"',
    ].join('\n'),
  },
  dependencyFiles: ['**/{pom.xml,build.gradle,build.gradle.kts,libs.versions.toml,gradle.lockfile}'],
  detector,
  exercises,
  toolchains,
  canaries,
  grammar,
  loadErrorIn,
  runnerFiles,
  testSyntax: {
    named: /(?:@Test )?(?:public )?void (\w+)/,
    declaration: /@(?:Parameterized|Repeated)?Test\b/,
    assertion: /\bassert[A-Z]\w*\s*\(/,
    skipDecorator: /@(?:Disabled|Ignore\b)/,
    definition: /(?:public )?(?:class|void)\b/,
  },
};
