import type { Audit } from '../../audit/audit-schema.js';
import { gradeRun } from '../../audit/grade-run.js';
import { ContentReader } from '../../bundle/content.js';
import { signAsConfigured } from '../../bundle/integrity/sign.js';
import type { Bundle } from '../../bundle/reader.js';
import { ExplainedError } from '../../common/errors.js';
import type { AuditConfig } from '../../config/audit-schema.js';
import { renderAudit } from '../../report/audit-view.js';
import { rankTrials } from '../../stats/summary.js';
import { type Conclusion, conclusionOf } from '../shared/batch-command.js';
import { TRIALBOX } from '../shared/output.js';

export interface ConclusionFlags {
  identity?: string | undefined;
  /** The JSON of `audit` has the scorecard alone. That of other commands has the trials too. */
  isAuditCommand?: boolean;
}

/** Grades an audit, which is then shown as its scorecard. With no `settings`, no judge is asked. */
export async function concludeAudit(
  bundle: Bundle,
  flags: ConclusionFlags,
  settings?: AuditConfig,
): Promise<Conclusion> {
  let audit: Audit;
  try {
    audit = await gradeRun(bundle, await ContentReader.open(flags.identity), settings);
  } catch (error) {
    if (!(error instanceof ExplainedError)) throw error;
    const ungraded = `${error.message}\nThen grade the audit with: ${TRIALBOX} audit --regrade ${bundle.run.id}`;
    return { ...conclusionOf(bundle), problems: [...(await signAsConfigured(bundle)), ungraded] };
  }
  return {
    document: flags.isAuditCommand ? audit : { ...audit, trials: rankTrials(bundle.trials) },
    render: (screen) => renderAudit(audit, screen),
    // The run's earlier signature does not cover its grade.
    problems: await signAsConfigured(bundle),
  };
}
