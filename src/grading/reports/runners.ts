// How to run each test runner so that it leaves a report, with no package beside the runner itself.
import path from 'node:path';
import { shellLine } from '../../common/shell.js';
import type { TestFormat } from '../../task/test-formats.js';

export interface Runner {
  format: TestFormat;
  /** Runs these test files, given from the root of the repo, or with none, all that the runner finds. */
  command(files?: readonly string[]): string;
}

const REPORT = '"$TRIALBOX_REPORT"';

const line = (start: string, words: readonly string[], end: string = ''): string =>
  [start, shellLine(words), end].filter(Boolean).join(' ');

/** So that no file is taken for an option. */
const asPaths = (files: readonly string[]): string[] => files.map((file) => file.replace(/^(?=[-@])/, './'));

/** Null unless each file is, or belongs to, a target that Cargo finds by itself under `tests/`. */
function cargoTargets(files: readonly string[]): string[] | null {
  const targets = files.flatMap((file) => /(?:^|\/)tests\/([^/]+?)(?:\.rs|\/main\.rs)$/.exec(file)?.[1] ?? []);
  const isWhole = targets.length > 0 && files.every((file) => !file.endsWith('.rs') || /(^|\/)tests\//.test(file));
  return isWhole && !files.some((file) => /(^|\/)src\//.test(file)) ? [...new Set(targets)] : null;
}

export type RunnerName = 'node' | 'pytest' | 'unittest' | 'vitest' | 'jest' | 'go' | 'cargo';

export const RUNNERS: Record<RunnerName, Runner> = {
  node: {
    format: 'junit',
    command: (files = []) =>
      line(`node --test --test-reporter=junit --test-reporter-destination=${REPORT}`, asPaths(files)),
  },
  pytest: {
    format: 'junit',
    command: (files = []) =>
      line(`python3 -m pytest --continue-on-collection-errors --junitxml=${REPORT}`, asPaths(files)),
  },
  unittest: {
    format: 'unittest',
    command: (files = []) => line('python3 -m unittest -v', asPaths(files), `2>${REPORT}`),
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
  go: {
    format: 'go',
    command: (files = []) => {
      const packages = files
        .filter((file) => file.endsWith('_test.go'))
        .map((file) => `./${path.posix.dirname(file)}`.replace(/^\.\/\.$/, '.'));
      return line('go test -json -count=1', packages.length > 0 ? [...new Set(packages)] : ['./...'], `>${REPORT}`);
    },
  },
  cargo: {
    format: 'cargo',
    command: (files = []) =>
      line(
        'cargo test --offline --workspace --no-fail-fast',
        cargoTargets(files)?.flatMap((target) => ['--test', target]) ?? ['--tests'],
        `>${REPORT} 2>&1`,
      ),
  },
};
