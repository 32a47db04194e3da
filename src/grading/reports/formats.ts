import { z } from 'zod';
import { parseJson } from '../../common/text.js';
import type { TestFormat } from '../../task/test-formats.js';
import { parseCargo } from './cargo.js';
import { parseGo } from './go.js';
import { parseJest } from './jest.js';
import { parseJunit } from './junit.js';
import type { ReportParser, TestResult } from './report.js';
import { parseUnittest } from './unittest.js';

/** The name of the one test that a command with no list of tests counts as. */
export const WHOLE_SUITE = 'the whole suite';

const oneTest = (passed: boolean): TestResult[] => [{ name: WHOLE_SUITE, passed, skipped: false }];

/** Of several rewards with none named so, the lowest counts. */
const rewardSchema = z.union([
  z.number(),
  z.object({ reward: z.number() }).transform(({ reward }) => reward),
  z.record(z.string(), z.number()).transform((all) => Object.values(all).sort((a, b) => a - b)[0]),
]);

export const REPORT_PARSERS: Record<TestFormat, ReportParser> = {
  junit: parseJunit,
  unittest: parseUnittest,
  jest: parseJest,
  go: parseGo,
  cargo: parseCargo,
  'exit-code': (_report, exitCode) => oneTest(exitCode === 0),
  reward: (report) => {
    const text = report?.trim() ?? '';
    // bc prints a half as ".5".
    const reward = rewardSchema.safeParse(/^[+\d.]+$/.test(text) ? Number(text) : parseJson(text)).data;
    return reward === undefined ? null : oneTest(reward >= 1);
  },
};
