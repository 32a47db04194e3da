// Why a Harbor task's tests do not tell its solution from none, in the task's own terms.
import { clip } from '../../common/text.js';
import { REPORT_PARSERS } from '../../ecosystems/reports/formats.js';
import { describeFailure } from '../../grading/suite.js';
import type { CommandRun } from '../../grading/verifier.js';
import type { RunTests } from './candidate.js';
import { type HarborConfig, isSeparate } from './harbor-config.js';
import { hindranceIn } from './harbor-scripts.js';
import { lastLines } from './in-sandbox.js';

const passes = ({ failure, report }: CommandRun): boolean =>
  failure === null && REPORT_PARSERS.reward(report, null)?.[0]?.passed === true;

/** Undefined if the tests do tell the solution from none in these runs. */
export async function explainFault(
  runTests: RunTests,
  { config, workdir, hasServices }: { config: HarborConfig; workdir: string; hasServices: boolean },
): Promise<string | undefined> {
  const solved = await runTests('fix');
  if (passes(solved))
    return passes(await runTests('start'))
      ? 'tests/test.sh gives full reward with no solution at all, so it cannot tell agents apart.'
      : undefined;
  const { failure, report } = solved;
  const log = solved.log.toString();
  const reward = report?.trim()
    ? `gives the reward ${clip(report.trim().replace(/\s+/g, ' '), 100)}`
    : 'writes no reward';
  const hindrance = hindranceIn(log, workdir);
  const sight = isSeparate(config)
    ? 'A separate verifier sees only what "artifacts" in task.toml lists, as in Harbor.'
    : `Only changes in ${workdir} reach the tests${hasServices ? ', and their services start afresh' : ''}: no process or other file that the solution left.`;
  return [
    `With its solution, tests/test.sh ${failure === null ? reward : describeFailure({ failure })}. ${hindrance ? `It ${hindrance}` : sight}`,
    ...(log.trim() ? ['Its output ends:', lastLines(log)] : []),
  ].join('\n');
}
