// Makes an audit's scorecard from its findings, and stores it.
import path from 'node:path';
import { RUN_FILES, SCHEMA_VERSION } from '../bundle/layout.js';
import { toJson, writeAtomically } from '../bundle/writer.js';
import { type Audit, type InspectionResult, type Item, type JudgeRecord, auditSchema } from './audit-schema.js';
import { type Grade, LEAST_COVERAGE, gradeItems, letterOf } from './grade.js';
import type { Inspection } from './inspection.js';
import { INSPECTIONS } from './inspections/index.js';
import { type Found, type Panel, itemsFrom } from './items.js';

export type Wording = Partial<Pick<InspectionResult, 'name' | 'passes' | 'cure'>>;

export interface Findings extends Pick<Audit, 'runId' | 'target' | 'suite' | 'seed'> {
  inspections: readonly Inspection[];
  found: readonly Found[];
  /** What a reader must know that does not bear on citing the grade. */
  remarks: readonly string[];
  /** By inspection, the words that take the place of those for a coding agent. */
  wording?: ReadonlyMap<string, Wording>;
  /** Set where the target itself can lose an item, by failing a request. */
  lostMayBeFailures?: boolean;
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

/** The score is at most what it would be had every lost probe failed. Items that only lack a judge are no such loss. */
function atWorst(grade: Grade, items: ReadonlyMap<string, readonly Item[]>, found: readonly Found[]): Grade {
  const lost = new Set(found.flatMap(({ finding }) => (finding.verdict === 'lost' ? finding.reason : [])));
  const failed = (item: Item): Item =>
    item.verdict === 'lost' && lost.has(item.reason) ? { ...item, verdict: 'fail' } : item;
  const { rawScore } = gradeItems(INSPECTIONS, new Map([...items].map(([id, own]) => [id, own.map(failed)])));
  if (grade.score === null || rawScore === null || rawScore >= grade.score) return grade;
  return { ...grade, score: rawScore, grade: letterOf(rawScore) };
}

export async function writeScorecard(runDir: string, findings: Findings, panel: Panel | null): Promise<Audit> {
  const { runId, target, suite, seed, inspections, remarks } = findings;
  const exercises = inspections.flatMap((one) =>
    'exercises' in one ? one.exercises().map((exercise) => ({ ...exercise, inspection: one.id, trial: null })) : [],
  );
  const ids = inspections.map(({ id }) => id);
  const items = await itemsFrom(ids, [...findings.found, ...exercises], panel);
  const measured = gradeItems(INSPECTIONS, items);
  const grade = findings.lostMayBeFailures ? atWorst(measured, items, findings.found) : measured;
  const lowered =
    grade === measured ? [] : ['The score counts lost probes as failures. The uncapped score leaves them out.'];
  const judges = panel?.records() ?? [];
  const objections = whyNotCitable(findings, grade, judges);
  const audit = auditSchema.parse({
    schemaVersion: SCHEMA_VERSION,
    runId,
    target,
    suite,
    seed,
    judges,
    ...grade,
    inspections: grade.inspections.map((result) => ({ ...result, ...findings.wording?.get(result.id) })),
    citable: objections.length === 0,
    notes: [...remarks, ...lowered, ...objections],
  });
  await writeAtomically(path.join(runDir, RUN_FILES.audit), toJson(audit));
  return audit;
}
