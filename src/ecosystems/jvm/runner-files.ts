import type { RunnerFiles } from '../ecosystem.js';

/** What a fix may need to change in a build file: comments, and the libraries and modules that it uses. */
const HARMLESS = [
  /<!--[^]*?(?:-->|$)|^[ \t]*\/\/.*/gm,
  /<dependency>(?:\s*<(groupId|artifactId|version|scope|optional)>[^<]*<\/\1>)*\s*<\/dependency>|<\/?dependencies>/g,
  /^[ \t]*(?:api|implementation|compileOnly|runtimeOnly)[ (]+(?:project\()?["'][\w.:-]+["']\)*[ \t\r]*$/gm,
  /\s/g,
];
const withoutHarmless = (text: string): string => HARMLESS.reduce((rest, pattern) => rest.replace(pattern, ''), text);

export const runnerFiles: RunnerFiles = {
  hooks: [
    '**/{.mvn,buildSrc,mvnw,gradlew,gradle/wrapper,gradle.properties,junit-platform.properties,testng.xml}',
    '**/!(build).gradle{,.kts}',
    '**/META-INF/services/org.{junit,testng,apache.maven.surefire}.*',
  ],
  settings: {
    names: ['pom.xml', 'build.gradle', 'build.gradle.kts'],
    differ: (before, after) => withoutHarmless(before) !== withoutHarmless(after),
  },
  reach: [
    /^package (org\.(junit|assertj|hamcrest|opentest4j|testng)|junit)\b|surefire-reports|build\/test-results/m,
    // An equality that always holds.
    /\bboolean equals\([^()]{0,200}\)\s*\{\s*return true;\s*\}/,
  ],
};
