// What a run with --until-clear takes from earlier runs. It is copied into run.json, so the bundle stands alone.
import { z } from 'zod';

/** One setup's counted trials of one task. */
const taskResultSchema = z.object({
  task: z.string(),
  accepted: z.int().min(0),
  counted: z.int().min(1),
  /** Both are sums. Energy is null unless each trial has a figure of its own. */
  agentMs: z.number(),
  energyJ: z.number().nullable(),
  peakVramMiB: z.number().nullable(),
});
export type TaskResult = z.output<typeof taskResultSchema>;

const storedSetupSchema = z.object({
  agent: z.string(),
  model: z.string().nullable(),
  runs: z.array(z.string()),
  results: z.array(taskResultSchema),
});
export type StoredSetup = z.output<typeof storedSetupSchema>;

export const raceSchema = z.object({
  /** Orders the tasks. It is that of the run whose trials are taken over, so that their tasks come first. */
  seed: z.int(),
  /** Trials that need not be run again. A setup that the plan lacks is a rival on these alone. */
  earlier: z.array(storedSetupSchema),
  /** Tasks on which earlier runs told no setups apart. */
  alikeTasks: z.array(z.string()),
  /** With --baseline: what each setup is held to, under its name in this run. The setups then do not race each other. */
  baseline: z.array(storedSetupSchema).optional(),
});
export type RaceRecord = z.output<typeof raceSchema>;
