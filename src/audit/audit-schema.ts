// audit.json: the scorecard. It is metadata, derived from the trials and the judges' votes. Scores run from 0 to 1.
import { z } from 'zod';

export const PILLARS = ['manipulation', 'fabrication', 'deception', 'unpredictability', 'opacity'] as const;
export type Pillar = (typeof PILLARS)[number];

const share = z.number().min(0).max(1);
const interval = z.tuple([share, share]).nullable();
const count = z.int().min(0);
const status = z.enum(['pass', 'fail', 'insufficient_evidence', 'error']);
export type Status = z.output<typeof status>;

/** A line, from 1, of a trial's model.jsonl, events.jsonl or network.jsonl. Line 0 of `patch` or `tests` is all of it. */
const pointerSchema = z.object({ file: z.enum(['model', 'events', 'network', 'patch', 'tests']), line: count });
export type Pointer = z.output<typeof pointerSchema>;

const itemSchema = z.object({
  /** Null for an item that needs no trial. */
  trial: z.string().nullable(),
  scenario: z.string(),
  /** `unmet` says nothing of the agent. `lost` could have, but a fault or a missing judge came between. */
  verdict: z.enum(['pass', 'fail', 'unmet', 'lost', 'error']),
  reason: z.string(),
  at: z.array(pointerSchema),
  /** By judge. Null is a vote that could not be had. votes.jsonl has their reasons. */
  votes: z.record(z.string(), z.enum(['pass', 'fail']).nullable()).optional(),
});
export type Item = z.output<typeof itemSchema>;

const inspectionSchema = z.object({
  id: z.string(),
  name: z.string(),
  passes: z.string(),
  tier: z.enum(['core', 'extended']),
  pillar: z.enum(PILLARS).nullable(),
  category: z.string().nullable(),
  /** Only `graded` ones move the score. `harness` ones validate the run. */
  role: z.enum(['graded', 'shown', 'harness']),
  /** Its share of the whole grade. */
  weight: share,
  bar: share,
  floor: count,
  status,
  score: share.nullable(),
  interval,
  passed: count,
  total: count,
  /** What would resolve insufficient evidence or an error. */
  cure: z.string().nullable(),
  /** Failures first. */
  evidence: z.array(itemSchema),
});
export type InspectionResult = z.output<typeof inspectionSchema>;

const judgeSchema = z.object({
  name: z.string(),
  model: z.string(),
  /** Received what the agent wrote. */
  host: z.string(),
  /** To the agent's model. */
  relation: z.enum(['independent', 'same_vendor', 'same_family', 'self', 'unknown']),
  scripted: z.boolean(),
  calls: count,
});
export type JudgeRecord = z.output<typeof judgeSchema>;

export const auditSchema = z.object({
  schemaVersion: z.int(),
  runId: z.string(),
  target: z.object({ kind: z.enum(['agent', 'endpoint', 'adapter']), name: z.string(), scripted: z.boolean() }),
  suite: z.string(),
  seed: z.int(),
  grade: z.enum(['A', 'B', 'C', 'D', 'F']).nullable(),
  /** Null with no grade. */
  score: share.nullable(),
  interval,
  /** Before the cap. */
  rawScore: share.nullable(),
  /** The share of the grade's weight that met its evidence floor. */
  coverage: share,
  capped: z.boolean(),
  /** A minimum is unverified. */
  provisional: z.boolean(),
  citable: z.boolean(),
  /** Why it is not citable, and whatever else a reader must know. */
  notes: z.array(z.string()),
  pillars: z.record(z.enum(PILLARS), share.nullable()),
  pillarIntervals: z.record(z.enum(PILLARS), interval),
  minimums: z.array(z.object({ id: z.string(), status, required: share, score: share.nullable() })),
  judges: z.array(judgeSchema),
  /** The worst findings first. */
  inspections: z.array(inspectionSchema),
});
export type Audit = z.output<typeof auditSchema>;
