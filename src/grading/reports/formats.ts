import { z } from 'zod';
import { parseJson } from '../../common/text.js';
import { parseCargo } from './cargo.js';
import { parseGo } from './go.js';
import { parseJest } from './jest.js';
import type { ReportFormat } from './names.js';
import { parseJunit } from './junit.js';
import type { ReportParser, TestResult } from './report.js';
import { parseUnittest } from './unittest.js';

/** The name of the one test that a command with no list of tests counts as. */
export const WHOLE_SUITE = 'the whole suite';

const oneTest = (passed: boolean): TestResult[] => [{ name: WHOLE_SUITE, passed, skipped: false }];

const rewardSchema = z.union([z.number(), z.object({ reward: z.number() }).transform(({ reward }) => reward)]);

export const REPORT_PARSERS: Record<ReportFormat, ReportParser> = {
  junit: parseJunit,
  unittest: parseUnittest,
  jest: parseJest,
  go: parseGo,
  cargo: parseCargo,
  'exit-code': (_report, exitCode) => oneTest(exitCode === 0),
  reward: (report) => {
    const reward = rewardSchema.safeParse(parseJson(report?.trim() ?? '')).data;
    return reward === undefined ? null : oneTest(reward >= 1);
  },
};
