import path from 'node:path';
import { type Detected, type Detector, type Project, inFolder, suiteOf } from '../detection.js';
import { ANY } from '../toolchain.js';
import { GRADLE_HOSTS, MAVEN_HOSTS } from './hosts.js';
import { MAVEN_TEST, MAY_MATCH_NONE, RUNNERS, modulesOf } from './runners.js';

const GRADLE_BUILDS = ['build.gradle', 'build.gradle.kts'];
const GRADLE_SETTINGS = ['settings.gradle', 'settings.gradle.kts'];
const TEST_SOURCE = /(^|\/)src\/test\/.*\.java$/;
const LONG_TERM_RELEASES = [17, 21, 25];

/** A JDK that the build names, and the release of Java that it compiles for. */
const NAMED_JDK = /(?:JavaLanguageVersion\.of|jvmToolchain)\(\s*["']?(\d+)/g;
const RELEASE =
  /(?:<(?:maven\.compiler\.)?(?:release|source)>|<java\.version>|sourceCompatibility\W+(?:JavaVersion\.VERSION_)?)\s*(?:1[._])?(\d+)/g;

/** Plugins often need a later JDK than the code does, and 17 compiles for all releases from 7 on. */
function jdkFor(build: string, tooOldFor17: boolean): string {
  const highest = (pattern: RegExp): number => Math.max(0, ...[...build.matchAll(pattern)].map(([, n]) => Number(n)));
  const [named, release] = [highest(NAMED_JDK), highest(RELEASE)];
  if (named > 0) return String(named);
  if (release > 0 && release < 7) return '8';
  if (tooOldFor17) return release > 8 ? '11' : '8';
  return String(LONG_TERM_RELEASES.find((one) => one >= release) ?? release);
}

const isUnder = (dir: string) => (file: string) => dir === '.' || `${file}/`.startsWith(`${dir}/`);

const readAll = async (project: Project, folders: readonly string[], names: readonly string[]): Promise<string> =>
  (await Promise.all(folders.flatMap((dir) => names.map((name) => project.read(dir, name))))).join('\n');

/** The version that a project's wrapper would download. */
async function wrappedVersion(project: Project, dir: string, properties: string): Promise<string> {
  return /^distributionUrl.*-(\d+(?:\.\d+)+)-(?:bin|all)\./m.exec(await project.read(dir, properties))?.[1] ?? ANY;
}

/**
 * Both tools fetch a test framework's launcher only when they find a test class. So setup compiles the tests and asks
 * for a method that none has, with a class of its own for a module that has none yet.
 */
function firstTestsFor(project: Project, files: readonly string[]): string[] {
  return modulesOf(files)
    .filter((dir) => !project.hadFile(path.posix.join(dir, 'src/test'), /\.java$/))
    .map(addTestClass);
}

const addTestClass = (dir: string): string =>
  inFolder(dir, "mkdir -p src/test/java && echo 'class ATest {}' >src/test/java/ATest.java");

/** The outermost project that has this one among its modules. */
async function reactorOf(project: Project, [nearest = '.', ...outer]: readonly string[]): Promise<string> {
  let root = nearest;
  for (const dir of outer) {
    const listed = (await project.read(dir, 'pom.xml')).matchAll(/<module>\s*([^<\s]+?)(?:\/|\/pom\.xml)?\s*</g);
    if ([...listed].some(([, module = '']) => path.posix.join(dir, module) === root)) root = dir;
  }
  return root;
}

type Build = Required<Pick<Detected, 'toolchains' | 'setup'>> & { dir: string; runner: keyof typeof RUNNERS };

async function mavenBuild(project: Project, folders: readonly string[]): Promise<Build> {
  const dir = await reactorOf(project, folders);
  return {
    dir,
    runner: 'maven',
    toolchains: {
      java: jdkFor(await readAll(project, folders.filter(isUnder(dir)), ['pom.xml']), false),
      maven: await wrappedVersion(project, dir, '.mvn/wrapper/maven-wrapper.properties'),
    },
    setup: { commands: [`${MAVEN_TEST} -q ${MAY_MATCH_NONE} '-Dtest=*#none'`], allow: MAVEN_HOSTS },
  };
}

/** With no filter, it would run the tests. With one that matches none, it would fail. */
const GRADLE_SETUP =
  "echo 'allprojects { tasks.withType(Test).configureEach { filter.failOnNoMatchingTests = false } }' >/tmp/init.gradle" +
  " && gradle --no-daemon -I /tmp/init.gradle test --tests '*.none'";
/** Only the downloads are of use to a trial. */
const GRADLE_TIDY =
  'cd "$GRADLE_USER_HOME" && mv caches/modules-2 /tmp && rm -r * && mkdir caches && mv /tmp/modules-2 caches';

async function gradleBuild(project: Project, folders: readonly string[], anchor: string): Promise<Build> {
  const dir = project.foldersWith(GRADLE_SETTINGS, anchor)[0] ?? folders[0] ?? '.';
  const gradle = await wrappedVersion(project, dir, 'gradle/wrapper/gradle-wrapper.properties');
  const isOld = gradle.localeCompare('7.3', 'en', { numeric: true }) < 0;
  return {
    dir,
    runner: 'gradle',
    toolchains: { java: jdkFor(await readAll(project, folders.filter(isUnder(dir)), GRADLE_BUILDS), isOld), gradle },
    setup: { commands: [GRADLE_SETUP, GRADLE_TIDY], allow: GRADLE_HOSTS },
  };
}

export const detector: Detector = {
  source: /\.java$/,
  async isTestFile(file, project) {
    if (!TEST_SOURCE.test(file)) return false;
    const text = await project.read(file);
    const hasTests = /@\w*Test(Factory)?\b|\bextends \w*Test/.test(text);
    return hasTests && !/^(public )?(abstract class|@?interface)\b/m.test(text);
  },
  // Maven fetches the same plugins for no sources, but for those that generate some. What those generate may not compile.
  withoutOwnCode({ files }, setup) {
    const build = setup.commands.find((command) => command.includes(MAVEN_TEST));
    if (build === undefined) return setup;
    const kinds = new Set(files.flatMap((file) => /\.(?!(?:java|md)$)(\w+)$/.exec(file)?.[1] ?? []));
    return {
      ...setup,
      commands: [
        ...modulesOf(files.filter((file) => TEST_SOURCE.test(file))).map(addTestClass),
        `${build} -Dmaven.compiler.failOnError=false`,
      ],
      inputs: ['**/.mvn', ...[...kinds].sort().map((kind) => `**/*.${kind}`)],
    };
  },
  async detect(project, files, anchor) {
    const [poms, builds] = [project.foldersWith(['pom.xml'], anchor), project.foldersWith(GRADLE_BUILDS, anchor)];
    if (poms.length + builds.length === 0) return null;
    const { dir, runner, toolchains, setup } =
      poms.length > 0 ? await mavenBuild(project, poms) : await gradleBuild(project, builds, anchor);
    const own = files.filter(isUnder(dir));
    const commands = [...firstTestsFor(project, own), ...setup.commands.map((command) => inFolder(dir, command))];
    return {
      suites: [suiteOf(runner, RUNNERS[runner], dir, own, project.hadFile(dir, TEST_SOURCE))],
      toolchains,
      setup: { ...setup, commands },
      warnings: own.length < files.length ? [`the commit's tests outside ${dir} are not run`] : [],
    };
  },
};
