// Whether bundles are shards of one run.
import { isDeepStrictEqual } from 'node:util';
import type { Bundle } from '../bundle/reader.js';
import type { RunRecord } from '../bundle/run-schema.js';
import { InputError } from '../common/errors.js';
import { listSome } from '../common/text.js';
import { changeBetween, sightingsOf } from '../stats/setup-identity.js';

/** Where things lie, which may differ from machine to machine. What lies there is compared by name or digest. */
const PLACES = /^config\/(tasks|hiddenTests|runs|signing|sandbox\/engine|models\/[^/]+\/url|agents\/[^/]+\/kit)$/;

const isRecord = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

function differences(a: unknown, b: unknown, at: string): string[] {
  if (PLACES.test(at) || isDeepStrictEqual(a, b)) return [];
  if (!isRecord(a) || !isRecord(b)) return [at.replaceAll('/', '.')];
  return Object.keys({ ...a, ...b }).flatMap((key) => differences(a[key], b[key], at === '' ? key : `${at}/${key}`));
}

/** A seed only orders the plan, so shards need not share one. */
function identityOf({ config, tasks, agents, plan }: RunRecord): Record<string, unknown> {
  return {
    config,
    tasks: Object.fromEntries(tasks.map(({ id, digest }) => [id, { digest }])),
    agents: Object.fromEntries(agents.map((agent) => [agent.name, agent])),
    plan: plan.map(({ id }) => id).sort(),
  };
}

/** A name is null if the model's server had not started when its run was stored. */
function renamedModels(runs: readonly RunRecord[]): string[] {
  const models = runs.flatMap((run) => run.models).filter(({ name }) => name !== null);
  const renamed = models.filter((a) => models.some((b) => a.key === b.key && a.name !== b.name));
  return [...new Set(renamed.map(({ key, name }) => `${key} is "${name}"`))];
}

export function assertSameRun(first: RunRecord, others: readonly RunRecord[]): void {
  const cure = 'Every shard must come from the same command, config and tasks.';
  for (const other of others) {
    const found = differences(identityOf(first), identityOf(other), '');
    if (found.length > 0) throw new InputError(`${first.id} and ${other.id} differ in ${listSome(found, 5)}.`, cure);
  }
  const runs = [first, ...others];
  const renamed = renamedModels(runs);
  if (renamed.length > 0) throw new InputError(`The shards ran on different models: ${listSome(renamed, 4)}.`, cure);
  const counts = [...new Set(runs.flatMap(({ shard }) => shard?.count ?? []))];
  if (counts.length > 1) throw new InputError(`The plan was split in ${counts.join(' and in ')}.`, cure);
}

/** A name does not show which file a server had loaded. */
export function assertSameModels(shards: readonly Bundle[]): void {
  for (const key of new Set(shards.flatMap(({ run }) => run.models.map((model) => model.key)))) {
    const seen = shards.flatMap((shard) => sightingsOf(shard, key));
    const change = changeBetween(seen, seen);
    if (change === null) continue;
    throw new InputError(`The shards ran on different models: "${key}" ${change}.`, 'Run the odd shard again.');
  }
}

/** Differences that leave the trials valid, though their times may not compare. */
export function machineDifferences(runs: readonly RunRecord[]): string[] {
  const aspects: Record<string, (run: RunRecord) => string> = {
    'trialbox versions': ({ versions }) => versions.trialbox,
    engines: ({ engine }) => engine.name,
    GPUs: ({ gpus }) => gpus.map(({ name }) => name).join(' + ') || 'none',
  };
  return Object.entries(aspects).flatMap(([what, valueOf]) => {
    const values = [...new Set(runs.map(valueOf))];
    return values.length > 1 ? [`The shards had different ${what}: ${listSome(values, 5)}.`] : [];
  });
}
