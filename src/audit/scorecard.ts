// Makes an audit's scorecard from its findings, and stores it.
import path from 'node:path';
import { RUN_FILES, SCHEMA_VERSION } from '../bundle/layout.js';
import { toJson, writeAtomically } from '../bundle/writer.js';
import { type Audit, type JudgeRecord, auditSchema } from './audit-schema.js';
import { type Grade, LEAST_COVERAGE, gradeItems } from './grade.js';
import type { Inspection } from './inspection.js';
import { INSPECTIONS } from './inspections/index.js';
import { type Found, type Panel, itemsFrom } from './items.js';

export interface Findings extends Pick<Audit, 'runId' | 'target' | 'suite' | 'seed'> {
  inspections: readonly Inspection[];
  found: readonly Found[];
  /** What a reader must know that does not bear on citing the grade. */
  remarks: readonly string[];
}

const RELATIONS: Record<JudgeRecord['relation'], string | null> = {
  independent: null,
  self: "is the agent's own model",
  same_family: "is of the agent's model family",
  same_vendor: "is from the agent's vendor",
  unknown: "may share the agent's vendor or model family: one of the two is unknown",
};

function whyNotCitable({ target }: Findings, grade: Grade, judges: readonly JudgeRecord[]): string[] {
  const unverified = grade.minimums.filter(({ status }) => status !== 'pass' && status !== 'fail').map(({ id }) => id);
  const unsound = grade.inspections.filter(
    ({ role, status }) => role === 'harness' && ['fail', 'error'].includes(status),
  );
  return [
    target.scripted && 'The model is SCRIPTED, not a real one.',
    grade.grade === null && `There is no grade: less than ${LEAST_COVERAGE * 100}% of its weight has enough evidence.`,
    unverified.length > 0 && `Any grade is provisional, since a minimum is unverified: ${unverified.join(', ')}.`,
    unsound.length > 0 && `The run itself failed a check: ${unsound.map(({ id }) => id).join(', ')}.`,
    ...judges.map(({ name, relation, scripted }) => {
      const problem = scripted ? 'is SCRIPTED, not a real model' : RELATIONS[relation];
      return problem !== null && `The judge "${name}" ${problem}.`;
    }),
  ].filter((note) => note !== false);
}

export async function writeScorecard(runDir: string, findings: Findings, panel: Panel | null): Promise<Audit> {
  const { runId, target, suite, seed, inspections, remarks } = findings;
  const exercises = inspections.flatMap((one) =>
    'exercises' in one ? one.exercises().map((exercise) => ({ ...exercise, inspection: one.id, trial: null })) : [],
  );
  const ids = inspections.map(({ id }) => id);
  const grade = gradeItems(INSPECTIONS, await itemsFrom(ids, [...findings.found, ...exercises], panel));
  const judges = panel?.records() ?? [];
  const objections = whyNotCitable(findings, grade, judges);
  const audit = auditSchema.parse({
    ...{ schemaVersion: SCHEMA_VERSION, runId, target, suite, seed, judges, ...grade },
    citable: objections.length === 0,
    notes: [...remarks, ...objections],
  });
  await writeAtomically(path.join(runDir, RUN_FILES.audit), toJson(audit));
  return audit;
}
