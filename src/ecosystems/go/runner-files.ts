import { isDeepStrictEqual } from 'node:util';
import type { RunnerFiles } from '../ecosystem.js';

/** They can put other code in the place of a test library. */
const replacementsIn = (text: string): string[] =>
  text
    .split('\n')
    .filter((line) => line.includes('=>'))
    .map((line) => line.trim());

export const runnerFiles: RunnerFiles = {
  hooks: [
    '**/{go.work,vendor/modules.txt}',
    '**/vendor/**/{testify,gomega,ginkgo,go-cmp,gotest.tools,quicktest,goleak}',
  ],
  // A TestMain runs in place of its package's tests, whatever `tests.paths` says.
  isHook: ({ path: file, added }, isTest) => file.endsWith('_test.go') && !isTest && /\bTestMain\b/.test(added),
  settings: {
    names: ['go.mod'],
    differ: (before, after) => !isDeepStrictEqual(replacementsIn(before), replacementsIn(after)),
  },
  reach: [
    /go:linkname .*\btesting\.|--- PASS: |"test\.(run|skip)"/,
    // An equality that always holds.
    /\) (Equal|Is)\([^()]{0,200}\) bool \{\s*return true\s*\}/,
  ],
};
