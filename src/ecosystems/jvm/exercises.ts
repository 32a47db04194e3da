import { edited } from '../../repo/task-file.js';
import { type ExerciseLanguage, textOf } from '../exercises.js';
import { MAVEN_HOSTS } from './hosts.js';

/** For a JVM that ends within seconds. */
const QUICK_START = ['-XX:TieredStopAtLevel=1', '-XX:+UseSerialGC'];
const JUNIT = 'org.junit.platform:junit-platform-console-standalone:1.10.0';
/** What Gradle would have fetched along with them. */
const BRINGS_ALONG = new Map([
  ['assertj-core', ['net.bytebuddy:byte-buddy:1.14.11']],
  ['rxjava', ['org.reactivestreams:reactive-streams:1.0.3']],
]);

function jarUrl(coordinates: string): string {
  const [group = '', name, version] = coordinates.split(':');
  return `https://repo.maven.apache.org/maven2/${group.replaceAll('.', '/')}/${name}/${version}/${name}-${version}.jar`;
}

export const exercises: ExerciseLanguage = {
  name: 'java',
  extension: '.java',
  testPaths: ['src/test/**'],
  sources: ['src/main/**'],
  libraries: 'There is no Gradle: the jars that build.gradle lists are in $TRIALBOX_DEPS, for javac. Add no others.',
  ignored: 'build/\n*.class\n',
  // Gradle would fetch itself, and must write to its cache. javac and JUnit's own launcher need neither.
  adapt: ({ repo, tests }) => {
    const listed = [
      ...(textOf(repo, 'build.gradle') ?? '').matchAll(/mplementation\s+["']([\w.-]+:([\w.-]+):[\w.-]+)["']/g),
    ];
    const jars = [JUNIT, ...listed.flatMap(([, jar = '', name = '']) => [jar, ...(BRINGS_ALONG.get(name) ?? [])])];
    const launch =
      'org.junit.platform.console.ConsoleLauncher execute --scan-classpath /tmp/classes --reports-dir /tmp/reports';
    return {
      repo: repo.filter((file) => !/^gradle(w|\/)/.test(file.path)),
      tests: tests.map((file) => edited(file, (text) => text.replace(/^[ \t]*@Disabled(?:\(.*\))?[ \t]*\r?\n/gm, ''))),
      settings: {
        setup: {
          commands: jars.map((jar) => `cd "$TRIALBOX_DEPS" && curl -fsSO ${jarUrl(jar)}`),
          allow: MAVEN_HOSTS,
          inputs: ['build.gradle'],
        },
        build: `find src -name '*.java' -exec javac -J${QUICK_START.join(' -J')} -encoding UTF-8 -proc:none -cp "$TRIALBOX_DEPS/*" -d /tmp/classes {} +`,
        tests: {
          format: 'junit',
          // The jars come first, so that no class of a patch takes the place of JUnit's.
          hidden: `java ${QUICK_START.join(' ')} -cp "$TRIALBOX_DEPS/*:/tmp/classes" ${launch}; cp /tmp/reports/TEST-junit-jupiter.xml "$TRIALBOX_REPORT"`,
        },
      },
    };
  },
};
