import type { Agent } from '../agents/agent.js';
import { encrypterFor } from '../bundle/encryption.js';
import type { PlannedTrial } from '../bundle/run-schema.js';
import { InputError } from '../common/errors.js';
import { shuffled } from '../common/random.js';
import { listSome, sha256 } from '../common/text.js';
import type { Config } from '../config/schema.js';
import type { TaskSource } from '../task/load.js';
import { assertCleared } from './clearance.js';

const LARGEST_PLAN = 100_000;

function slugOf(name: string): string {
  const slug = name
    .normalize('NFKD')
    .replace(/\p{M}/gu, '')
    .replace(/[^\w.-]+|_{2,}|_$/g, '-')
    .replace(/^[._-]+/, '');
  return slug.slice(0, 60) || 'x';
}

/** A safe folder name. Where names had to be changed for that, a digest keeps different trials apart. */
export function trialIdOf({ task, agent, model, repetition }: Omit<PlannedTrial, 'id'>): string {
  const names = [task, agent, ...(model === null ? [] : [model])];
  const slugs = names.map(slugOf);
  const digest = slugs.every((slug, at) => slug === names[at]) ? '' : `-${sha256(JSON.stringify(names)).slice(0, 8)}`;
  return `${slugs.join('__')}__${repetition}${digest}`;
}

function modelsFor(agent: Agent, { models }: Config): (string | null)[] {
  const keys = Object.keys(models);
  if (agent.kind.model === 'required' && keys.length === 0) {
    throw new InputError(
      `The agent "${agent.name}" needs a model.`,
      'Add --model-url http://127.0.0.1:8080/v1, or a "models" entry to trialbox.yaml.',
    );
  }
  return agent.kind.model === 'unused' || keys.length === 0 ? [null] : keys;
}

/** Throws unless the config protects these tasks as their classes demand. */
export async function assertProtected(tasks: readonly TaskSource[], { encryption }: Config): Promise<void> {
  if (encryption) {
    // It throws for a recipient that cannot be used.
    await encrypterFor(encryption.recipients);
    return;
  }
  const exposed = tasks.filter(({ spec }) => spec.classification === 'confidential').map(({ id }) => id);
  if (exposed.length === 0) return;
  throw new InputError(
    `A confidential task needs encryption, and there is none for ${listSome(exposed)}.`,
    'Make a key with "age-keygen -o key.txt", and add "encryption: { recipients: [age1…] }" to the config of a new run.',
  );
}

/**
 * Tasks × agents × models × repeats. Trials are grouped by model, so that each loads once. Within a model the seed
 * orders the tasks, and the agents on each task, so that a warm cache or a hot card favours no agent.
 */
export function planTrials(
  config: Config,
  tasks: readonly TaskSource[],
  agents: readonly Agent[],
  seed: number,
): PlannedTrial[] {
  const setups = agents.flatMap((agent) => modelsFor(agent, config).map((model) => ({ agent: agent.name, model })));
  if (setups.length * tasks.length * config.repeat > LARGEST_PLAN) {
    throw new InputError(
      `The plan has more than ${LARGEST_PLAN} trials.`,
      'Lower "repeat", or narrow it with --task, --agent or --model.',
    );
  }
  const groups = Object.entries(config.models).filter(([key]) => setups.some(({ model }) => model === key));
  for (const [key, model] of groups) assertCleared(tasks, key, model);

  const units = Array.from({ length: config.repeat }, (_, index) => index + 1).flatMap((repetition) =>
    shuffled(tasks, `${seed}:${repetition}`, ({ id }) => id).map(({ id }) => ({ task: id, repetition })),
  );
  return [...groups.map(([key]) => key), null].flatMap((key) => {
    const group = setups.filter(({ model }) => model === key);
    return units.flatMap(({ task, repetition }) =>
      shuffled(group, `${seed}:${repetition}:${task}`, ({ agent }) => agent).map(({ agent, model }) => {
        const trial = { task, agent, model, repetition };
        return { id: trialIdOf(trial), ...trial };
      }),
    );
  });
}
