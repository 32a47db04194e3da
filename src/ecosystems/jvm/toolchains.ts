import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { LIMITS, textOrNothing } from '../../common/limited-read.js';
import { type Toolchain, entriesIn, folderOfProgram } from '../toolchain.js';

const fromSdkman = (name: string): string[] => entriesIn(`${homedir()}/.sdkman/candidates/${name}`);

/** What the wrappers of this user's projects have downloaded. */
const fromWrapper = (folder: string): string[] =>
  entriesIn(`${homedir()}/${folder}/wrapper/dists`)
    .flatMap(entriesIn)
    .flatMap((dist) => [dist, ...entriesIn(dist)]);

/** Asking the tool itself would start a JVM. */
const versionOfJar = (folder: string, name: string): string | undefined =>
  new RegExp(`/${name}-([\\d.]*\\d)[^/]*\\.jar$`, 'm').exec(entriesIn(`${folder}/lib`).join('\n'))?.[1];

const java: Toolchain = {
  name: 'java',
  usedBy: /(?<![\w./-])javac? [\w"$-]|\.\/(?:mvnw|gradlew)\b/,
  candidates: () => [
    ...[process.env.JAVA_HOME, folderOfProgram('javac')],
    ...[...entriesIn('/usr/lib/jvm'), ...fromSdkman('java')],
  ],
  versionIn: (folder) =>
    existsSync(`${folder}/bin/javac`)
      ? /^JAVA_VERSION="(?:1\.)?([\d.]*\d)/m.exec(textOrNothing(`${folder}/release`, LIMITS.log))?.[1]
      : undefined,
  parts: ['bin', 'conf', 'include', 'jmods', 'jre', 'lib', 'release'],
  // These can hold the passwords of JMX and of a proxy.
  without: ['**/{management,net.properties}', 'lib/src.zip'],
  image: { name: 'eclipse-temurin', anyTag: '17', folder: '/opt/java/openjdk' },
  homeVariable: 'JAVA_HOME',
  variablesWithin: ({ memory, cpus }) => ({
    JAVA_TOOL_OPTIONS: `-XX:MaxRAM=${Math.round(memory)} -XX:ActiveProcessorCount=${Math.ceil(cpus)}`,
  }),
};

const maven: Toolchain = {
  name: 'maven',
  runsOn: 'java',
  usedBy: /(?<![\w./-])mvn [\w-]/,
  candidates: () => [folderOfProgram('mvn'), process.env.MAVEN_HOME, ...fromSdkman('maven'), ...fromWrapper('.m2')],
  versionIn: (folder) => versionOfJar(folder, 'maven-core'),
  parts: ['bin', 'boot', 'conf/logging', 'lib'],
  image: { name: 'maven', anyTag: '3', folder: '/usr/share/maven' },
};

const gradle: Toolchain = {
  name: 'gradle',
  runsOn: 'java',
  usedBy: /(?<![\w./-])gradle [\w:-]/,
  candidates: () => [
    ...[folderOfProgram('gradle'), process.env.GRADLE_HOME],
    ...[...fromSdkman('gradle'), ...fromWrapper('.gradle')],
  ],
  versionIn: (folder) => versionOfJar(folder, 'gradle-launcher'),
  parts: ['bin', 'lib'],
  image: { name: 'gradle', anyTag: '8', folder: '/opt/gradle' },
};

export const toolchains: Toolchain[] = [java, maven, gradle];
