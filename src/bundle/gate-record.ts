// gate.json: how each setup stood against its baseline, which the next night's gate goes on from.
import path from 'node:path';
import { z } from 'zod';
import { readDocument } from './documents.js';
import { RUN_FILES, SCHEMA_VERSION } from './layout.js';
import { toJson, writeAtomically } from './writer.js';

const fallSchema = z.object({
  /** The run that found it, and on how many tasks. */
  since: z.string(),
  tasks: z.int(),
  /** The runs that it fell from. */
  baseline: z.array(z.string()),
});
export type Fall = z.output<typeof fallSchema>;

export const gateSchema = z.object({
  schemaVersion: z.int(),
  setups: z.array(
    z.object({
      setup: z.string(),
      /** Its rates in the baseline and in this run, on the tasks that they share. */
      change: z.object({ before: z.number(), now: z.number(), tasks: z.int() }).nullable(),
      /** Set while the gate is red. */
      fall: fallSchema.nullable(),
    }),
  ),
});
export type GateEntry = z.output<typeof gateSchema>['setups'][number];

export const readGate = (runDir: string): GateEntry[] =>
  readDocument(path.join(runDir, RUN_FILES.gate), gateSchema)?.setups ?? [];

export const writeGate = (runDir: string, setups: GateEntry[]): Promise<void> =>
  writeAtomically(path.join(runDir, RUN_FILES.gate), toJson({ schemaVersion: SCHEMA_VERSION, setups }));
