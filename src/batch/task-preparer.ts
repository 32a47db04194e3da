// Makes tasks ready to be tried: an engine, their images, dependencies and baselines.
import { rm } from 'node:fs/promises';
import path from 'node:path';
import { HostError, InputError, messageOf } from '../common/errors.js';
import { Once } from '../common/once.js';
import type { Config, SandboxConfig } from '../config/schema.js';
import { baselineFor } from '../grading/baseline.js';
import type { Experiences } from '../grading/measure.js';
import { type Boundaries, assertBoundaries, probeBoundaries } from '../sandbox/boundaries.js';
import type { Engine, Image, Limits } from '../sandbox/engine.js';
import { openEngine } from '../sandbox/engines.js';
import { makeTempDir } from '../common/temp-dir.js';
import { armReaper, reapLeftovers } from '../sandbox/reaper.js';
import { withQuickStart } from '../sandbox/remote/quick-start.js';
import { prepareRuntime } from '../sandbox/runtime.js';
import { Sandbox, type SandboxSpec } from '../sandbox/sandbox.js';
import type { ImageSource } from '../task/dockerfile.js';
import { imageFor } from '../task/image.js';
import { describeKeptOut } from '../task/kept-out.js';
import type { TaskSource } from '../task/load.js';
import { ServiceProvider } from '../task/services/equip.js';
import { hostServerFor } from '../task/services/host-servers.js';
import { serviceImageSources } from '../task/services/image-sources.js';
import { DependencyProvider } from '../task/setup/provider.js';
import { Snapshots } from '../task/snapshot.js';
import { type Task, freezeTask } from '../task/task.js';
import { dockerfileFor, toolchainsOf } from '../task/toolchains.js';
import { buildVerifierImage } from '../task/verifier-image.js';
import type { ReadyTask } from '../trial/context.js';
import type { CleanUp } from '../common/clean-ups.js';
import { assertDaemonCleared } from './clearance.js';
import type { RunObserver } from './observer.js';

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
      'If that names no cause: an image needs /bin/sh, and a daemon that cannot see the files of this machine needs TRIALBOX_TRANSPORT=stream.',
    );
  });
  try {
    return await probeBoundaries(sandbox, spec);
  } finally {
    await sandbox.destroy();
  }
}

/** The same for tasks that are sure to have the same image. */
const imageKeyOf = ({ dir, spec, service }: ImageSource): string =>
  JSON.stringify(
    spec.dockerfile === undefined
      ? (spec.image ?? [dockerfileFor(toolchainsOf(spec)), spec.toolchains])
      : { dir, service },
  );

/** The first engine that can run every task's image. */
export function chooseEngine({
  config,
  sources,
  observer,
  signal,
  setsAside = false,
}: Pick<TaskPreparerOptions, 'config' | 'observer' | 'signal'> & {
  sources: readonly TaskSource[];
  setsAside?: boolean;
}): Promise<Engine> {
  return openEngine(config.sandbox.engine, config.sandbox.runtime, async (candidate) => {
    assertDaemonCleared(sources, candidate, config.sandbox);
    const needsImage = ({ spec, service = '' }: ImageSource): boolean =>
      !hostServerFor(candidate, spec.services?.[service]);
    const distinct = new Map(
      sources
        .flatMap((one) => [one, ...serviceImageSources(one).filter(needsImage)])
        .map((one) => [imageKeyOf(one), one]),
    );
    // An image that does not build is its task's fault, which is met again when that task is made ready.
    const passOver = (error: unknown): void => {
      if (!(setsAside && distinct.size > 1 && candidate.buildTaskImage && error instanceof InputError)) throw error;
    };
    for (const source of distinct.values())
      await imageFor(source, candidate, config, (line) => observer.onStatus(line), signal).catch(passOver);
  });
}

