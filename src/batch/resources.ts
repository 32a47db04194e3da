import path from 'node:path';
import pLimit from 'p-limit';
import type { Agent } from '../agents/agent.js';
import { prepareKit } from '../agents/kits.js';
import { prepareVariant } from '../agents/variant.js';
import { maskOf } from '../bundle/run-schema.js';
import { InputError } from '../common/errors.js';
import type { SecretMask } from '../common/secrets.js';
import type { Engine } from '../sandbox/engine.js';
import type { TaskSource } from '../task/load.js';
import type { ReadyAgent, ReadyTask } from '../trial/context.js';
import { type SampledGpu, sampleModelGpu } from './model-gpu.js';
import type { RunObserver } from './observer.js';
import { preflight } from './preflight.js';
import { type TaskPreparer, type TaskPreparerOptions, openTaskPreparer } from './task-preparer.js';

const TASKS_AT_ONCE = 2;

/** All that trials need from this machine, checked and ready. */
export interface Resources extends SampledGpu {
  engine: Engine;
  tasks: Map<string, ReadyTask>;
  /** The tasks that could not be made ready. */
  setAside: Map<string, { classification: TaskSource['spec']['classification']; reason: string }>;
  /** With the tokens that each one's first request takes, where a preflight has measured them. */
  agents: Map<string, ReadyAgent & { promptTokens: number | null }>;
  mask: SecretMask;
  tempDir: string;
}

export interface ResourcesOptions extends TaskPreparerOptions {
  sources: readonly TaskSource[];
  agents: readonly Agent[];
  /** A task that cannot be made ready is set aside, and does not stop the run. */
  setsAside: boolean;
  observer: RunObserver;
}

/** A task's own fault sets it aside, as long as another is left. Any other failure is thrown. */
async function readyTasks(
  { sources, signal, setsAside, observer }: ResourcesOptions,
  preparer: TaskPreparer,
): Promise<{ tasks: ReadyTask[]; setAside: Resources['setAside'] }> {
  const limit = pLimit(TASKS_AT_ONCE);
  const failures: unknown[] = [];
  const faults = new Map<TaskSource, InputError>();
  const ready = async (source: TaskSource): Promise<ReadyTask[]> => {
    try {
      return failures.length > 0 || signal.aborted ? [] : [await preparer.ready(source)];
    } catch (error) {
      if (setsAside && error instanceof InputError) faults.set(source, error);
      else failures.push(error);
      return [];
    }
  };
  // Every sandbox that has been started is waited for, so that none outlives a failure.
  const tasks = (await Promise.all(sources.map((source) => limit(ready, source)))).flat();
  signal.throwIfAborted();
  if (tasks.length === 0) failures.push(...faults.values());
  if (failures.length > 0) throw failures[0];
  const setAside: Resources['setAside'] = new Map();
  for (const [{ id, spec }, { message }] of faults) {
    observer.onWarning(`The task ${id} is set aside, and the run goes on without it.\n${message}`);
    setAside.set(id, { classification: spec.classification, reason: message });
  }
  return { tasks, setAside };
}

async function readyAgent(
  agent: Agent,
  tasks: readonly ReadyTask[],
  { config, observer }: ResourcesOptions,
): Promise<ReadyAgent & { promptTokens: number | null }> {
  const unchecked = agent.kindName === 'reference' ? tasks.find(({ task }) => task.solution === null) : undefined;
  if (unchecked) {
    throw new InputError(
      `The agent "${agent.name}" needs ${path.join(unchecked.task.hiddenDir, 'solution.patch')}.`,
      'Add it, or leave the task out with --task.',
    );
  }
  const onStatus = (line: string): void => observer.onStatus(line);
  const engine = tasks[0]?.spec.engine;
  const own = { hide: [config.hiddenTests, config.runs], mountsAsUid: engine?.mountsAsUid, arch: engine?.remote?.arch };
  const variant = await prepareVariant(agent, onStatus, own);
  const ready = { agent, variant, kit: await prepareKit(agent, onStatus, own) };
  let promptTokens: number | null = null;
  const distinctSpecs = new Map(tasks.map(({ spec }) => [JSON.stringify([spec.image.id, spec.env]), spec]));
  for (const spec of distinctSpecs.values()) {
    promptTokens = (await preflight(ready, spec, onStatus))?.promptTokens ?? null;
  }
  return { ...ready, promptTokens };
}

export async function openResources(options: ResourcesOptions, engine: Engine): Promise<Resources> {
  const { config, signal } = options;
  const preparer = await openTaskPreparer(options, engine);
  const { tempDir } = preparer;
  const { gpu, gpuMachine } = await sampleModelGpu(config, engine.remote);
  options.defer(() => gpu.stop());

  const { tasks, setAside } = await readyTasks(options, preparer);
  const agents: Resources['agents'] = new Map();
  for (const agent of options.agents) {
    signal.throwIfAborted();
    agents.set(agent.name, await readyAgent(agent, tasks, options));
  }
  return {
    engine,
    tasks: new Map(tasks.map((ready) => [ready.task.id, ready])),
    setAside,
    agents,
    gpu,
    gpuMachine,
    mask: maskOf({ config }),
    tempDir,
  };
}
