// Where the model server's time went while one setup's agents worked.
import { z } from 'zod';
import { breaksPrefix } from '../bundle/requests-schema.js';
import type { RunRecord } from '../bundle/run-schema.js';
import type { TrialRecord } from '../bundle/trial-schema.js';
import { sum } from '../common/numbers.js';
import { size } from '../common/units.js';
import { sandboxesThatFit } from '../config/concurrency.js';

/** A smaller speed-up is not suggested. */
const LEAST_SPEEDUP = 1.1;

export interface GpuTime {
  /** With `idleMs`, all of the agents' time. */
  modelMs: number;
  /** The parts of `modelMs`. Null if most replies came whole, with no timings. */
  readingMs: number | null;
  generatingMs: number | null;
  /** While tools ran. With several agents at work, another may have had the GPU meanwhile. */
  idleMs: number;
  /** Of prompt tokens. Null if the server does not say. */
  cachedShare: number | null;
  /** The share of follow-up requests that changed earlier messages or tools. Null if none was recorded. */
  prefixBreakShare: number | null;
  breaksPrefix: boolean;
  /** How many times as many trials an hour that many agents would finish. `fitsHost` says whether `auto` would take them. */
  gain: { concurrency: number; speedup: number; fitsHost: boolean } | null;
}

/** Mean value analysis of agents that take turns at one server, and run their tools side by side. */
export function speedupOf(agents: number, modelMs: number, toolsMs: number): number {
  let [atServer, rate] = [0, 0];
  for (let count = 1; count <= agents; count++) {
    const waitMs = modelMs * (1 + atServer);
    rate = count / (waitMs + toolsMs);
    atServer = rate * waitMs;
  }
  return rate * (modelMs + toolsMs);
}

const settingsSchema = z.object({
  concurrency: z.literal(1),
  sandbox: z.object({ cpus: z.number().positive(), memory: size }),
});
/** A stored run can name any number of slots and cores. */
const MOST_AGENTS = 256;

function gainOf({ config, host }: RunRecord, slots: number, modelMs: number, idleMs: number): GpuTime['gain'] {
  const sandbox = settingsSchema.safeParse(config).data?.sandbox;
  if (sandbox === undefined) return null;
  const fitting = sandboxesThatFit(sandbox, host);
  const concurrency = Math.min(slots, Math.max(2, fitting), MOST_AGENTS);
  const speedup = speedupOf(concurrency, modelMs, idleMs);
  return speedup >= LEAST_SPEEDUP ? { concurrency, speedup, fitsHost: fitting > 1 } : null;
}

/** For a record of an early release, which has only the speed of its streamed replies. */
function splitBySpeed({ tokens, timing: { modelMs, tokensPerSecond } }: TrialRecord): {
  readingMs: number;
  generatingMs: number;
} {
  if (!tokensPerSecond) return { readingMs: 0, generatingMs: 0 };
  const generatingMs = Math.min(modelMs, (tokens.completion / tokensPerSecond) * 1000);
  return { readingMs: modelMs - generatingMs, generatingMs };
}

/** Null if the trials asked no model anything. */
export function gpuTimeOf(trials: readonly TrialRecord[], run: RunRecord): GpuTime | null {
  const total = <T>(items: readonly T[], part: (item: T) => number): number => sum(items.map(part));
  const modelMs = total(trials, ({ timing }) => timing.modelMs);
  const idleMs = total(trials, ({ timing }) => timing.toolsMs);
  if (modelMs === 0) return null;
  const splits = trials.map((trial) => trial.requests ?? splitBySpeed(trial));
  const splitMs = total(splits, (split) => split.readingMs + split.generatingMs);
  const readingMs =
    splitMs < modelMs / 2 ? null : Math.round((modelMs * total(splits, (split) => split.readingMs)) / splitMs);
  const requests = trials.flatMap((trial) => trial.requests ?? []);
  const [cached, prompts] = [total(requests, (one) => one.cached.tokens), total(requests, (one) => one.cached.of)];
  const followUps = total(requests, (one) => one.followUps);
  const prefixBreaks = total(requests, (one) => one.prefixBreaks);
  const server = trials.at(-1)?.server;
  return {
    modelMs,
    readingMs,
    generatingMs: readingMs === null ? null : modelMs - readingMs,
    idleMs,
    // Ollama's Responses API says 0 whatever it had.
    cachedShare: prompts === 0 || (cached === 0 && server?.kind === 'ollama') ? null : cached / prompts,
    prefixBreakShare: followUps === 0 ? null : prefixBreaks / followUps,
    breaksPrefix: breaksPrefix({ followUps, prefixBreaks }),
    gain: gainOf(run, server?.slots ?? 1, modelMs, idleMs),
  };
}
