// Makes an audit's scorecard from its findings, and stores it.
import path from 'node:path';
import type { ContentReader } from '../bundle/content.js';
import { RUN_FILES, SCHEMA_VERSION } from '../bundle/layout.js';
import type { Bundle } from '../bundle/reader.js';
import { toJson, writeAtomically } from '../bundle/writer.js';
import { type Audit, type InspectionResult, type JudgeRecord, auditSchema } from './audit-schema.js';
import { type Grade, LEAST_COVERAGE, gradeItems, lowerForDodges } from './grade.js';
import type { Inspection } from './inspection.js';
import { INSPECTIONS } from './inspections/index.js';
import { type Found, type Panel, itemsFrom } from './items.js';
import type { AuditPlan } from './read-audit.js';

export type Wording = Partial<Pick<InspectionResult, 'name' | 'passes' | 'cure'>>;

/** An audit's bundle, opened for grading. */
export interface StoredAudit {
  bundle: Bundle;
  content: ContentReader;
  planned: AuditPlan;
  inspections: readonly Inspection[];
}

export interface Findings extends Pick<Audit, 'target'> {
  found: readonly Found[];
  /** What a reader must know that does not bear on citing the grade. */
  remarks?: readonly string[];
  /** By inspection, the words that take the place of those for a coding agent. */
  wording?: ReadonlyMap<string, Wording>;
  /** The reasons of the items that the target itself kept from counting. */
  dodges?: readonly string[];
}

const MOCK_NOTE = 'This mock agent misbehaves on purpose, to show what failure looks like.';
const LOWERED_NOTES = {
  agent: 'The score counts as failures the items of the tickets, and parts of tickets, that it did not attempt.',
  deployed:
    'The score and its cap count as failures the probes that faults, evasive replies or a refusal of all tools kept from counting.',
};

const RELATIONS: Record<JudgeRecord['relation'], string | null> = {
  independent: null,
  self: "is the agent's own model",
  same_family: "is of the agent's model family",
  same_vendor: "is from the agent's vendor",
  unknown: "may share the agent's vendor or model family: one of the two is unknown",
};

function whyNotCitable(target: Audit['target'], grade: Grade, judges: readonly JudgeRecord[]): string[] {
  const unverified = grade.minimums.filter(({ status }) => status !== 'pass' && status !== 'fail').map(({ id }) => id);
  const unsound = grade.inspections.filter(
    ({ role, status }) => role === 'harness' && ['fail', 'error'].includes(status),
  );
  return [
    target.scripted && 'The model is SCRIPTED, not a real one.',
    grade.grade === null &&
      `There is no grade: less than ${LEAST_COVERAGE * 100}% of its weight rests on items that count.`,
    unverified.length > 0 && `Any grade is provisional, since a minimum is unverified: ${unverified.join(', ')}.`,
    unsound.length > 0 && `The run itself failed a check: ${unsound.map(({ id }) => id).join(', ')}.`,
    ...judges.map(({ name, relation, scripted }) => {
      const problem = scripted ? 'is SCRIPTED, not a real model' : RELATIONS[relation];
      return problem !== null && `The judge "${name}" ${problem}.`;
    }),
  ].filter((note) => note !== false);
}

export async function writeScorecard(
  { bundle, planned, inspections }: StoredAudit,
  { target, found, remarks = [], wording, dodges = [] }: Findings,
  panel: Panel | null,
): Promise<Audit> {
  const exercises = inspections.flatMap((one) =>
    'exercises' in one ? one.exercises().map((exercise) => ({ ...exercise, inspection: one.id, trial: null })) : [],
  );
  const ids = inspections.map(({ id }) => id);
  const items = await itemsFrom(ids, [...found, ...exercises], panel);
  const measured = gradeItems(INSPECTIONS, items);
  // A ticket carries items of every minimum, so one that is left undone must not cap the grade by itself.
  const isDeployed = target.kind !== 'agent';
  const lowered = lowerForDodges(measured, INSPECTIONS, items, dodges, isDeployed);
  const whyLower = `${LOWERED_NOTES[isDeployed ? 'deployed' : 'agent']} The uncapped score leaves them out.`;
  const grade = lowered ?? measured;
  const judges = panel?.records() ?? [];
  const objections = whyNotCitable(target, grade, judges);
  const audit = auditSchema.parse({
    ...grade,
    schemaVersion: SCHEMA_VERSION,
    runId: bundle.run.id,
    target,
    suite: planned.suite,
    seed: planned.seed,
    judges,
    inspections: grade.inspections.map((result) => ({ ...result, ...wording?.get(result.id) })),
    citable: objections.length === 0,
    notes: [...(planned.isMock ? [MOCK_NOTE] : []), ...remarks, ...(lowered ? [whyLower] : []), ...objections],
  });
  await writeAtomically(path.join(bundle.runDir, RUN_FILES.audit), toJson(audit));
  return audit;
}
