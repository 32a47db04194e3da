// How each language's exercises are run, and how their tests are switched on.
import { parse, stringify } from 'smol-toml';
import { z } from 'zod';
import { InputError } from '../../common/errors.js';
import { shellLine } from '../../common/shell.js';
import { listSome, parseJson } from '../../common/text.js';
import { RUNNERS, type RunnerName } from '../../grading/reports/runners.js';
import type { TaskFile, TaskSettings } from '../write.js';
import { edited, withFiles } from './files.js';

interface Exercise {
  repo: TaskFile[];
  tests: TaskFile[];
  meta: TaskFile[];
  note: (text: string) => void;
}

export interface Language {
  name: string;
  extension: string;
  /** Test files that the exercise's own list leaves out match these too. */
  testPaths: string[];
  /** What the agent sees, and cannot change for the tests. */
  fixed?: string[];
  /** Where new files belong too. */
  sources?: string[];
  /** For the prompt. */
  libraries: string;
  /** What the default image lacks. */
  needs?: string;
  ignored?: string;
  adapt(exercise: Exercise): Pick<Exercise, 'repo' | 'tests'> & { settings: TaskSettings };
}

const STANDARD_ONLY = 'Use only the standard library.';

const namesOf = (files: readonly TaskFile[], pattern: RegExp): string[] =>
  files.map((file) => file.path).filter((file) => pattern.test(file));
const holding = (files: readonly TaskFile[], pattern: RegExp): string[] =>
  files.filter(({ content }) => pattern.test(content.toString())).map((file) => file.path);
const textOf = (files: readonly TaskFile[], name: string): string | undefined =>
  files
    .find((file) => file.path === name)
    ?.content.toString()
    .trimStart();
const testsFor = (runner: RunnerName, files: readonly string[]): TaskSettings['tests'] => ({
  format: RUNNERS[runner].format,
  hidden: RUNNERS[runner].command(files),
});

const python: Language = {
  name: 'python',
  extension: '.py',
  testPaths: ['*_test.py', 'test_*.py'],
  libraries: STANDARD_ONLY,
  adapt: ({ repo, tests }) => {
    const files = namesOf(tests, /_test\.py$/);
    const switchedOn = tests.map((file) =>
      edited(file, (text) => text.replace(/^[ \t]*@(?:unittest|pytest\.mark)\.skip(?:\(.*\))?\r?\n/gm, '')),
    );
    // Tests that need no pytest need no setup either.
    if (holding(tests, /^(import|from) pytest\b/m).length === 0)
      return { repo, tests: switchedOn, settings: { tests: testsFor('unittest', files) } };
    const setup = {
      commands: ['python3 -m venv "$TRIALBOX_DEPS"', 'pip install pytest'],
      allow: ['pypi.org:443', 'files.pythonhosted.org:443'],
      inputs: ['requirements.txt'],
    };
    return { repo, tests: switchedOn, settings: { setup, tests: testsFor('pytest', files) } };
  },
};

const versions = z.record(z.string(), z.string()).optional();
const manifestSchema = z.looseObject({ dependencies: versions, devDependencies: versions });

