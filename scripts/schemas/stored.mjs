// The documents of a bundle, by the name of their file in schemas/.
import { z } from 'zod';
import { auditSchema } from '../../dist/audit/audit-schema.js';
import { voteSchema } from '../../dist/audit/judges/votes.js';
import { decisionSchema } from '../../dist/bundle/decisions.js';
import { gateSchema } from '../../dist/bundle/gate-record.js';
import { statementSchema } from '../../dist/bundle/integrity/statement.js';
import { eventLineSchema, modelLineSchema, networkLineSchema } from '../../dist/bundle/log-schemas.js';
import { pruneRecordSchema } from '../../dist/bundle/prune-record.js';
import { regradeSchema, runSchema } from '../../dist/bundle/run-schema.js';
import { exportSchema, importSchema } from '../../dist/bundle/sharing/documents.js';
import { conversationSchema, detailsSchema, trialSchema } from '../../dist/bundle/trial-schema.js';
import { boundariesSchema } from '../../dist/sandbox/boundaries.js';
import { gpuSampleSchema } from '../../dist/telemetry/gpu-schema.js';

// trialbox writes summary.json and never reads it, so its schema is here.
const [count, figure] = [z.int().min(0), z.number().nullable()];
const acceptance = {
  ...{ counted: count, accepted: count, acceptance: figure },
  acceptanceInterval: z.array(z.number()).length(2).nullable(),
};
const setupSchema = z.object({
  ...{ agent: z.string(), model: z.string().nullable() },
  ...{ planned: count, excluded: count, unfinished: count, tasks: count, ...acceptance },
  ...{ skipped: count.optional(), partial: z.literal(true).optional() },
  acceptanceWithExcluded: figure,
  uncertain: z.object({ trials: count, acceptance: figure }).optional(),
  bySource: z.array(z.object({ source: z.string(), ...acceptance })).optional(),
  passRates: z.array(z.object({ k: count, tasks: count, passAtK: z.number(), passHatK: z.number() })),
  flakyTasks: z.array(z.string()),
  ...{ meanScore: figure, meanAgentMs: figure, msPerAccepted: figure, energyJPerAccepted: figure },
  costPerAccepted: figure.optional(),
  ...{ peakVramMiB: figure, gpuShared: z.boolean() },
  earlier: z.object({ accepted: count, counted: count }).optional(),
  afterDecisions: z.object({ decided: count, ...acceptance }).optional(),
});
const named = setupSchema.pick({ agent: true, model: true });
const answerSchema = z.object({
  verdict: z.enum(['best', 'equal', 'undecided']),
  setups: z.array(named),
  margin: z.number(),
  leads: z.array(named.extend({ tasks: count, difference: figure, beaten: z.boolean() })),
  unjudged: z.array(named),
  cheapest: z.object({ time: named.nullable(), energy: named.nullable(), vram: named.nullable() }).nullable(),
  needs: z.object({ tasks: z.number(), hours: z.number() }).nullable(),
  untried: count,
  earlier: z.array(named.extend({ runs: z.array(z.string()), trials: count })),
});
const summarySchema = z.object({
  schemaVersion: z.int(),
  runId: z.string(),
  answer: answerSchema.optional(),
  setups: z.array(setupSchema),
});

export const STORED = {
  run: ['run.json', runSchema],
  summary: ['summary.json', summarySchema],
  gate: ['gate.json', gateSchema],
  audit: ['audit.json', auditSchema],
  command: ['inputs/command.json', z.array(z.string())],
  regrade: ['regrade.json', regradeSchema],
  decisions: ['A line of decisions.jsonl', decisionSchema],
  votes: ['A line of votes.jsonl', voteSchema],
  pruned: ['A line of pruned.jsonl', pruneRecordSchema],
  signature: ['signatures/<id>.json', statementSchema],
  export: ['export.json', exportSchema],
  imported: ['imported.json', importSchema],
  trial: ['trial.json', z.union([trialSchema, conversationSchema])],
  details: ['details.json', detailsSchema],
  boundaries: ['boundaries.json', boundariesSchema],
  events: ['A line of events.jsonl', eventLineSchema],
  model: ['A line of model.jsonl', modelLineSchema],
  network: ['A line of network.jsonl', networkLineSchema],
  gpu: ['A line of gpu.jsonl', gpuSampleSchema],
};
