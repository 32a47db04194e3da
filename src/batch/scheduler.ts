import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import { trialDir } from '../bundle/layout.js';
import { readRegrades, readTrial } from '../bundle/reader.js';
import type { PlannedTrial } from '../bundle/run-schema.js';
import type { TrialRecord } from '../bundle/trial-schema.js';
import { HostError, messageOf } from '../common/errors.js';
import { leastConcurrency } from '../config/concurrency.js';
import type { Config } from '../config/schema.js';
import { ModelWatch } from '../models/model-watch.js';
import type { Sandbox } from '../sandbox/sandbox.js';
import type { ReadyModel } from '../trial/context.js';
import { runTrial } from '../trial/trial.js';
import type { Claims } from './claims.js';
import { assertNotForwarded } from './clearance.js';
import type { Cores } from './cores.js';
import { OutageGuard, assertDiskSpace } from './health.js';
import type { RunObserver } from './observer.js';
import type { Machine } from './machines.js';
import { type LastAttemptOf, needsRunning } from './pending.js';
import { hostCores } from './spare-cores.js';
import type { Spending } from './spending.js';
import type { Supplies, TrialSupplies } from './supplies.js';
import { Turns } from './turns.js';
import type { Resources } from './resources.js';
import { waitsIn } from './waits.js';

/** Beside the agents at work, one trial is being prepared and one verified. */
export const TRIALS_BESIDE = 2;
const LOOK_AGAIN_MS = 500;

export interface Batch {
  runDir: string;
  config: Config;
  resources: Resources;
  supplies: Supplies;
  spending: Spending;
  claims: Claims;
  observer: RunObserver;
  log: Logger;
  signal: AbortSignal;
  lastAttemptOf: LastAttemptOf;
  /** Stay until trials that other processes have taken are finished, and take over if those die. */
  waitForOthers: boolean;
  /** How many regrades the run had when its tasks were read. */
  regrades: number;
}

/** Runs the trials of one model. After an error, trials at work finish and no more start; then it is thrown. */
export class GroupScheduler {
  private readonly turns: Turns;
  private readonly health: OutageGuard;
  private readonly cores: Cores;
  private readonly modelWatch: ModelWatch | null;
  private failure: unknown = null;

  constructor(
    private readonly batch: Batch,
    private readonly model: ReadyModel | null,
    modelMachine: Machine = 'here',
  ) {
    const { config, resources, observer, signal } = batch;
    this.turns = new Turns(model?.traffic.slots ?? leastConcurrency(config));
    const whileWaiting = waitsIn(batch.runDir);
    this.health = new OutageGuard(resources.engine, model, { pauseMs: config.pause, observer, signal, whileWaiting });
    this.cores = hostCores(config.sandbox.cpus, model?.server, modelMachine, resources.engine.remote);
    const onWarning = (message: string): void => observer.onWarning(message);
    this.modelWatch =
      model &&
      new ModelWatch(model.server, {
        pauseMs: config.pause,
        signal,
        onWarning,
        whilePaused: (wait) => whileWaiting({ kind: 'model_changed', name: model.server.key }, wait),
      });
  }

  async run(trials: readonly PlannedTrial[]): Promise<void> {
    for (let queue = [...trials]; queue.length > 0 && !this.isStopping;) {
      const next = queue.values();
      const taken = [] as PlannedTrial[];
      const work = async (): Promise<void> => {
        for (const trial of next) if (!this.isStopping && !(await this.claimAndRun(trial))) taken.push(trial);
      };
      await Promise.all(Array.from({ length: Math.min(queue.length, this.turns.places + TRIALS_BESIDE) }, work));
      queue = this.batch.waitForOthers ? taken : [];
      if (queue.length > 0) await sleep(LOOK_AGAIN_MS);
    }
    if (this.failure !== null && !this.batch.signal.aborted) throw this.failure as Error;
  }

  private get isStopping(): boolean {
    return this.failure !== null || this.batch.signal.aborted;
  }

