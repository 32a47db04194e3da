// What comes before and after the work of any audit.
import type { Audit } from '../../audit/audit-schema.js';
import { whyBelow } from '../../audit/grade.js';
import { readAudit } from '../../audit/read-audit.js';
import { ContentReader } from '../../bundle/content.js';
import { EXIT, InputError } from '../../common/errors.js';
import type { AuditConfig } from '../../config/audit-schema.js';
import type { Config } from '../../config/schema.js';
import { type ClosingFlags, runBatch } from '../shared/batch-command.js';
import { tell } from '../shared/output.js';

/** What would stop the grading must not wait until the night is spent. */
export async function openContent({ encryption }: Config, { identity }: ClosingFlags): Promise<ContentReader> {
  if (encryption && identity === undefined)
    throw new InputError('An audit is graded from its content, which this config encrypts.', 'Add --identity FILE.');
  return ContentReader.open(identity);
}

/** Says on stderr how the gate went, and returns the command's exit code. */
export function applyMinScore(minScore: number | undefined, audit: Audit | null, exitCode: number): number {
  if (minScore === undefined || audit === null || exitCode === EXIT.interrupted) return exitCode;
  const problem = whyBelow(minScore, audit);
  tell(problem === null ? `--min-score passed: the score is at least ${minScore}` : `--min-score MISSED: ${problem}`);
  return problem === null ? exitCode : EXIT.gateMissed;
}

export type Work = Parameters<typeof runBatch>[1];

/** Does the work, grades it, and holds the grade against `audit.minScore`. */
export async function runAudit(flags: ClosingFlags, audit: AuditConfig, work: Work): Promise<number> {
  const { exitCode, result } = await runBatch({ ...flags, audit }, work);
  return applyMinScore(audit.minScore, result && readAudit(result.runDir), exitCode);
}
