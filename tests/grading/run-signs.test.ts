import { expect, test } from 'vitest';
import { hitTimeLimit } from '../../src/grading/run-signs.js';

const NAME = 'has a default timeout of 30 seconds';
const runWith = (name, log) => ({
  results: [
    { name, passed: true, skipped: false },
    { name: 'needs the network', passed: false, skipped: false },
  ],
  log: Buffer.from(log),
  report: `<testcase name="${NAME}"/>`,
});

test.each([NAME, `client > ${NAME}`])('the name "%s" is no sign of a time limit', (name) => {
  expect(hitTimeLimit(runWith(name, 'ENOTFOUND'))).toBe(false);
  expect(hitTimeLimit(runWith(name, 'Timeout of 2000ms exceeded'))).toBe(true);
});
