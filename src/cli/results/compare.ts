import type { Audit } from '../../audit/audit-schema.js';
import { auditPlanOf, gradedAudit } from '../../audit/read-audit.js';
import { compareSides } from '../../stats/compare.js';
import { type Side, readSide } from '../../stats/side.js';
import { EXIT, InputError } from '../../common/errors.js';
import { runsFolder } from '../../config/load.js';
import { renderAuditComparison } from '../../report/audit-view.js';
import { renderComparison } from '../../report/compare-view.js';
import type { Screen } from '../../report/terminal.js';
import { present, tell } from '../shared/output.js';
import type { RunsFlags } from '../shared/runs-folder.js';

/** Null unless the side is an audit. */
function auditOf(side: Side): Audit | null {
  const [night, ...others] = side;
  if (night === undefined || !side.some(({ run }) => auditPlanOf(run))) return null;
  if (others.length > 0) throw new InputError('Audits cannot be pooled.', 'Name one on each side.');
  return gradedAudit(night);
}

export async function compare(a: string, b: string, flags: RunsFlags): Promise<number> {
  const runsDir = await runsFolder(flags);
  const sideA = readSide(a, runsDir);
  const sideB = readSide(b, runsDir);
  const auditA = auditOf(sideA);
  const auditB = auditOf(sideB);
  const show = <T extends { warnings: string[] }>(comparison: T, render: (one: T, screen: Screen) => string): void => {
    // In text the warnings are part of the result, so that they travel with a copy of it.
    if (flags.json) for (const warning of comparison.warnings) tell(`warning: ${warning}`);
    present(flags, comparison, (screen) => render(comparison, screen));
  };
  if (auditA && auditB) {
    const { compareAudits } = await import('../../audit/compare.js');
    show(compareAudits(auditA, auditB), renderAuditComparison);
  } else if (auditA || auditB) {
    throw new InputError(`Only "${auditA ? a : b}" is an audit.`, 'Name two audits, or two runs of tasks.');
  } else {
    show(compareSides(sideA, sideB), renderComparison);
  }
  return EXIT.done;
}
