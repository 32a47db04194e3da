import path from 'node:path';
import { REPORT, type Runner, line } from '../runner.js';

/** Linters are no tests, and would refuse a file with a canary in it. */
const SKIPPED = ['checkstyle', 'spotless.check', 'rat', 'license', 'animal.sniffer']
  .map((plugin) => `-D${plugin}.skip`)
  .join(' ');
/** A failure in one module must not keep the next from being tested. */
export const MAVEN_TEST = `mvn -B ${SKIPPED} -Dmaven.test.failure.ignore test`;
/** Surefire 2 and 3 have their own names for this. */
export const MAY_MATCH_NONE = '-DfailIfNoTests=false -Dsurefire.failIfNoSpecifiedTests=false';

const classOf = (file: string): string => path.posix.parse(file).name;
export const modulesOf = (files: readonly string[]): string[] => [
  ...new Set(files.map((file) => /^(.+?)\/src\/test\//.exec(file)?.[1] ?? '.')),
];

/** Maven and Gradle write a report for each class. This joins them. */
const withOneReport = (command: string, folder: string): string =>
  [
    command,
    'status=$?',
    `{ echo '<testsuites>'; find . -path '*/${folder}/TEST-*.xml' -exec cat {} +; echo '</testsuites>'; } >${REPORT}`,
    'exit $status',
  ].join('; ');

export const RUNNERS: Record<'maven' | 'gradle', Runner> = {
  maven: {
    format: 'junit',
    command: (files = []) => {
      const classes = files.map(classOf).flatMap((name) => [name, `${name}$*`]);
      const modules = modulesOf(files);
      const choice = [...(modules.includes('.') ? [] : ['-am', '-pl', modules.join()]), `-Dtest=${classes.join()}`];
      const all = `${MAVEN_TEST} --offline`;
      return withOneReport(
        files.length > 0 ? line(`${all} ${MAY_MATCH_NONE}`, choice) : all,
        'target/surefire-reports',
      );
    },
  },
  gradle: {
    format: 'junit',
    command: (files = []) => {
      const [module = '.', another] = modulesOf(files);
      const choice = [
        ...(module === '.' || another !== undefined ? [] : ['-p', `./${module}`]),
        ...['test', ...files.flatMap((file) => ['--tests', classOf(file)])],
      ];
      return withOneReport(line('gradle --offline --no-daemon --continue', choice), 'build/test-results/*');
    },
  },
};
