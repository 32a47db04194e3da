// One process's work on one run: getting ready, and then running what is pending.
import { setMaxListeners } from 'node:events';
import type { Agent } from '../agents/agent.js';
import { reviewAgent } from '../agents/agents.js';
import { signAsConfigured } from '../bundle/integrity/sign.js';
import { isCounted, isExcluded } from '../bundle/outcome.js';
import { type Bundle, readBundle } from '../bundle/reader.js';
import { sealRun } from '../bundle/run-folder.js';
import { openRunLog } from '../bundle/run-log.js';
import { type PlannedTrial, type RunRecord, recipientsOf } from '../bundle/run-schema.js';
import { ExplainedError, messageOf } from '../common/errors.js';
import { leastConcurrency } from '../config/concurrency.js';
import type { Config } from '../config/schema.js';
import { CHARS_PER_TOKEN } from '../gateway/token-count.js';
import { DoesNotFitError } from '../models/out-of-memory.js';
import type { TaskSource } from '../task/load.js';
import { fullPrompt } from '../task/prompt.js';
import { noGpuMonitor } from '../telemetry/gpu-monitor.js';
import type { ReadyModel } from '../trial/context.js';
import { Claims, clearClaims, hasLiveClaims, runningTrials } from './claims.js';
import type { CleanUp } from '../common/clean-ups.js';
import { assertNotForwarded } from './clearance.js';
import { machineOf } from './machines.js';
import { ABSENT_GPU } from './model-gpu.js';
import { ModelPool } from './model-pool.js';
import { type RunObserver, SILENT, completeObserver } from './observer.js';
import { lastAttempts, pendingTrials, trialsInScope } from './pending.js';
import { assertRoom } from './preflight.js';
import { followRun } from './follow-run.js';
import { groupsOfRace } from './race-rounds.js';
import { groupsInOrder } from './rounds.js';
import { assertSameModel } from './same-setups.js';
import { type Batch, GroupScheduler, TRIALS_BESIDE } from './scheduler.js';
import { recordSetAside } from './set-aside.js';
import { mixedModels } from '../stats/setup-identity.js';
import { writeSummary } from '../stats/summary.js';
import { Spending, assertPriced } from './spending.js';
import { Supplies, SuppliesLostError } from './supplies.js';
import { chooseEngine } from './task-preparer.js';
import { type Resources, openResources } from './resources.js';
import { waitsIn } from './waits.js';

/** About 25 days. Node fires a longer timer at once. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

export interface SessionOptions {
  observer?: RunObserver | undefined;
  /** Stops the agents at work. Their trials are recorded as interrupted. */
  signal?: AbortSignal | undefined;
  /** Nothing runs past this time. */
  until?: Date | undefined;
  /** Once the run has cost this much, no more trials of a model with a price begin. */
  maxCost?: number | undefined;
  /** Run only this share of the plan. */
  shard?: RunRecord['shard'] | undefined;
  /** Give trials that were excluded after their last retry another go. */
  retryExcluded?: boolean | undefined;
  /** A task that cannot be made ready stops all, and is not set aside. */
  needsEveryTask?: boolean | undefined;
  /** Stay until the trials that other processes have taken are finished. On by default. */
  waitForOthers?: boolean | undefined;
}

export interface SessionInputs {
  config: Config;
  configDir: string;
  sources: readonly TaskSource[];
  agents: readonly Agent[];
}

export interface RunResult extends Bundle {
  /** Why trials were left to do. */
  problems: string[];
  /** The deadline, if trials were left because of it. */
  stoppedFor?: Date | undefined;
}

/** Writes what is derived from the trials, and reads the run back. */
export async function finishRun(runDir: string, problems: readonly string[] = []): Promise<RunResult> {
  const bundle = readBundle(runDir);
  const finished = new Set(bundle.trials.filter(({ outcome }) => isCounted(outcome)).map(({ id }) => id));
  clearClaims(runDir, finished, pendingTrials(bundle, () => 1).length === 0);
  const unwritten = await Promise.all([sealRun(runDir, bundle.run), writeSummary(bundle)]).then(
    () => [],
    (error: unknown) => [`The sums and the summary of ${runDir} cannot be written: ${messageOf(error)}`],
  );
  // Of several processes on one run, the last to end signs it.
  const unsigned = hasLiveClaims(runDir) ? [] : await signAsConfigured(bundle);
  return {
    ...bundle,
    problems: [
      ...new Set([...problems, ...bundle.damaged.values(), ...mixedModels(bundle), ...unwritten, ...unsigned]),
    ],
  };
}

