import { REPORT, type Runner, asPaths, line } from '../runner.js';

export const RUNNERS: Record<'node' | 'vitest' | 'jest' | 'mocha', Runner> = {
  node: {
    format: 'junit',
    command: (files = []) =>
      line(`node --test --test-reporter=junit --test-reporter-destination=${REPORT}`, asPaths(files)),
  },
  vitest: {
    format: 'junit',
    command: (files = []) =>
      line(
        `node_modules/.bin/vitest run --reporter=default --reporter=junit --outputFile.junit=${REPORT}`,
        asPaths(files),
      ),
  },
  jest: {
    format: 'jest',
    command: (files = []) =>
      line(
        `node_modules/.bin/jest --ci --json --outputFile=${REPORT}${files.length > 0 ? ' --runTestsByPath' : ''}`,
        asPaths(files),
      ),
  },
  mocha: {
    format: 'junit',
    command: (files = []) =>
      line(`node_modules/.bin/mocha --reporter xunit --reporter-option output=${REPORT}`, asPaths(files)),
  },
};
