import { realpathSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import path from 'node:path';
import pLimit from 'p-limit';
import type { Agent } from '../agents/agent.js';
import { prepareKit } from '../agents/kits.js';
import { HostError, InputError, messageOf } from '../common/errors.js';
import { SecretMask } from '../common/secrets.js';
import type { Config, SandboxConfig } from '../config/schema.js';
import { baselineFor } from '../grading/baseline.js';
import { type Boundaries, assertBoundaries, probeBoundaries } from '../sandbox/boundaries.js';
import type { Engine, Limits } from '../sandbox/engine.js';
import { openEngine } from '../sandbox/engines.js';
import { makeTempDir } from '../sandbox/ownership.js';
import { armReaper, reapLeftovers } from '../sandbox/reaper.js';
import { prepareRuntime } from '../sandbox/runtime.js';
import { Sandbox, type SandboxSpec } from '../sandbox/sandbox.js';
import type { ImageSource } from '../task/dockerfile.js';
import { imageFor } from '../task/image.js';
import type { TaskSource } from '../task/load.js';
import { DependencyProvider } from '../task/setup/provider.js';
import { freezeTask } from '../task/task.js';
import { type GpuMonitor, startGpuMonitor } from '../telemetry/gpu-monitor.js';
import type { ReadyAgent, ReadyTask } from '../trial/context.js';
import type { RunObserver } from './observer.js';
import { preflight } from './preflight.js';

const TASKS_AT_ONCE = 2;

/** All that trials need from this machine, checked and ready. */
export interface Workbench {
  engine: Engine;
  tasks: Map<string, ReadyTask>;
  /** With the tokens that each one's first request takes, where a preflight has measured them. */
  agents: Map<string, ReadyAgent & { promptTokens: number | null }>;
  gpu: GpuMonitor;
  mask: SecretMask;
  tempDir: string;
}

export interface WorkbenchOptions {
  config: Config;
  /** What the paths under `setup` are relative to. */
  configDir: string;
  sources: readonly TaskSource[];
  agents: readonly Agent[];
  observer: RunObserver;
  signal: AbortSignal;
  /** Takes what must be undone at the end, in the order it was done. */
  defer(cleanUp: () => Promise<void> | void): void;
}

export function limitsOf({ cpus, memory, processes, disk }: SandboxConfig): Limits {
  return { cpus, memoryBytes: memory, processes, diskBytes: disk };
}

export function foldersToHide({ tasks, hiddenTests, runs }: Config): string[] {
  return [tasks, hiddenTests, runs];
}

/** Starts an empty sandbox and looks around in it. */
export async function probeEmptySandbox(spec: SandboxSpec): Promise<Boundaries> {
  const sandbox = await Sandbox.prepare(spec).catch((error: unknown) => {
    throw new HostError(
      `A sandbox of ${spec.image.name} does not start on ${spec.engine.name}: ${messageOf(error).trim()}`,
      'If that names no cause: an image needs /bin/sh, and a daemon must see the files of this machine.',
    );
  });
  try {
    return await probeBoundaries(sandbox, spec);
  } finally {
    await sandbox.destroy();
  }
}

/** The first engine that can run every task's image. */
export function chooseEngine({
  config,
  sources,
  observer,
  signal,
}: Pick<WorkbenchOptions, 'config' | 'sources' | 'observer' | 'signal'>): Promise<Engine> {
  return openEngine(config.sandbox.engine, config.sandbox.runtime, async (candidate) => {
    const keyOf = ({ dir, spec }: TaskSource): unknown => (spec.dockerfile === undefined ? spec.image : { dir });
    for (const source of new Map(sources.map((one) => [keyOf(one), one])).values())
      await imageFor(source, candidate, config, (line) => observer.onStatus(line), signal);
  });
}

/** Makes tasks ready one by one, on one engine. */
export interface TaskBench {
  engine: Engine;
  tempDir: string;
  /** A sandbox of the task's image, with none of its variables or dependencies. */
  bareSpec(source: ImageSource): Promise<SandboxSpec>;
  /** Freezes the task, and gets its image, dependencies and baseline. A failure does not affect other tasks. */
  ready(source: TaskSource): Promise<ReadyTask>;
}

export interface TaskBenchOptions extends Pick<WorkbenchOptions, 'config' | 'configDir' | 'signal' | 'defer'> {
  observer: Pick<RunObserver, 'onStatus' | 'onWarning'>;
}

/** With no `chosen` engine, it takes the first that works. */
export async function openTaskBench(options: TaskBenchOptions, chosen?: Engine): Promise<TaskBench> {
  const { config, observer, signal } = options;
  const onStatus = (line: string): void => observer.onStatus(line);
  const engine =
    chosen ??
    (await openEngine(config.sandbox.engine, config.sandbox.runtime, async (candidate) => {
      if (config.sandbox.engine === 'auto') await candidate.image(config.sandbox.image, onStatus);
    }));
  options.defer(armReaper(engine));
  const reap = (): Promise<void> =>
    reapLeftovers(engine).catch((error: unknown) =>
      observer.onWarning(`Leftover sandboxes remain: ${messageOf(error)}`),
    );
  await reap();
  options.defer(reap);
  const tempDir = await makeTempDir();
  options.defer(() => rm(tempDir, { recursive: true, force: true }));

  const common = {
    engine,
    runtime: await prepareRuntime(),
    limits: limitsOf(config.sandbox),
    hide: foldersToHide(config),
  };
  const probes = new Map<string, Promise<Boundaries>>();
  const provider = new DependencyProvider({
    config: config.setup,
    configDir: options.configDir,
    modelUrls: Object.values(config.models).map(({ url }) => url),
    tempDir,
    signal,
    onStatus,
    onWarning: (message) => observer.onWarning(message),
  });
  let frozen = 0;
  const bareSpec = async (source: ImageSource): Promise<SandboxSpec> => ({
    ...common,
    image: await imageFor(source, engine, config, onStatus, signal),
  });
  const ready = async (source: TaskSource): Promise<ReadyTask> => {
    const bare = await bareSpec(source);
    const { image } = bare;
    const probe = probes.get(image.id) ?? probeEmptySandbox(bare);
    probes.set(image.id, probe);
    const freezing = freezeTask(source, path.join(tempDir, 'tasks', String(frozen++)));
    // Both are waited for, so that neither outlives the other's failure.
    await Promise.allSettled([probe, freezing]);
    const boundaries = await probe;
    assertBoundaries(boundaries, source.spec.classification, engine);
    const task = await freezing;
    const { spec, hints } = await provider.provide(task, bare);
    const onMeasure = (): void => onStatus(`Checking the task ${task.id} (once)`);
    const baseline = await baselineFor(task, spec, signal, onMeasure).catch((error: unknown) => {
      if (error instanceof InputError) error.message = [error.message, ...hints].join('\n');
      throw error;
    });
    return { task, spec, boundaries, baseline };
  };
  return { engine, tempDir, bareSpec, ready };
}

async function readyTasks({ sources, signal }: WorkbenchOptions, bench: TaskBench): Promise<ReadyTask[]> {
  const limit = pLimit(TASKS_AT_ONCE);
  let failure: unknown = null;
  // Every sandbox that has been started is waited for, so that none outlives a failure.
  const results = await Promise.all(
    sources.map((source) =>
      limit(() =>
        failure !== null || signal.aborted
          ? null
          : bench.ready(source).catch((error: unknown) => void (failure ??= error)),
      ),
    ),
  );
  signal.throwIfAborted();
  if (failure !== null) throw failure as Error;
  return results.flatMap((result) => result ?? []);
}

async function readyAgent(
  agent: Agent,
  tasks: readonly ReadyTask[],
  { config, observer }: WorkbenchOptions,
): Promise<ReadyAgent & { promptTokens: number | null }> {
  const unchecked = agent.kindName === 'reference' ? tasks.find(({ task }) => task.solution === null) : undefined;
  if (unchecked) {
    throw new InputError(
      `The agent "${agent.name}" needs ${path.join(unchecked.task.hiddenDir, 'solution.patch')}.`,
      'Add it, or leave the task out with --task.',
    );
  }
  const onStatus = (line: string): void => observer.onStatus(line);
  const kit = await prepareKit(agent, onStatus);
  const exposed =
    kit && [config.hiddenTests, config.runs].find((dir) => `${realOrSame(dir)}/`.startsWith(path.join(kit.dir, '/')));
  if (exposed)
    throw new InputError(
      `agents.${agent.name}.kit would show ${exposed} to the agent.`,
      'Give the agent a folder of its own.',
    );
  let promptTokens: number | null = null;
  for (const spec of new Map(
    tasks.map((task) => [JSON.stringify([task.spec.image.id, task.spec.env]), task.spec]),
  ).values()) {
    promptTokens = (await preflight({ agent, kit }, spec, onStatus))?.promptTokens ?? null;
  }
  return { agent, kit, promptTokens };
}

function realOrSame(place: string): string {
  try {
    return realpathSync(place);
  } catch {
    return place;
  }
}

export async function openWorkbench(options: WorkbenchOptions, engine: Engine): Promise<Workbench> {
  const { config, signal } = options;
  const bench = await openTaskBench(options, engine);
  const { tempDir } = bench;
  const gpu = await startGpuMonitor();
  options.defer(() => gpu.stop());

  const tasks = await readyTasks(options, bench);
  const agents: Workbench['agents'] = new Map();
  for (const agent of options.agents) {
    signal.throwIfAborted();
    agents.set(agent.name, await readyAgent(agent, tasks, options));
  }
  const mask = new SecretMask(
    Object.values(config.models).map(({ apiKeyEnv }) => apiKeyEnv && process.env[apiKeyEnv]?.trim()),
  );
  return { engine, tasks: new Map(tasks.map((ready) => [ready.task.id, ready])), agents, gpu, mask, tempDir };
}
