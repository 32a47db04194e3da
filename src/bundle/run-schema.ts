import { z } from 'zod';
import { CLASSIFICATIONS } from '../common/classifications.js';
import { SecretMask } from '../common/secrets.js';
import { serverFactsSchema } from '../models/server-facts.js';
import { boundariesSchema } from '../sandbox/boundaries.js';
import { gpuDeviceSchema } from '../telemetry/gpu-schema.js';
import { hostSchema } from '../telemetry/host.js';
import { raceSchema } from './race-schema.js';

/** The engine of an audit of a deployed agent, which has no sandbox. */
export const NO_ENGINE = 'none';

/** The id names a folder, so it must not lead anywhere else. */
const trialId = z.string().regex(/^\w[\w.-]*$/);

export const plannedTrialSchema = z.object({
  id: trialId,
  task: z.string(),
  agent: z.string(),
  model: z.string().nullable(),
  repetition: z.int(),
});
export type PlannedTrial = z.output<typeof plannedTrialSchema>;

const shardSchema = z.object({ index: z.int(), count: z.int() }).nullable();

/** run.json: written before the first trial, and never again. */
export const runSchema = z.object({
  schemaVersion: z.int(),
  id: z.string(),
  createdAt: z.iso.datetime(),
  versions: z.object({ trialbox: z.string(), node: z.string() }),
  /** As trialbox.yaml would have it, with every default and flag filled in. */
  config: z.record(z.string(), z.unknown()),
  /** Where `serve` commands run. */
  configDir: z.string(),
  /** Where `resume` finds the commands that `config` gives as digests, if there are any. */
  configFile: z.string().optional(),
  /** Gave the plan its order. */
  seed: z.int(),
  /** From --margin: the points within which setups are equal. */
  margin: z.number().gt(0).lt(100).optional(),
  /** Set by --until-clear. */
  race: raceSchema.optional(),
  /** Set if this bundle is to run only its share of the plan. */
  shard: shardSchema,
  /** The bundles that `merge` made this one of. */
  mergedFrom: z.array(z.object({ id: z.string(), shard: shardSchema })).optional(),
  host: hostSchema,
  gpus: z.array(gpuDeviceSchema),
  /** By any name, since the build that reads a bundle may lack the engine that made it. */
  engine: z.object({
    name: z.string(),
    version: z.string(),
    /** Of a daemon that was reached over the network, and so received the tasks. */
    host: z.string().optional(),
  }),
  /** As probed before the run. Each trial has its own too. */
  boundaries: boundariesSchema,
  tasks: z.array(
    z.object({
      id: z.string().regex(/^[^./][^/]*$/),
      digest: z.string(),
      classification: z.enum(CLASSIFICATIONS),
      /** False with no reference fix. */
      checked: z.boolean(),
      /** Whether tests that must fail could be planted in the hidden suite. */
      canaries: z.boolean(),
      commit: z.string(),
      image: z.object({ name: z.string(), id: z.string() }),
      serviceImages: z.array(z.object({ name: z.string(), id: z.string() })).optional(),
      /** The id of its verifier's image, if that has one of its own. */
      verifierImage: z.string().optional(),
      /** A digest of what its setup installed. */
      dependencies: z.string().optional(),
      /** From its task.yaml. A group may be a file's name, which is content, so this has only a digest of it. */
      origin: z.object({ source: z.string(), group: z.string().optional() }).optional(),
    }),
  ),
  /** Tasks of the plan that could not be made ready. The bundle holds only their trials, which give the reason. */
  setAside: z.array(z.object({ id: z.string(), classification: z.enum(CLASSIFICATIONS) })).optional(),
  agents: z.array(
    z.object({
      name: z.string(),
      kind: z.string(),
      version: z.string().nullable(),
      kitDigest: z.string().nullable(),
      /** Of its instructions, files, skills, MCP packages and module. */
      variantDigest: z.string().optional(),
      tools: z.array(z.string()).nullable(),
      approval: z.string().nullable(),
    }),
  ),
  models: z.array(
    z.object({
      /** Its name in the config. */
      key: z.string(),
      url: z.string(),
      name: z.string().nullable(),
      context: z.int().nullable(),
      reasoning: z.string().nullable(),
      /** Null for a server that starts later in the run. Each trial has its own too. */
      server: serverFactsSchema.nullable(),
    }),
  ),
  warnings: z.array(z.string()),
  plan: z.array(plannedTrialSchema),
});
export type RunRecord = z.output<typeof runSchema>;

/** grades/<n>/regrade.json: stored patches were graded again, by these tasks. */
export const regradeSchema = runSchema
  .pick({ schemaVersion: true, createdAt: true, versions: true, engine: true, boundaries: true, tasks: true })
  .extend({
    /** The `n` of its folders, from 1. */
    grade: z.int().min(1),
    /** Those that got a new grade. */
    trials: z.array(trialId),
  });
export type RegradeRecord = z.output<typeof regradeSchema>;

/** Every task that the bundle holds any content of. */
export function classifiedTasks({ tasks, setAside = [] }: RunRecord): NonNullable<RunRecord['setAside']> {
  return [...tasks, ...setAside];
}

/** The public keys that the run's content is encrypted to. None for a plain bundle. */
export function recipientsOf({ config }: Pick<RunRecord, 'config'>): string[] {
  return z.object({ recipients: z.array(z.string()) }).safeParse(config.encryption).data?.recipients ?? [];
}

const modelKeysSchema = z.record(z.string(), z.object({ apiKeyEnv: z.string().optional() })).catch({});

/** Masks token shapes, and those of the run's keys that this environment has. */
export function maskOf({ config }: Pick<RunRecord, 'config'>): SecretMask {
  const names = Object.values(modelKeysSchema.parse(config.models)).map(({ apiKeyEnv }) => apiKeyEnv);
  return new SecretMask(
    Object.entries(process.env).flatMap(([name, key]) => (names.includes(name) ? key?.trim() : [])),
  );
}
