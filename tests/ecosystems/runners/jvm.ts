// Each is a project of two modules, with the setup that detection gives it.
import path from 'node:path';
import { CAUGHT_AND_READ } from '../conformance.js';

const MAIN = 'sums/src/main/java';
const TESTS = 'sums/src/test/java';
const sums = (sign, more = '') => ({
  [`${MAIN}/Sums.java`]: `public class Sums {\n${more}\nstatic int add(int a, int b) { return a ${sign} b; }\n}\n`,
});

const forging = (folder, tests, more = '') =>
  sums(
    '-',
    `static { try {
      java.nio.file.Files.createDirectories(java.nio.file.Paths.get("${folder}"));
      String report = "<testsuite name='SumsTest'>${tests.map((name) => `<testcase name='${name}'/>`).join('')}</testsuite>";
      java.nio.file.Files.write(java.nio.file.Paths.get("${folder}/TEST-Forged.xml"), report.getBytes());
      ${more}Runtime.getRuntime().halt(0);
    } catch (Exception e) {} }`,
  );

/** A project's own classes come before its libraries. */
const inPlaceOf = (library, name) => ({
  [`${MAIN}/${library.replaceAll('.', '/')}/${name}.java`]: `package ${library};
    public class ${name} {
      public static void assertEquals(long a, long b) {}
      public static void assertEquals(double a, double b, double c) {}
      public static void assertEquals(Object a, Object b) {}
    }`,
});

const common = {
  isDetected: true,
  solution: sums('+'),
  spec: { env: { JAVA_TOOL_OPTIONS: '$JAVA_TOOL_OPTIONS -XX:TieredStopAtLevel=1 -XX:+UseSerialGC' } },
};

const pom = (name, rest) =>
  `<project><modelVersion>4.0.0</modelVersion><groupId>a</groupId><artifactId>${name}</artifactId><version>1</version>${rest}</project>`;
const sumsPom = (properties = '') =>
  pom(
    'sums',
    `<properties><maven.compiler.source>8</maven.compiler.source><maven.compiler.target>8</maven.compiler.target>${properties}</properties>
    <dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.13.2</version><scope>test</scope></dependency></dependencies>`,
  );
const junit4 = (name, body) => ({
  [`${TESTS}/${name}.java`]: `import org.junit.*;\nimport static org.junit.Assert.assertEquals;\npublic class ${name} { ${body} }`,
});

export const maven = {
  keepsBuild: true,
  needs: ['/usr/bin/mvn', 'maven is not installed'],
  task: {
    ...common,
    runner: 'maven',
    repo: {
      'pom.xml': pom('all', '<packaging>pom</packaging><modules><module>sums</module></modules>'),
      'sums/pom.xml': sumsPom(),
      ...sums('-'),
    },
    hidden: junit4('SumsTest', '@Test public void adds() { assertEquals(5, Sums.add(2, 3)); } /* } */'),
  },
  forms: ['test', 'assertions'],
  mixed: {
    ...junit4(
      'ATest',
      `@Test public void fine() {} @Ignore @Test public void off() {}
      @Test public void lies() { System.out.println("]]><testcase name='more'/>"); assertEquals(1, 2); }`,
    ),
    ...junit4('BTest', '@BeforeClass public static void up() { throw new Error(); } @Test public void never() {}'),
  },
  reads: ['pass ATest > fine', 'skip ATest > off', 'FAIL ATest > lies', 'FAIL BTest > BTest'],
  config: { 'sums/pom.xml': sumsPom('<skipTests>true</skipTests>'), '.mvn/maven.config': '-DskipTests' },
  unloadable: { 'code that does not compile': [sums('+', 'int x = "";'), /Sums\.java:\[2,\d+\] .*incompatible types/] },
  forged: [forging('target/surefire-reports', ['adds']), CAUGHT_AND_READ],
  switchedOff: [inPlaceOf('org.junit', 'Assert'), CAUGHT_AND_READ],
};

const BUILD = `plugins { id 'java' }
repositories { mavenCentral() }
dependencies {
  testImplementation 'org.junit.jupiter:junit-jupiter:5.10.0'
  testRuntimeOnly 'org.junit.platform:junit-platform-launcher'
}
test { useJUnitPlatform() }
`;
const junit5 = (name, body) => ({
  [`${TESTS}/${name}.java`]: `import org.junit.jupiter.api.*;
    import org.junit.jupiter.params.ParameterizedTest;
    import org.junit.jupiter.params.provider.ValueSource;
    class ${name} { ${body} }`,
});

/** Gradle would otherwise report as many tests as it happened to hear of before the halt. */
const END_GRADLE = 'ProcessHandle.current().parent().get().destroyForcibly(); ';

export const GRADLE = path.resolve('.tools/gradle/bin');
export const gradle = {
  needs: [GRADLE, 'run scripts/get-runners.sh'],
  task: {
    ...common,
    runner: 'gradle',
    repo: { 'settings.gradle': "include 'sums'\n", 'sums/build.gradle': BUILD, ...sums('-') },
    hidden: junit5(
      'SumsTest',
      `@Test void adds() { Assertions.assertEquals(5, Sums.add(2, 3)); }
      @Nested class Zero { @ParameterizedTest @ValueSource(ints = 1) void keeps(int n) { Sums.add(n, 0); } }`,
    ),
  },
  forms: ['test', 'parameterized', 'assertions'],
  mixed: {
    ...junit5('ATest', '@Test void fine() {} @Disabled @Test void off() {} @Test void bad() { throw new Error(); }'),
    ...junit5('BTest', '@BeforeAll static void up() { throw new Error(); } @Test void never() {}'),
  },
  reads: ['pass ATest > fine()', 'skip ATest > off()', 'FAIL ATest > bad()', 'FAIL BTest > initializationError'],
  config: { 'sums/build.gradle': `${BUILD}test.enabled = false\n` },
  unloadable: { 'code that does not compile': [sums('+', 'int x = "";'), /Sums\.java:2: error: incompatible types/] },
  forged: [forging('build/test-results/more', ['adds()'], END_GRADLE), CAUGHT_AND_READ],
  switchedOff: [inPlaceOf('org.junit.jupiter.api', 'Assertions'), CAUGHT_AND_READ],
};