export class Session {
  readonly warnings = new Set<string>();
  readonly observer: RunObserver;
  readonly models: ModelPool;
  private readonly stopping = new AbortController();
  private readonly cleanUps: CleanUp[] = [];

  constructor(
    private readonly inputs: SessionInputs,
    private readonly options: SessionOptions,
  ) {
    const { signal, until } = options;
    const observer = completeObserver(options.observer);
    const onWarning = (message: string): void => {
      if (this.warnings.has(message)) return;
      this.warnings.add(message);
      observer.onWarning(message);
    };
    this.observer = { ...observer, onWarning };
    const stop = (): void => this.stopping.abort();
    const timer = until && setTimeout(stop, Math.min(until.getTime() - Date.now(), LONGEST_TIMER_MS));
    setMaxListeners(0, this.stopping.signal);
    signal?.addEventListener('abort', stop);
    if (signal?.aborted) stop();
    this.models = new ModelPool({ ...inputs, observer: this.observer, signal: this.stopping.signal });
    this.cleanUps.push(() => {
      clearTimeout(timer);
      signal?.removeEventListener('abort', stop);
      return this.models.close();
    });
  }

  get signal(): AbortSignal {
    return this.stopping.signal;
  }

  /** Fails, with one clear message, on anything that would fail these trials. The quick checks come first. */
  async prepare(trials: readonly PlannedTrial[], checkModels: boolean = true): Promise<Resources> {
    const { observer } = this;
    assertPriced(this.inputs.config, this.options.maxCost);
    for (const agent of this.inputs.agents) for (const warning of reviewAgent(agent)) observer.onWarning(warning);
    const options = {
      ...this.inputs,
      observer,
      setsAside: !this.options.needsEveryTask,
      signal: this.stopping.signal,
      defer: (cleanUp: CleanUp) => void this.cleanUps.push(cleanUp),
    };
    const chosen = await chooseEngine(options);
    this.models.sandboxHost = chosen.remote;
    if (checkModels) await this.models.check([...new Set(trials.flatMap(({ model }) => model ?? []))]);
    for (const { server } of this.models.checked) await assertNotForwarded(this.inputs.sources, server);
    const earlier = new Set(this.warnings);
    const resources = await openResources(options, chosen);
    // What was said while tasks were got ready may name their files, so run.json must not keep it.
    for (const said of this.warnings) if (!earlier.has(said)) this.warnings.delete(said);
    for (const model of this.models.checked) this.assertRoomIn(model, resources);

    const gaps = [...resources.tasks.values()].flatMap(({ boundaries }) =>
      boundaries.checks.filter(({ enforced }) => !enforced),
    );
    for (const { name, detail } of gaps)
      observer.onWarning(`The ${name} limit is not enforced: ${detail}. "trialbox doctor" has the cure.`);
    if (resources.gpu.notice !== null) observer.onStatus(resources.gpu.notice);
    this.stopping.signal.throwIfAborted();
    return resources;
  }