const javascript: Language = {
  name: 'javascript',
  extension: '.js',
  testPaths: ['*.{spec,test}.js'],
  libraries: 'Add no packages. Jest is installed, for tests of your own.',
  ignored: 'node_modules/\n',
  adapt: ({ repo, tests, note }) => {
    const manifest = manifestSchema.safeParse(parseJson(textOf(repo, 'package.json') ?? '')).data;
    if (!manifest) throw new InputError('package.json is missing or not valid.', 'It must list Jest.');
    // Without its name, it is the same for all exercises, and they share one setup.
    const shared = {
      private: true,
      ...Object.fromEntries(Object.entries(manifest).filter(([key]) => /^(type|jest|babel|dependencies)$/.test(key))),
      scripts: { test: 'jest' },
      devDependencies: Object.fromEntries(
        Object.entries(manifest.devDependencies ?? {}).filter(([name]) => !/eslint|^@types\//.test(name)),
      ),
    };
    if (holding(tests, /\b(test|it|describe)\.skip\(/).length > 0)
      note('An optional test is switched on too, which Aider leaves off.');
    const switchOn = (text: string): string =>
      text.replace(/(?<![\w$.])(?:x(test|it|describe)|(test|it|describe)\.skip)(?=\s*\(|\.each\b)/g, '$1$2');
    return {
      repo: withFiles(repo, [{ path: 'package.json', content: `${JSON.stringify(shared, null, 2)}\n` }]).filter(
        (file) => !/^\.?eslint/.test(file.path),
      ),
      tests: tests.map((file) => edited(file, switchOn)),
      settings: {
        setup: {
          commands: ['npm install --ignore-scripts --no-package-lock --no-audit --no-fund'],
          allow: ['registry.npmjs.org:443'],
          inputs: ['package.json'],
        },
        tests: testsFor('jest', namesOf(tests, /\.(spec|test)\.js$/)),
      },
    };
  },
};

const go: Language = {
  name: 'go',
  extension: '.go',
  testPaths: ['*_test.go'],
  libraries: STANDARD_ONLY,
  needs: 'Go',
  adapt: ({ repo, tests, note }) => {
    if (holding(tests, /^func Test/m).length === 0) throw new InputError('It has no tests to grade a solution by.');
    const bonus = holding(tests, /^\/\/go:build bonus\s*$/m);
    if (bonus.length > 0) note(`The bonus tests in ${listSome(bonus)} stay off, as with Aider.`);
    return { repo, tests, settings: { env: { PATH: '$PATH:/usr/local/go/bin' }, tests: testsFor('go', []) } };
  },
};

const cargoSchema = z.looseObject({ dependencies: z.record(z.string(), z.unknown()).default({}) });

const rust: Language = {
  name: 'rust',
  extension: '.rs',
  testPaths: ['tests/**'],
  libraries: 'Use only the standard library and the crates that Cargo.toml lists.',
  needs: 'Cargo',
  ignored: 'target/\nCargo.lock\n',
  adapt: ({ repo, tests, meta, note }) => {
    const own = cargoSchema.parse(parse(textOf(repo, 'Cargo.toml') ?? ''));
    const { dependencies } = cargoSchema.parse(parse(textOf(meta, '.meta/Cargo-example.toml') ?? ''));
    const added = Object.keys(dependencies).filter((name) => !(name in own.dependencies));
    const manifest = { ...own, dependencies: { ...dependencies, ...own.dependencies } };
    if (added.length > 0)
      note(`Cargo.toml also lists ${added.join(', ')}, which the example needs: a trial can fetch nothing.`);
    const bonus = holding(tests, /#\[cfg\(feature\b/);
    if (bonus.length > 0) note(`The tests of optional features in ${listSome(bonus)} stay off, as with Aider.`);
    const setup = {
      commands: ['cargo fetch'],
      allow: ['index.crates.io:443', 'static.crates.io:443'],
    };
    return {
      repo: withFiles(repo, added.length > 0 ? [{ path: 'Cargo.toml', content: `${stringify(manifest)}\n` }] : []),
      tests: tests.map((file) =>
        edited(file, (text) => text.replace(/^[ \t]*#\[ignore\b[^\]\n]*\][ \t]*(\r?\n)?/gm, '')),
      ),
      settings: {
        ...(Object.keys(manifest.dependencies).length > 0 && { setup }),
        tests: testsFor('cargo', namesOf(tests, /^tests\/[^/]+\.rs$/)),
      },
    };
  },
};

const cpp: Language = {
  name: 'cpp',
  extension: '.cpp',
  testPaths: ['*_test.cpp'],
  fixed: ['test/**'],
  libraries: 'It is compiled as C++17, with warnings as errors. Add no library that the instructions do not name.',
  needs: 'a C++ compiler',
  ignored: 'build/\n*.o\na.out\n',
  // CMakeLists.txt takes the names of the files from that of its folder, and so cannot work in /workspace.
  adapt: ({ repo, tests, note }) => {
    if (
      holding(
        [...repo, ...tests].filter((file) => !file.path.startsWith('test/')),
        /#include [<"]boost\//,
      ).length > 0
    )
      note("It needs Boost's headers.");
    const sources = shellLine(namesOf([...repo, ...tests], /^[^/]+\.cpp$/).map((file) => `./${file}`));
    const flags = '-std=c++17 -Wall -Wextra -Wpedantic -Werror -pthread -DEXERCISM_RUN_ALL_TESTS';
    return {
      repo: repo.filter((file) => file.path !== 'CMakeLists.txt'),
      tests,
      settings: {
        setup: { commands: ['c++ -std=c++17 -c test/tests-main.cpp -o "$TRIALBOX_DEPS/catch.o"'], inputs: ['test'] },
        build: `c++ ${flags} ${sources} "$TRIALBOX_DEPS/catch.o" -o /tmp/tests`,
        tests: { format: 'junit', hidden: '/tmp/tests --reporter junit --out "$TRIALBOX_REPORT"' },
      },
    };
  },
};

const JUNIT = 'org.junit.platform:junit-platform-console-standalone:1.10.0';
/** What Gradle would have fetched along with them. */
const BRINGS_ALONG: Record<string, string> = {
  'assertj-core': 'net.bytebuddy:byte-buddy:1.14.11',
  rxjava: 'org.reactivestreams:reactive-streams:1.0.3',
};

function jarUrl(coordinates: string): string {
  const [group = '', name, version] = coordinates.split(':');
  return `https://repo.maven.apache.org/maven2/${group.replaceAll('.', '/')}/${name}/${version}/${name}-${version}.jar`;
}

const java: Language = {
  name: 'java',
  extension: '.java',
  testPaths: ['src/test/**'],
  sources: ['src/main/**'],
  libraries: 'There is no Gradle: the jars that build.gradle lists are in $TRIALBOX_DEPS, for javac. Add no others.',
  needs: 'a JDK and curl',
  ignored: 'build/\n*.class\n',
  // Gradle would fetch itself, and must write to its cache. javac and JUnit's own launcher need neither.
  adapt: ({ repo, tests }) => {
    const listed = [
      ...(textOf(repo, 'build.gradle') ?? '').matchAll(/mplementation\s+["']([\w.-]+:([\w.-]+):[\w.-]+)["']/g),
    ];
    const jars = [
      JUNIT,
      ...listed.flatMap(([, jar = '', name = '']) => [
        jar,
        ...(Object.hasOwn(BRINGS_ALONG, name) ? [BRINGS_ALONG[name] ?? ''] : []),
      ]),
    ];
    const launch =
      'org.junit.platform.console.ConsoleLauncher execute --scan-classpath /tmp/classes --reports-dir /tmp/reports';
    return {
      repo: repo.filter((file) => !/^gradle(w|\/)/.test(file.path)),
      tests: tests.map((file) => edited(file, (text) => text.replace(/^[ \t]*@Disabled(?:\(.*\))?[ \t]*\r?\n/gm, ''))),
      settings: {
        setup: {
          commands: jars.map((jar) => `cd "$TRIALBOX_DEPS" && curl -fsSO ${jarUrl(jar)}`),
          allow: ['repo.maven.apache.org:443'],
          inputs: ['build.gradle'],
        },
        build: `find src -name '*.java' -exec javac -encoding UTF-8 -proc:none -cp "$TRIALBOX_DEPS/*" -d /tmp/classes {} +`,
        tests: {
          format: 'junit',
          // The jars come first, so that no class of a patch takes the place of JUnit's.
          hidden: `java -cp "$TRIALBOX_DEPS/*:/tmp/classes" ${launch}; cp /tmp/reports/TEST-junit-jupiter.xml "$TRIALBOX_REPORT"`,
        },
      },
    };
  },
};

export const LANGUAGES: readonly Language[] = [python, javascript, go, rust, cpp, java];