/** Makes tasks ready one by one, on one engine. */
export interface TaskPreparer {
  engine: Engine;
  tempDir: string;
  /** A sandbox of the task's image, with none of its variables or dependencies. */
  bareSpec(source: ImageSource): Promise<SandboxSpec>;
  /** All that `ready` does but the baseline. `hints` may explain it if the task's tests do not work. */
  equip(source: TaskSource): Promise<Omit<ReadyTask, 'baseline'> & { hints: string[] }>;
  /** Freezes the task, and gets its image, dependencies and baseline. A failure does not affect other tasks. */
  ready(source: TaskSource, known?: Experiences): Promise<ReadyTask>;
}

export interface TaskPreparerOptions {
  config: Config;
  /** What the paths under `setup` are relative to. */
  configDir: string;
  signal: AbortSignal;
  /** Takes what must be undone at the end, in the order it was done. */
  defer(cleanUp: CleanUp): void;
  observer: Pick<RunObserver, 'onStatus' | 'onWarning'>;
}

/** With no `chosen` engine, it takes the first that works. */
export async function openTaskPreparer(options: TaskPreparerOptions, chosen?: Engine): Promise<TaskPreparer> {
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
    runtime: await prepareRuntime(engine, onStatus),
    onStatus,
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
  const snapshots = new Snapshots(path.join(tempDir, 'snapshots'));
  const images = new Once<Image>();
  let frozen = 0;
  const bareSpec = async (source: ImageSource): Promise<SandboxSpec> => {
    assertDaemonCleared([source], engine, config.sandbox);
    const image = await images.of(imageKeyOf(source), async () =>
      withQuickStart({ ...common, image: await imageFor(source, engine, config, onStatus, signal) }),
    );
    return { ...common, image };
  };
  const serviceProbes = new Once<Boundaries>();
  const services = new ServiceProvider({
    onWarning: (message) => observer.onWarning(message),
    imageOf: async (source) => (await bareSpec(source)).image,
    probe: async (spec, task) => {
      const key = JSON.stringify([spec.image.id, spec.limits, spec.dependencies?.scratch]);
      assertBoundaries(await serviceProbes.of(key, () => probeEmptySandbox(spec)), task.spec.classification, engine);
    },
  });
  const verifierOf = async (task: Task, { image }: SandboxSpec): Promise<SandboxSpec['verifier']> => {
    const bare = await buildVerifierImage(task, image, bareSpec);
    if (bare === undefined) return undefined;
    assertBoundaries(await probeEmptySandbox(bare), task.spec.classification, engine);
    const { env, dependencies } = (await provider.provide(task, bare)).spec;
    return { image: bare.image, env, dependencies };
  };
  const equip: TaskPreparer['equip'] = async (source) => {
    const bare = await bareSpec(source);
    const { image } = bare;
    const probe = probes.get(image.id) ?? probeEmptySandbox(bare);
    probes.set(image.id, probe);
    const freezing = freezeTask(source, path.join(tempDir, 'tasks', String(frozen++)), snapshots);
    // Both are waited for, so that neither outlives the other's failure.
    await Promise.allSettled([probe, freezing]);
    const boundaries = await probe;
    assertBoundaries(boundaries, source.spec.classification, engine);
    const task = await freezing;
    if (task.keptOut.length > 0) observer.onWarning(describeKeptOut(task.id, task.keptOut));
    const { spec, hints } = await provider.provide(task, bare);
    const withServices = await services.provide(task, spec);
    return { task, boundaries, hints, spec: { ...withServices, verifier: await verifierOf(task, bare) } };
  };
  const ready: TaskPreparer['ready'] = async (source, known) => {
    const { task, spec, boundaries, hints } = await equip(source);
    const onMeasure = (): void => onStatus(`Checking the task ${task.id} (once)`);
    const baseline = await baselineFor(task, spec, signal, onMeasure, known).catch((error: unknown) => {
      if (error instanceof InputError) error.message = [error.message, ...hints].join('\n');
      throw error;
    });
    return { task, spec, boundaries, baseline };
  };
  return { engine, tempDir, bareSpec, equip, ready };
}
