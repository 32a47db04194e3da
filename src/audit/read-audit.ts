import path from 'node:path';
import { z } from 'zod';
import { RUN_FILES } from '../bundle/layout.js';
import { readDocument } from '../bundle/documents.js';
import type { Bundle } from '../bundle/reader.js';
import type { RunRecord } from '../bundle/run-schema.js';
import { InputError } from '../common/errors.js';
import { type AuditConfig, auditConfigSchema } from '../config/audit-schema.js';
import { type Audit, auditSchema } from './audit-schema.js';

/** Null for a run that is no audit, or one that has not been graded yet. */
export const readAudit = (runDir: string): Audit | null =>
  readDocument(path.join(runDir, RUN_FILES.audit), auditSchema);

export type AuditPlan = NonNullable<AuditConfig['planned']>;

const plannedSchema = z.object({ audit: z.object({ planned: auditConfigSchema.shape.planned }) });

/** Undefined for a run that is no audit. */
export const auditPlanOf = (run: RunRecord): AuditPlan | undefined =>
  plannedSchema.safeParse(run.config).data?.audit.planned;

/** Null for a run that is no audit. One that has no grade yet is refused. */
export function gradedAudit({ run, runDir }: Pick<Bundle, 'run' | 'runDir'>): Audit | null {
  const audit = readAudit(runDir);
  if (audit || !auditPlanOf(run)) return audit;
  throw new InputError(`The audit ${run.id} has no grade yet.`, `Finish it with: trialbox resume ${run.id}`);
}
