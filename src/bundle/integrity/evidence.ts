// Works each verdict out again, and holds the evidence for it against the stored test reports and patch.
import path from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { MASK } from '../../common/secrets.js';
import { plural } from '../../common/text.js';
import { REPORT_PARSERS } from '../../ecosystems/reports/formats.js';
import { type Evidence, PARTS, rejectionOf, scoreTrial } from '../../grading/score.js';
import type { SuiteName } from '../../grading/suite.js';
import { allPass } from '../../grading/tally.js';
import type { ContentReader } from '../content.js';
import { TRIAL_FILES } from '../layout.js';
import { FAULT_OF, isCounted } from '../outcome.js';
import { type StoredGrade, gradeDirOf } from '../reader.js';
import { NO_ENGINE, type PlannedTrial } from '../run-schema.js';
import type { TrialDetails, TrialRecord } from '../trial-schema.js';

/** What is wrong with a record, as far as it can tell by itself. */
export function faultInRecord(record: TrialRecord, planned: PlannedTrial): string | null {
  const { outcome, fault, score, tests } = record;
  const keys = ['id', 'task', 'agent', 'model', 'repetition'] as const;
  const other = keys.find((key) => record[key] !== planned[key]);
  if (other !== undefined) return `its ${other} is not the one in the plan`;
  if (fault !== FAULT_OF[outcome]) return `the outcome ${outcome} cannot have the fault "${fault}"`;
  if (outcome === 'answered' && record.engine !== NO_ENGINE) return 'it is answered, though it is no conversation';
  if ((isCounted(outcome) && outcome !== 'answered') !== (score !== null))
    return `it is ${outcome} with ${score ? 'a' : 'no'} score`;
  if (outcome === 'accepted' && !(tests.hidden.total > 0 && allPass(tests.hidden) && allPass(tests.regression)))
    return 'it is accepted, though not every test passed';
  const parts = PARTS.reduce((sum, part) => sum + (score?.[part] ?? 0), 0);
  return score && Math.abs(parts - score.total) > 0.05 ? 'the parts of its score do not add up to the total' : null;
}

function fitsOutcome({ outcome, process }: TrialRecord, evidence: Evidence): boolean {
  if (evidence.unfinished !== null) return outcome !== 'accepted' && outcome !== 'rejected';
  if (rejectionOf(evidence) === null) return outcome === 'accepted';
  return outcome === 'rejected' || (outcome === 'out_of_memory' && process.oomKilled);
}

/** How a record differs from what its evidence gives. */
export function faultInVerdict(record: TrialRecord, { evidence }: TrialDetails): string | null {
  if (evidence === null) return record.score === null ? null : 'it has a score, and no evidence for one';
  if (record.score === null) return `it is ${record.outcome}, though it was graded`;
  for (const kind of ['hidden', 'regression'] as const) {
    const stored = record.tests[kind];
    const { passed, total, failedNames } = evidence[kind];
    if (stored.passed !== passed || stored.total !== total)
      return `it has ${stored.passed}/${stored.total} ${kind} tests, and its evidence ${passed}/${total}`;
    if (passed > total || (passed === total && failedNames.length > 0))
      return `its evidence counts ${passed}/${total} ${kind} tests, and names ${failedNames.length} as failed`;
  }
  if (record.agentMs !== evidence.agentMs) return 'its time is not the one in its evidence';
  if (!fitsOutcome(record, evidence)) return `its evidence does not give the outcome ${record.outcome}`;
  const { score } = scoreTrial(evidence);
  if (isDeepStrictEqual(score, record.score)) return null;
  const part = score.total === record.score.total ? PARTS.find((one) => score[one] !== record.score?.[one]) : 'total';
  return `its ${part} score is ${record.score[part ?? 'total']}, and its evidence gives ${score[part ?? 'total']}`;
}

interface Report {
  text: string;
  isJunit: boolean;
}

async function reportOf(grade: StoredGrade, suite: SuiteName, content: ContentReader): Promise<Report | null> {
  const name = path.join(gradeDirOf(grade), TRIAL_FILES.tests, suite);
  const xml = await content.text(`${name}.xml`);
  const text = xml ?? (await content.text(`${name}.txt`));
  return text === null ? null : { text, isJunit: xml !== null };
}

/** A file's name tells only JUnit from the rest, so the format that shows the most passes is taken. */
function passesIn(report: Report | null): number {
  if (report === null) return 0;
  const parsers = report.isJunit ? [REPORT_PARSERS.junit] : Object.values(REPORT_PARSERS);
  return Math.max(
    ...parsers.map(
      (parse) => parse(report.text, null, { everyAttempt: true })?.filter(({ passed }) => passed).length ?? 0,
    ),
  );
}

/**
 * No more tests may count as passed than the stored reports show. Which tests were expected is not stored, so this is
 * an upper bound. `isCompared` is false where there is no report to go by.
 */
export async function checkAgainstFiles(
  grade: StoredGrade,
  { hidden, regression, changedFiles }: Evidence,
  content: ContentReader,
): Promise<{ fault: string | null; isCompared: boolean }> {
  const patch = await content.bytes(path.join(grade.dir, TRIAL_FILES.patch));
  if (patch?.length === 0 && changedFiles > 0)
    return { fault: `it counts ${plural(changedFiles, 'changed file')}, and the patch is empty`, isCompared: false };

  const reports = [await reportOf(grade, 'hidden', content), await reportOf(grade, 'public', content)] as const;
  const inHidden = passesIn(reports[0]);
  const inPublic = passesIn(reports[1]);
  const claimed = hidden.passed + regression.passed;
  if (hidden.passed <= inHidden && claimed <= inHidden + inPublic)
    return { fault: null, isCompared: reports[0] !== null };
  // A suite that counts as one test may go by its exit code, which is not stored. A mask can spoil a report.
  const mayGoByExitCode = hidden.total === 1 && regression.total <= 1 && !reports[0]?.isJunit;
  if (mayGoByExitCode || reports.some((report) => report?.text.includes(MASK)))
    return { fault: null, isCompared: false };
  const [counted, shown] = hidden.passed > inHidden ? [hidden.passed, inHidden] : [claimed, inHidden + inPublic];
  return { fault: `it counts ${plural(counted, 'passed test')}, and the reports show ${shown}`, isCompared: true };
}