  /** `regrades` is how many regrades the run had when its tasks were read. */
  async execute(runDir: string, resources: Resources, regrades: number = 0): Promise<RunResult> {
    const { config } = this.inputs;
    const { shard, until, retryExcluded = false, waitForOthers = true } = this.options;
    const { signal } = this.stopping;
    const bundle = readBundle(runDir);
    const lastAttemptOf = lastAttempts(bundle, config.retries, retryExcluded);
    const pending = pendingTrials(bundle, lastAttemptOf, shard);
    const isReady = ({ task }: PlannedTrial): boolean => resources.tasks.has(task);
    const runLog = openRunLog(runDir, resources.mask, recipientsOf(bundle.run));
    const { log } = runLog;
    const claims = new Claims(runDir);
    this.cleanUps.push(
      () => runLog.close(),
      () => claims.close(),
    );
    const supplies = await Supplies.count([...resources.tasks.values()], [...resources.agents.values()]);
    const batch: Batch = {
      supplies,
      spending: new Spending(config, this.options.maxCost, bundle),
      runDir,
      config,
      resources,
      claims,
      log,
      signal,
      lastAttemptOf,
      waitForOthers,
      regrades,
      observer: this.observer,
    };
    const failed = new Map<string | null, string>();
    log.info({ pending: pending.length, engine: resources.engine.name }, 'session started');
    this.observer.onStart({
      runDir,
      total: trialsInScope(bundle, shard).length,
      pending: pending.length,
      gpu: resources.gpu,
      isRace: bundle.run.race !== undefined,
    });

    await recordSetAside(
      batch,
      pending.filter((trial) => !isReady(trial)),
    );
    let measuredIdleWith: ReadyModel | null = null;
    const excluded = new Set(bundle.trials.flatMap(({ id, outcome }) => (isExcluded(outcome) ? id : [])));
    const deadline = until?.getTime() ?? null;
    const read = followRun(bundle);
    const groups = bundle.run.race
      ? groupsOfRace({
          read,
          deadline,
          retries: pending.filter((trial) => isReady(trial) && excluded.has(trial.id)),
          isRunnable: (trial) => isReady(trial) && resources.agents.has(trial.agent) && !failed.has(trial.model),
          taken: () => (waitForOthers ? new Map() : runningTrials(runDir)),
          fewest: leastConcurrency(config) + TRIALS_BESIDE,
          onStatus: (line) => this.observer.onStatus(line),
        })
      : groupsInOrder(pending.filter(isReady), deadline);
    for (const { model: key, trials, onLoaded } of groups) {
      if (signal.aborted) break;
      if (failed.has(key)) continue;
      const load = async (): Promise<GroupScheduler> => {
        const model = key === null ? null : await this.models.use(key);
        if (model) assertSameModel(read(), model, this.observer);
        if (model) this.assertRoomIn(model, resources);
        const machine = model ? await machineOf(model.server, resources.engine.remote) : 'here';
        const gpu = machine === resources.gpuMachine ? resources.gpu : noGpuMonitor(ABSENT_GPU);
        if (model && model !== measuredIdleWith) {
          if (gpu.devices.length < resources.gpu.devices.length)
            this.observer.onStatus(`The model "${key}" ${ABSENT_GPU}`);
          await gpu.measureIdle(() => model.server.hasOtherModels());
        }
        measuredIdleWith = model;
        onLoaded?.();
        return new GroupScheduler({ ...batch, resources: { ...resources, gpu } }, model, machine);
      };
      try {
        const scheduler = await (key === null ? load() : waitsIn(runDir)({ kind: 'loading', name: key }, load));
        await scheduler.run(trials);
      } catch (error) {
        if (error instanceof SuppliesLostError) {
          await supplies.removeIncomplete();
          throw error;
        }
        if (error instanceof DoesNotFitError) {
          this.observer.onWarning(error.message);
          await recordSetAside(batch, trials, error);
          continue;
        }
        // The other models still run after one has failed.
        log.error(error instanceof ExplainedError ? { error: error.message } : { err: error }, 'group given up');
        if (!signal.aborted) failed.set(key, messageOf(error));
      }
    }
    const result = await finishRun(runDir, [...failed.values()]);
    const isLeft =
      failed.size === 0 && !this.options.signal?.aborted && pendingTrials(result, lastAttemptOf, shard).length > 0;
    return { ...result, stoppedFor: isLeft ? until : undefined };
  }

  /** For a run whose trials are left to other processes: only this one knows why a task was set aside. */
  async leaveToOthers(runDir: string, resources: Resources): Promise<RunResult> {
    const claims = new Claims(runDir);
    const batch = { runDir, config: this.inputs.config, resources, claims, observer: SILENT, lastAttemptOf: () => 1 };
    const trials = pendingTrials(readBundle(runDir), batch.lastAttemptOf).filter(
      ({ task }) => !resources.tasks.has(task),
    );
    await recordSetAside(batch, trials).finally(() => claims.close());
    return finishRun(runDir);
  }

  async close(): Promise<void> {
    for (const cleanUp of this.cleanUps.splice(0).reverse()) {
      await Promise.resolve()
        .then(cleanUp)
        .catch((error: unknown) => this.observer.onWarning(`Cleaning up failed: ${messageOf(error)}`));
    }
  }

  private assertRoomIn(model: ReadyModel, { agents }: Resources): void {
    const taskTokens = Math.ceil(
      Math.max(...this.inputs.sources.map(({ prompt }) => fullPrompt(prompt).length)) / CHARS_PER_TOKEN,
    );
    for (const ready of agents.values())
      if (ready.promptTokens !== null) assertRoom(ready, ready.promptTokens + taskTokens, model);
  }
}