  /** False if another process has the trial. */
  private async claimAndRun(planned: PlannedTrial): Promise<boolean> {
    const { runDir, claims, observer, lastAttemptOf } = this.batch;
    const dir = trialDir(runDir, planned.id);
    try {
      if (!claims.take(planned.id)) return false;
      if (readRegrades(runDir).length !== this.batch.regrades)
        throw new HostError('The run has been regraded meanwhile, so the tests at hand are out of date.');
      // Read only now: another process may have finished it meanwhile.
      for (let record = readTrial(dir); needsRunning(record, lastAttemptOf) && !this.isStopping;) {
        record = await this.attempt(planned, dir);
        if (record === null) break;
        const willRetry = needsRunning(record, lastAttemptOf) && record.outcome !== 'interrupted';
        this.health.note(record.outcome, willRetry);
        observer.onTrialEnd({ ...record, dir }, willRetry);
      }
    } catch (error) {
      this.failure ??=
        error instanceof HostError
          ? error
          : new HostError(`The trial in ${dir} cannot be stored: ${messageOf(error)}`, 'Check that the disk has room.');
    }
    claims.release(planned.id);
    observer.onTrialProgress(planned, null);
    return true;
  }

  private async attempt(planned: PlannedTrial, dir: string): Promise<TrialRecord | null> {
    const { runDir, config, resources, observer, log, signal } = this.batch;
    const task = resources.tasks.get(planned.task);
    const agent = resources.agents.get(planned.agent);
    if (task === undefined || agent === undefined)
      throw new Error('the plan names a task or an agent that the run lacks');
    const ticket = this.turns.take();
    const cores = this.cores.join();
    const supplies = this.stoppingOnLoss(this.batch.supplies.of(task, agent));
    const ensureFit = async (): Promise<void> => {
      this.batch.spending.assertAllows(planned);
      await this.health.ensure();
      await this.modelWatch?.ensure();
      supplies.assertPresent();
    };
    const awaitTurn = async (sandbox: Sandbox): Promise<(() => void) | null> => {
      cores.rest();
      await ticket.wait();
      // The trial before this one may have seen the server die.
      const fail = (error: unknown): unknown => (this.failure ??= error);
      if (!this.isStopping) await ensureFit().catch(fail);
      if (this.isStopping) return null;
      const endAgent = await cores.startAgent(() => sandbox.cpuUse());
      if (!this.isStopping && this.model) await assertNotForwarded([task.task], this.model.server).catch(fail);
      if (this.isStopping) return null;
      return () => {
        endAgent();
        ticket.end();
      };
    };
    try {
      await cores.awaitRoom();
      if (this.isStopping) return null;
      await ensureFit();
      await assertDiskSpace([runDir, resources.tempDir]);
      const { gpu, mask } = resources;
      const trialLog = log.child({ trial: planned.id });
      const record = await runTrial({
        ...task,
        ...agent,
        planned,
        dir,
        config,
        gpu,
        mask,
        signal,
        awaitTurn,
        cores,
        supplies,
        modelWatch: this.modelWatch,
        model: this.model,
        tempDir: path.join(resources.tempDir, 'trials', planned.id),
        log: trialLog,
        giveUp: (error) => (this.failure ??= error),
        onCost: (cost) => this.batch.spending.add(cost),
        onProgress: (progress) => observer.onTrialProgress(planned, progress),
      });
      if (record) trialLog.info({ outcome: record.outcome, attempt: record.attempt }, 'trial ended');
      return record;
    } catch (error) {
      // Files that were removed would explain any failure, so their loss is reported first.
      await supplies.assertWhole();
      throw error;
    } finally {
      cores.leave();
      ticket.end();
    }
  }

  /** When one trial finds that files were removed, no other trial starts. */
  private stoppingOnLoss(supplies: TrialSupplies): TrialSupplies {
    const stop = (error: unknown): never => {
      this.failure = error;
      throw error;
    };
    return { ...supplies, assertWhole: () => supplies.assertWhole().catch(stop) };
  }
}
