import type { Agent } from '../agents/agent.js';
import type { Config } from '../config/schema.js';
import { detectResponses } from '../gateway/responses-support.js';
import { Traffic } from '../gateway/traffic.js';
import { assertToolsReachModel } from '../models/dropped-tools.js';
import { readApiKey } from '../models/endpoint.js';
import { openModel } from '../models/model-server.js';
import { pinsFitResponses } from '../models/sampling.js';
import { sharedCacheWarning } from '../models/shared-cache.js';
import type { ReadyModel } from '../trial/context.js';
import { assertPinsAccepted, assertToolsAccepted } from '../trial/control.js';
import type { RunObserver } from './observer.js';

export interface ModelPoolOptions {
  config: Config;
  configDir: string;
  agents: readonly Agent[];
  observer: RunObserver;
  signal: AbortSignal;
}

/** The run's models. Only one is kept loaded at a time, since the next needs the VRAM and has figures of its own. */
export class ModelPool {
  private readonly open = new Map<string, ReadyModel>();
  private warm: string | null = null;

  constructor(private readonly options: ModelPoolOptions) {}

  /** Checks every server that is already up, and starts the first model's. The first model is left warm. */
  async check(keys: readonly string[]): Promise<void> {
    const [first, ...later] = keys;
    // A missing key need not wait for its server to be started.
    for (const [key, model] of Object.entries(this.options.config.models))
      if (keys.includes(key)) readApiKey(key, model, process.env);
    for (const key of later) if (this.options.config.models[key]?.serve === undefined) await this.use(key);
    if (first !== undefined) await this.use(first);
  }

  get checked(): ReadyModel[] {
    return [...this.open.values()];
  }

  /** The model, loaded and warm. */
  async use(key: string): Promise<ReadyModel> {
    const { config, configDir, agents, observer, signal } = this.options;
    await this.close((other) => other.server.key !== key && other.server.config.serve !== undefined);
    if (this.warm !== key) this.warm = null;
    for (const { server } of this.checked) if (server.key !== key) await server.unload();
    const known = this.open.get(key);
    if (known) {
      // A server that is down now pauses its trials, as it would in the middle of them.
      if (this.warm !== key && (await known.server.isAlive())) await known.server.revive(signal);
      this.warm = key;
      return known;
    }
    const model = config.models[key];
    if (model === undefined) throw new Error(`the plan names the model "${key}", and the config does not`);
    const server = await openModel(key, model, { cwd: configDir, signal, onStatus: (line) => observer.onStatus(line) });
    const mustAsk =
      model.responses === 'auto' &&
      pinsFitResponses(server.facts, model) &&
      agents.some(({ kind }) => kind.wire === 'responses');
    const fixed = model.responses === 'native' ? 'native' : 'translate';
    const ready: ReadyModel = {
      server,
      responses: mustAsk ? await detectResponses(server, server.name, signal) : fixed,
      traffic: new Traffic(),
      needsTools: agents.some(({ kind, tools }) => kind.model !== 'unused' && Boolean(tools?.length)),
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
    const sharing = await sharedCacheWarning(server, config.concurrency, signal);
    if (sharing !== null) observer.onWarning(sharing);
    for (const { message } of server.warnings) observer.onWarning(message);
    return ready;
  }

  async close(isDone: (model: ReadyModel) => boolean = () => true): Promise<void> {
    for (const { server } of this.checked.filter(isDone)) {
      this.open.delete(server.key);
      await server.close();
    }
  }
}
