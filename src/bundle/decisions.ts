// decisions.jsonl: what people decided. Lines are only ever added, and the last one on a subject stands.
import { closeSync, fsyncSync, openSync, writeSync } from 'node:fs';
import path from 'node:path';
import { z } from 'zod';
import { isoTime } from '../common/clock.js';
import { RUN_FILES } from './layout.js';
import { parseLines } from './log-schemas.js';
import { readBundleText } from './reader.js';

export const DECISIONS = ['accept', 'reject', 'exclude'] as const;

export const decisionSchema = z.object({
  time: z.iso.datetime(),
  /** Null for the whole run. */
  trial: z.string().nullable(),
  decision: z.enum(DECISIONS),
  author: z.string().trim().min(1).max(200),
  reason: z.string().trim().min(1).max(4000),
});
export type Decision = z.output<typeof decisionSchema>;
export const newDecisionSchema = decisionSchema.omit({ time: true });

/** Oldest first. */
export function readDecisions(runDir: string): Decision[] {
  return parseLines(readBundleText(path.join(runDir, RUN_FILES.decisions)) ?? '', decisionSchema);
}

/** The decision that stands on each trial, by id, and on the whole run, under null. */
export function standingDecisions(decisions: readonly Decision[]): Map<string | null, Decision> {
  return new Map(decisions.map((decision) => [decision.trial, decision]));
}

export function appendDecision(runDir: string, made: z.input<typeof newDecisionSchema>): Decision {
  const decision = decisionSchema.parse({ time: isoTime(), ...made });
  const fd = openSync(path.join(runDir, RUN_FILES.decisions), 'a', 0o600);
  try {
    writeSync(fd, `${JSON.stringify(decision)}\n`);
    fsyncSync(fd);
  } finally {
    closeSync(fd);
  }
  return decision;
}
