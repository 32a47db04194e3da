import type { Agent } from '../agents/agent.js';
import { plural } from '../common/text.js';
import { leastConcurrency } from '../config/concurrency.js';
import type { Config, ModelConfig } from '../config/schema.js';
import { Traffic } from '../gateway/traffic.js';
import { assertToolsReachModel } from '../models/dropped-tools.js';
import { readApiKey } from '../models/endpoint.js';
import { type OpenModel, openModel } from '../models/model-server.js';
import { DoesNotFitError } from '../models/out-of-memory.js';
import { sharedCacheWarning } from '../models/shared-cache.js';
import type { ReadyModel } from '../trial/context.js';
import { assertPinsAccepted, assertToolsAccepted } from '../trial/control.js';
import type { Remote } from '../sandbox/engine.js';
import type { TaskSource } from '../task/load.js';
import { autoConcurrency } from './auto-concurrency.js';
import type { RunObserver } from './observer.js';
import { wiresOf } from './server-wires.js';

export interface ModelPoolOptions {
  config: Config;
  configDir: string;
  agents: readonly Agent[];
  sources: readonly TaskSource[];
  observer: RunObserver;
  signal: AbortSignal;
}

const serverOf = ({ url, serve, apiKeyEnv }: ModelConfig): string => JSON.stringify([url, serve, apiKeyEnv]);
/** Equal for models that share their weights in memory, such as two temperatures of a sweep. */
const weightsOf = (model: ModelConfig): string => JSON.stringify([serverOf(model), model.name]);

/** The run's models. Only one is kept loaded at a time, since the next needs the VRAM and has figures of its own. */
export class ModelPool {
  /** The machine that runs the sandboxes, if that is not this one. */
  sandboxHost: Remote | null = null;
  private readonly open = new Map<string, ReadyModel>();
  /** What the server said of each model that did not fit, by `weightsOf`. */
  private readonly tooLarge = new Map<string, string>();
  private warm: string | null = null;

  constructor(private readonly options: ModelPoolOptions) {}

  /** Checks every server that is already up, and starts that of the first model that fits, which is left warm. */
  async check(keys: readonly string[]): Promise<void> {
    // A missing key is reported before any server is started.
    for (const [key, model] of Object.entries(this.options.config.models))
      if (keys.includes(key)) readApiKey(key, model, process.env);
    let refusal: DoesNotFitError | undefined;
    const fits = (key: string): Promise<boolean> =>
      this.use(key).then(Boolean, (error: unknown) => {
        if (!(error instanceof DoesNotFitError)) throw error;
        refusal ??= error;
        return false;
      });
    for (const key of keys.slice(1)) if (this.options.config.models[key]?.serve === undefined) await fits(key);
    for (const key of keys) if (await fits(key)) return;
    if (refusal) throw refusal;
  }

  get checked(): ReadyModel[] {
    return [...this.open.values()];
  }

  /** The model, loaded and warm. */
  async use(key: string): Promise<ReadyModel> {
    const { config, agents, sources, observer, signal } = this.options;
    const model = config.models[key];
    if (model === undefined) throw new Error(`the plan names the model "${key}", and the config does not`);
    const evidence = this.tooLarge.get(weightsOf(model));
    if (evidence !== undefined) throw new DoesNotFitError(key, evidence);
    await this.close(({ server }) => server.config.serve !== undefined && serverOf(server.config) !== serverOf(model));
    if (this.warm !== key) this.warm = null;
    for (const { server } of this.checked) if (weightsOf(server.config) !== weightsOf(model)) await server.unload();
    const known = this.open.get(key);
    if (known) {
      // A server that is down now pauses its trials, as it would in the middle of them.
      if (this.warm !== key && (await known.server.isAlive())) await known.server.revive(signal);
      this.warm = key;
      return known;
    }
    const server = await this.load(key, model);
    const ready: ReadyModel = {
      server,
      wires: await wiresOf(server, agents, config, signal),
      traffic: new Traffic(),
      needsTools: agents.some(({ kind, tools }) => kind.model !== 'unused' && !kind.inText && Boolean(tools?.length)),
    };
    this.open.set(key, ready);
    this.warm = key;
    try {
      await assertPinsAccepted(server, signal);
      if (ready.needsTools) await assertToolsReachModel(server, signal);
      if (ready.needsTools) await assertToolsAccepted(server, signal);
    } catch (error) {
      await this.close((model) => model === ready);
      throw error;
    }
    if (config.concurrency === 'auto') {
      const { agents: atOnce, limit } = await autoConcurrency(server, config, sources, signal, this.sandboxHost);
      if (atOnce > 1) ready.traffic = new Traffic(atOnce);
      observer.onStatus(`Model "${key}" gets ${plural(atOnce, 'agent')} at a time. ${limit}.`);
    }
    const sharing = sharedCacheWarning(server, leastConcurrency(config));
    if (sharing !== null) observer.onWarning(sharing);
    for (const { message } of server.warnings) observer.onWarning(message);
    return ready;
  }

  /** A `serve` command that is still running is this model's too, so it is taken over and not started again. */
  private async load(key: string, model: ModelConfig): Promise<OpenModel> {
    const { configDir: cwd, observer, signal } = this.options;
    const earlier = this.checked.find(({ server }) => server.config.serve !== undefined)?.server;
    if (earlier && !(await earlier.isAlive())) await this.close(({ server }) => server === earlier);
    const running = earlier && this.open.delete(earlier.key) ? await earlier.handOver() : undefined;
    try {
      return await openModel(key, model, { cwd, signal, running, onStatus: (line) => observer.onStatus(line) });
    } catch (error) {
      await running?.server?.stop();
      if (error instanceof DoesNotFitError) this.tooLarge.set(weightsOf(model), error.evidence);
      throw error;
    }
  }

  async close(isDone: (model: ReadyModel) => boolean = () => true): Promise<void> {
    for (const { server } of this.checked.filter(isDone)) {
      this.open.delete(server.key);
      await server.close();
    }
  }
}
